"""The region map of Inagaki et al. (2020), drawn over the page and with its ranks numbered."""

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.drawing.heatmap import levels, tint
from gazeline.drawing.marks import BADGE_PX, Corners, badge, outline, rank_colour
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, overlap_px, pixel_corners

TOP = 10
ICON_BELOW_PX = 64  # The paper fills smaller images like any other element.
_OPACITY = np.r_[0, np.linspace(0.2, 0.45, 255)]


def region_map(image: Rgb, saliency: NDArray[np.float32], ranked: pl.DataFrame) -> Rgb:
    """`ranked` has a box, `score`, `rank` and `is_picture` for each region."""
    height, width = image.shape[:2]
    ranked = ranked.sort(pl.col("width") * pl.col("height"), descending=True)
    boxes = pixel_corners(boxes_of(ranked), width, height).tolist()
    scores = ranked["score"].to_numpy()
    fills = 1 + 254 * scores / max(scores.max(initial=0), 1e-12)
    own = np.maximum(levels(saliency), 1)
    level = np.zeros((height, width), np.uint8)
    for (left, top, right, bottom), fill, is_picture in zip(
        boxes, fills, ranked["is_picture"], strict=True
    ):
        area = np.s_[top:bottom, left:right]
        large = min(right - left, bottom - top) >= ICON_BELOW_PX
        level[area] = own[area] if is_picture and large else fill
    # The page's own colours fade, so that they are not read as scores.
    grey = cv2.cvtColor(cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    canvas = tint(np.asarray(cv2.addWeighted(image, 0.3, grey, 0.7, 0)), level, _OPACITY)

    best = sorted((rank, box) for rank, box in zip(ranked["rank"], boxes, strict=True))[:TOP]
    for rank, box in reversed(best):
        outline(canvas, box, rank_colour(rank))
    badges: list[Corners] = []
    for rank, box in best:
        badges.append(_badge_place(box, badges, [other for _, other in best], width, height))
        badge(canvas, rank, badges[-1][0], badges[-1][1])
    return canvas


def _badge_place(
    box: Corners, badges: list[Corners], boxes: list[Corners], width: int, height: int
) -> Corners:
    """The place at the box's edge that hides the least, and leaves no doubt whose it is."""
    left, top, right, bottom = box
    level = min(top, (top + bottom - BADGE_PX) // 2)
    beside = [(left - BADGE_PX - 2, level), (right + 2, level)]
    above_and_below = [(left, top - BADGE_PX - 2), (left, bottom + 2)]
    starts = [*beside, *above_and_below, (left, top), (right - BADGE_PX, top)]
    fitted = np.maximum(0, np.minimum(starts, [width - BADGE_PX, height - BADGE_PX]))
    places = np.hstack([fitted, fitted + BADGE_PX])
    others = np.array([box, *boxes, *badges], np.float64)
    weights = np.r_[-2, np.full(len(boxes), 3), np.full(len(badges), 10)]  # Its own box costs 1.
    costs = overlap_px(places[:, None].astype(float), others) @ weights
    return [int(edge) for edge in places[costs.argmin()]]
