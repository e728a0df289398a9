"""The peaks of a map as boxes, for a picture that comes with none."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.regions.boxes import Boxes

HOTSPOT = "hotspot"
PEAK_FLOOR = 0.15  # of the highest peak
EXTENT = 0.6  # A hotspot reaches as far as the map stays above this share of its peak.
GRID_CELLS = 240  # along the shorter side


def hotspots(saliency: NDArray[np.float32], most: int = 10) -> Boxes:
    """Boxes that do not overlap, highest peak first."""
    step = max(1, min(saliency.shape) // GRID_CELLS)
    field = saliency[::step, ::step] - saliency.min()
    if field.max() <= saliency.max() * 1e-5:
        return np.empty((0, 4))
    is_peak = (field >= cv2.dilate(field, np.ones((5, 5), np.uint8))) & (
        field > PEAK_FLOOR * field.max()
    )
    taken = np.zeros(field.shape, bool)
    found: list[tuple[int, ...]] = []
    for row, column in np.argwhere(is_peak)[np.argsort(-field[is_peak], kind="stable")][:200]:
        if taken[row, column]:
            continue
        peak = field[row, column]
        # A lesser peak on the shoulder of a greater one stands apart only nearer its top.
        for level in np.linspace(EXTENT, 0.9, 4):
            above = (field >= level * peak).astype(np.uint8)
            x, y, width, height = cv2.floodFill(above, None, (int(column), int(row)), (2,))[3]
            if not taken[y : y + height, x : x + width].any():
                taken[y : y + height, x : x + width] = True
                found.append((x, y, width, height))
                break
    boxes = np.array(found[:most], np.float64).reshape(-1, 4) * step
    boxes[:, 2:] = np.minimum(boxes[:, 2:], saliency.shape[::-1] - boxes[:, :2])
    return boxes
