"""The default ranking: the things that a designer would name, each counted once."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.elements.backdrops import BACKDROP_FROM, ICON_BELOW_PX, PICTURES
from gazeline.regions.boxes import (
    Boxes,
    Mask,
    boxes_of,
    contains,
    corners,
    overlap_px,
    rank_boxes,
    score_boxes,
)
from gazeline.saliency.maps import Map

SIZE_DISCOUNT = 0.35
"""The score is the share of attention over the share of area to this power.

At 0 the largest block of text would always win, and at 1 the smallest icon.
"""
SMALLEST_SIDE_PX = 6
SMALLEST_SHAPE_PX = 24
LAYERED_FROM = 0.6  # of the smaller box


def attention_scores(
    saliency: Map, boxes: Boxes, covered: NDArray[np.float64] | float = 0
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Each box's score, and its share of the map's area. `covered` is attention that others get."""
    measured = score_boxes(saliency, boxes)
    discount = (np.maximum(measured.area_px, 1) / saliency.size) ** SIZE_DISCOUNT
    return np.maximum(measured.total - covered, 0) / discount, measured.area_px / saliency.size


def design_ranking(elements: pl.DataFrame, saliency: Map) -> tuple[NDArray[np.float64], pl.Series]:
    content = boxes_of(elements, "content_")
    scores, area = attention_scores(saliency, content, elements["covered_attention"].to_numpy())
    role = elements["role"].to_numpy()
    if (role == "region").all():
        return scores, rank_boxes(scores, area > 0)

    start, end = elements["start"].to_numpy(), elements["end"].to_numpy()
    edges = corners(content)
    size_px = content[:, 2] * content[:, 3]
    solid = np.isin(role, (*PICTURES, "shape"))
    is_ground = elements["is_ground"].to_numpy()

    def nested(pick: int) -> Mask:
        is_apart = is_ground | is_ground[pick]
        kin = (start < end[pick]) & (start[pick] < end) & ~is_apart
        if not solid[pick]:
            return np.asarray(kin)
        # Layers of one picture, such as a chart's canvases, are one thing to the eye.
        shared = overlap_px(edges, edges[pick])
        sizes = np.maximum(size_px, size_px[pick]), np.minimum(size_px, size_px[pick])
        layered = solid & (shared > LAYERED_FROM * np.where(is_apart, *sizes))
        return np.asarray(kin | layered)

    return scores, rank_boxes(scores, _eligible(elements, area, saliency.shape[1]), nested)


def _eligible(elements: pl.DataFrame, area: NDArray[np.float64], width: int) -> Mask:
    """Elements come in document order, so the descendants of each are the rows that follow it."""
    role, inline = elements["role"].to_numpy(), elements["inline"].to_numpy()
    start, end = elements["start"].to_numpy(), elements["end"].to_numpy()
    content = boxes_of(elements, "content_")
    side, edges = content[:, 2:].min(axis=1), corners(content)
    first, after = np.arange(len(role)) + 1, np.searchsorted(start, end)

    def holds(kind: Mask) -> Mask:
        running = np.r_[0, np.cumsum(kind)]
        return np.asarray(running[after] > running[first])

    picture = np.isin(role, PICTURES)
    photo = picture & (side >= ICON_BELOW_PX)
    control = np.isin(role, ("button", "field"))
    heading, text = role == "heading", role == "text"
    clickable = np.isin(role, ("button", "link"))
    wrapper = (
        (role == "container")
        | (text & holds(photo | heading | (control & ~inline) | (role == "field")))
        | (text & holds(text & ~inline))
        | (clickable & holds(photo | heading | control))
        | (heading & holds(photo))
    )
    # An icon or a word within a button, link or heading is a part of it.
    part = np.zeros(len(role), bool)
    for whole in np.flatnonzero((clickable | heading) & ~wrapper):
        part[first[whole] : after[whole]] = True
    speck = side < np.where(role == "shape", SMALLEST_SHAPE_PX, SMALLEST_SIDE_PX)
    eligible = ~(wrapper | part | speck)

    # A plain box that is large, or has something on it, is a background.
    for shape in np.flatnonzero(eligible & (role == "shape")):
        on_it = eligible & contains(edges[shape], edges, slack_px=1)
        on_it[shape] = False
        is_band = content[shape, 2] >= width
        eligible[shape] = not (area[shape] >= BACKDROP_FROM or is_band or on_it.any())
    # A caption or a badge on a picture that is ranked belongs to that picture.
    for whole in np.flatnonzero(eligible & photo & ~elements["is_ground"].to_numpy()):
        eligible &= picture | control | ~contains(edges[whole], edges, slack_px=1)
    return np.asarray(eligible)
