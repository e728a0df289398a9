"""Measured beside predicted: a column for each, with a heat map above a scanpath."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.drawing import marks
from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.summary_map import PAPER
from gazeline.inputs.images import Rgb

PANEL_PX = (640, 1000)
GAP_PX, CAPTION_PX = 12, 30
PATH_COLOURS = (marks.TOP_THREE, marks.OTHERS, (0, 133, 102))


@dataclass(frozen=True)
class Column:
    title: str
    attention: NDArray[np.float32]
    paths: Sequence[NDArray[np.float64]]
    """Each of the shape (fixations, 2), in the stimulus's pixels."""
    paths_title: str


def comparison(image: Rgb, columns: Sequence[Column], outlines: Sequence[NDArray[Any]] = ()) -> Rgb:
    """`outlines` are polygons in the stimulus's pixels. They are numbered on the heat maps."""
    scale = min(1, PANEL_PX[0] / image.shape[1], PANEL_PX[1] / image.shape[0])
    width, height = (max(1, round(side * scale)) for side in image.shape[1::-1])
    small = np.asarray(cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA), np.uint8)
    shape = 2 * (height + CAPTION_PX) + GAP_PX, len(columns) * (width + GAP_PX) + GAP_PX, 3
    canvas = np.empty(shape, np.uint8)
    cv2.rectangle(canvas, (0, 0), shape[1::-1], PAPER, cv2.FILLED)
    for index, column in enumerate(columns):
        attention = np.asarray(cv2.resize(column.attention, (width, height)), np.float32)
        panels = {
            column.title: _outlined(heatmap(small, attention), [own * scale for own in outlines]),
            column.paths_title: _with_paths(small, [path * scale for path in column.paths]),
        }
        for row, (title, panel) in enumerate(panels.items()):
            x, y = GAP_PX + index * (width + GAP_PX), CAPTION_PX + row * (height + CAPTION_PX)
            canvas[y : y + height, x : x + width] = panel
            marks.write(canvas, title, x, y - 9, marks.INK, size=15, weight=600, room_px=width)
    return canvas


def _outlined(canvas: Rgb, outlines: Sequence[NDArray[np.float64]]) -> Rgb:
    polygons = [own.clip(-9999, 9999).round().astype(np.int32) for own in outlines]
    for colour, thickness in ((marks.WHITE, 3), (marks.INK, 1)):
        cv2.polylines(canvas, polygons, True, colour, thickness, cv2.LINE_AA)
    room = np.array(canvas.shape[1::-1]) - marks.BADGE_PX
    for number, points in reversed(list(enumerate(polygons, start=1))):
        corner = points[points.sum(axis=1).argmin()] - (marks.BADGE_PX - 4, marks.BADGE_PX // 2)
        left, top = np.maximum(0, np.minimum(corner, room)).tolist()
        marks.badge(canvas, number, left, top, marks.INK)
    return canvas


def _with_paths(image: Rgb, paths: Sequence[NDArray[np.float64]]) -> Rgb:
    canvas = np.asarray(cv2.convertScaleAbs(image, alpha=0.55, beta=115), np.uint8)
    drawn = [
        (path.round().astype(np.int32), colour)
        for path, colour in zip(paths, PATH_COLOURS, strict=False)
    ]
    for points, colour in drawn:
        cv2.polylines(canvas, [points], False, colour, 2, cv2.LINE_AA)
    for points, colour in drawn:
        for number, (x, y) in reversed(list(enumerate(points.tolist(), start=1))):
            marks.badge(canvas, number, x - marks.BADGE_PX // 2, y - marks.BADGE_PX // 2, colour)
    return canvas
