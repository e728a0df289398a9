"""The method of Inagaki, Iwata, Shirogane and Fukazawa (2020), sections 3.4 and 3.5.

The paper leaves its constants in a figure; these reproduce a run of the authors' program.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.drawing.heatmap import levels
from gazeline.elements.detecting import DETECTED
from gazeline.regions.boxes import Boxes, Mask, boxes_of, contains, corners, rank_boxes, score_boxes
from gazeline.saliency.maps import Map

TAGS = ("div", "h1", "h2", "h3", "a", "span", "img")
SIZE_WEIGHTS = {1000: 1.0, 800: 0.7, 500: 0.6}  # for an area over so many pixels
SMALLEST_WEIGHT = 0.2
PLACE_WEIGHT_X, PLACE_WEIGHT_Y, PLACE_WEIGHT_CENTRE = 0.1, 0.4, 0.2
LARGEST_DIV = 1 / 3  # of the viewport
WIDEST = 10  # times as wide as tall

Scores = NDArray[np.float64]


def size_weight(area_px: NDArray[np.int64]) -> Scores:
    steps = [area_px > area for area in SIZE_WEIGHTS]
    return np.select(steps, list(SIZE_WEIGHTS.values()), SMALLEST_WEIGHT)


def position_weight(boxes: Boxes, width: int, height: int) -> Scores:
    """The F-bias: a lean to the top left, less a penalty for distance from the centre."""
    x, y = (boxes[:, :2] + boxes[:, 2:] / 2).T
    top_left = (1 - PLACE_WEIGHT_Y * y / height) * (1 - PLACE_WEIGHT_X * x / width)
    off_centre = np.hypot(x - width / 2, y - height / 2) / np.hypot(width, height)
    spans = (boxes[:, 2] >= width) | (boxes[:, 3] >= height)
    return np.asarray(np.where(spans, 1, top_left - PLACE_WEIGHT_CENTRE * off_centre))


def inagaki_scores(boxes: Boxes, brightness: NDArray[np.uint8]) -> Scores:
    measured = score_boxes(brightness, boxes)
    height, width = brightness.shape
    weight = size_weight(measured.area_px) * position_weight(boxes, width, height)
    return np.asarray(np.floor(measured.mean) * weight)


def inagaki_ranking(elements: pl.DataFrame, saliency: Map) -> tuple[Scores, pl.Series]:
    boxes = boxes_of(elements)
    edges = corners(boxes)
    scores = inagaki_scores(boxes, levels(saliency))

    def nested(pick: int) -> Mask:
        return contains(edges, edges[pick]) | contains(edges[pick], edges)

    return scores, rank_boxes(scores, _eligible(elements, saliency.size), nested)


def _eligible(elements: pl.DataFrame, viewport_px: int) -> Mask:
    tag, width, height = pl.col("tag"), pl.col("width"), pl.col("height")
    first_image = pl.when(tag == "img").then("start").backward_fill()
    holds_image = (first_image < pl.col("end")).fill_null(False)
    wrapper = (width * height > viewport_px * LARGEST_DIV) | ~pl.col("has_id_or_class")
    is_listed = tag.is_in((*TAGS, DETECTED)) | (pl.col("role") == "region")
    is_wrapper = ((tag == "div") & wrapper) | ((tag == "a") & holds_image)
    return (
        elements.select(is_listed & ~is_wrapper & (width < WIDEST * height)).to_series().to_numpy()
    )
