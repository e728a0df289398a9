"""Score boxes on a map, and rank them without counting anything twice."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

Boxes = NDArray[np.float64]
"""Shape (n, 4): x, y, width, height in pixels, from the top left."""
Mask = NDArray[np.bool_]

BOX = ("x", "y", "width", "height")


@dataclass(frozen=True)
class BoxScores:
    """One value per box, over the whole pixels that it has on the map."""

    total: NDArray[np.float64]
    area_px: NDArray[np.int64]

    @property
    def mean(self) -> NDArray[np.float64]:
        """0 for a box that is off the map."""
        return np.asarray(self.total / np.maximum(self.area_px, 1))


def boxes_of(frame: pl.DataFrame, prefix: str = "") -> Boxes:
    sides = [frame.get_column(prefix + name).to_numpy() for name in BOX]
    return np.array(sides, np.float64).T


def corners(boxes: Boxes) -> Boxes:
    """Left, top, right and bottom."""
    return np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])


def pixel_corners(boxes: Boxes, width: int, height: int) -> NDArray[np.int64]:
    """The corners, rounded down and clipped to a picture of that size."""
    return np.floor(corners(boxes)).clip(0, [width, height, width, height]).astype(np.int64)


def score_boxes(values: NDArray[np.float32] | NDArray[np.uint8], boxes: Boxes) -> BoxScores:
    """Sum a non-negative map in each box, from one integral image."""
    sums = cv2.integral(values, sdepth=cv2.CV_64F)
    left, top, right, bottom = pixel_corners(boxes, values.shape[1], values.shape[0]).T
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return BoxScores(np.maximum(total, 0), (right - left) * (bottom - top))


def contains(outer: Boxes, inner: Boxes, slack_px: float = 0) -> Mask:
    """Whether each outer box holds the inner one. Takes corners, and broadcasts."""
    starts = outer[..., :2] <= inner[..., :2] + slack_px
    ends = outer[..., 2:] >= inner[..., 2:] - slack_px
    return np.asarray((starts & ends).all(axis=-1))


def overlap_px(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """The area that boxes share. Takes corners, and broadcasts."""
    sides = np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])
    return np.asarray(np.maximum(sides, 0).prod(axis=-1))


def iou(a: Boxes, b: Boxes) -> NDArray[np.float64]:
    """The area that boxes share, over the area that they cover. Takes corners, and broadcasts."""
    shared = overlap_px(a, b)
    return np.asarray(shared / np.maximum(overlap_px(a, a) + overlap_px(b, b) - shared, 1e-9))


def rank_boxes(
    scores: NDArray[np.float64], eligible: Mask, rivals: Callable[[int], Mask] | None = None
) -> pl.Series:
    """Ranks from 1, best first. Each pick takes its `rivals` out of the ranking: they get null."""
    ranks: list[int | None] = [None] * len(scores)
    standing, picked = eligible.copy(), 0
    for index in np.argsort(-scores, kind="stable"):
        if standing[index]:
            ranks[index] = picked = picked + 1
            if rivals:
                standing &= ~rivals(int(index))
    return pl.Series("rank", ranks, pl.Int32)
