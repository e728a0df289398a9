"""Fixations as pixels, and as a map of measured attention."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from gazeline.metrics import SIGMA_PX

Points = NDArray[np.float64]
"""Shape (n, 2): x and y in pixels, from the top left."""
Map = NDArray[np.float32]

TRUNCATE_SIGMAS = 4  # as in SciPy's gaussian_filter
MOST_PRODUCTS = 3  # times the pixels. Beyond that, as on a tall page, filtering is quicker.


def on_image(points: Points, width: int, height: int) -> NDArray[np.bool_]:
    x, y = points.T
    return np.asarray((x >= 0) & (x < width) & (y >= 0) & (y < height))


def pixels_of(points: Points, width: int) -> NDArray[np.int64]:
    """Indices into the flattened map, for points that are on it."""
    x, y = points.astype(np.int64).T
    return np.asarray(y * width + x)


def fixation_map(points: Points, width: int, height: int, sigma_px: float = SIGMA_PX) -> Map:
    """A Gaussian on each fixation's pixel, summing to about their number.

    The blur is two matrix products, which is far quicker than filtering an image of few dots.
    """
    columns, column_of = np.unique(points[:, 0].astype(np.int64), return_inverse=True)
    rows, row_of = np.unique(points[:, 1].astype(np.int64), return_inverse=True)
    if len(rows) * height + len(columns) * width > MOST_PRODUCTS * width * height:
        dots = np.bincount(pixels_of(points, width), minlength=width * height).astype(np.float32)
        side = 2 * int(TRUNCATE_SIGMAS * sigma_px + 0.5) + 1
        blur = cv2.GaussianBlur(
            dots.reshape(height, width), (side, side), sigma_px, borderType=cv2.BORDER_REFLECT
        )
        return np.asarray(blur, np.float32)
    counts = np.zeros((len(rows), len(columns)), np.float32)
    np.add.at(counts, (row_of, column_of), 1)
    down, across = _bumps(rows, height, sigma_px).T, _bumps(columns, width, sigma_px)
    return np.asarray(np.linalg.multi_dot([down, counts, across]))


def _bumps(centres: NDArray[np.int64], length: int, sigma_px: float) -> Map:
    """One row for each centre. What passes an edge is mirrored back, as in pysaliency."""
    radius = int(TRUNCATE_SIGMAS * sigma_px + 0.5)
    offsets = np.arange(-radius, radius + 1)
    kernel = np.exp(-0.5 * (offsets / sigma_px) ** 2)
    period = np.bincount(offsets % (2 * length), kernel / kernel.sum(), 2 * length)
    shifted = sliding_window_view(np.tile(period.astype(np.float32), 2), length)
    return np.asarray(shifted[2 * length - centres] + shifted[centres + 1])
