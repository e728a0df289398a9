"""One box for each thing, from a detector's many."""

import numpy as np

from gazeline.regions.boxes import Boxes, corners, overlap_px

SAME_FROM_IOU = 0.45
PART_FROM = 0.8  # of a box that lies in a likelier one


def suppress(rows: Boxes) -> Boxes:
    """Each likeliest box absorbs those like it, which steadies it, and drops those within it.

    A row has a box, its confidence, and anything else.
    """
    rows, kept = rows[np.argsort(-rows[:, 4], kind="stable")], []
    while len(rows):
        edges, areas = corners(rows[:, :4]), rows[:, 2] * rows[:, 3]
        shared = overlap_px(edges, edges[0])
        iou = shared / (areas + areas[0] - shared)
        weights = (iou > 0.6) * rows[:, 4] ** 2 + 1e-12 * (iou > 0.99)
        kept.append([*np.average(rows[:, :4], 0, weights), *rows[0, 4:]])
        rows = rows[(iou < SAME_FROM_IOU) & (shared < PART_FROM * areas)]
    return np.array(kept).reshape(-1, rows.shape[1])
