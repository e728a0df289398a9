"""A frame of a drive with its boards and the gaze, and a board cut out."""

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.drawing import marks
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import Boxes, boxes_of, pixel_corners

LONGEST_SIDE_PX, LONGEST_CROP_PX = 1280, 480
GAZE = (255, 214, 10)
MOST_RINGS = 12


def annotated(image: Rgb, frame_width: int, boards: pl.DataFrame, gaze: NDArray[np.float64]) -> Rgb:
    """Boards have a box, `track_id` and `significant`, in the pixels of a frame that wide."""
    canvas = _at_most(image, LONGEST_SIDE_PX).copy()
    zoom = canvas.shape[1] / frame_width
    edges = pixel_corners(boxes_of(boards) * zoom, canvas.shape[1], len(canvas)).tolist()
    for x, y in (gaze * zoom).clip(-99, 9999).round().astype(int).tolist():
        radius, thickness = (14, 3) if len(gaze) <= MOST_RINGS else (2, cv2.FILLED)
        cv2.circle(canvas, (x, y), radius, GAZE, thickness, cv2.LINE_AA)
    for box, (track_id, significant) in zip(
        edges, boards["track_id", "significant"].rows(), strict=True
    ):
        colour = marks.TOP_THREE if significant else marks.OTHERS
        marks.outline(canvas, box, colour)
        above = box[1] - marks.BADGE_PX - 4
        marks.badge(canvas, track_id, box[0], above if above >= 0 else box[3] + 4, colour)
    return canvas


def crop(image: Rgb, box: Boxes) -> Rgb:
    """With a little of what surrounds it."""
    margin = 0.08 * box[2:].max() + 2
    wider = np.r_[box[:2] - margin, box[2:] + 2 * margin]
    left, top, right, bottom = pixel_corners(wider[None], image.shape[1], len(image))[0]
    return _at_most(image[top : max(bottom, top + 1), left : max(right, left + 1)], LONGEST_CROP_PX)


def _at_most(image: Rgb, side_px: int) -> Rgb:
    zoom = min(1, side_px / max(image.shape))
    size = [max(1, round(side * zoom)) for side in image.shape[1::-1]]
    return np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
