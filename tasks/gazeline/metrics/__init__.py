"""Compare maps with fixations. Nothing here knows what the stimulus shows."""
