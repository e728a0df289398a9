"""Measured gaze: reading trackers' exports, finding fixations, placing them on stimuli."""
