"""Compare maps with fixations. Nothing here knows what the stimulus shows."""

SIGMA_PX = 25.0  # about one degree at a desk
