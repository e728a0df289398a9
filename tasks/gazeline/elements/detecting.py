"""Find the headings, text, buttons, fields and pictures in a picture of a page."""

import functools
from importlib.resources import files

import numpy as np
import polars as pl

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX, Boxes, Mask, corners, overlap_px, rank_boxes
from gazeline.saliency.network import screen_height
from gazeline.saliency.runtime import as_input, open_session, size_for

ROLES = ("heading", "text", "button", "field", "image")
AREA_PX = 896 * 640  # at which it sees a screenful
RIVAL_FROM = 0.5
"""Boxes that share so much of the smaller are one thing. With words on a picture, of the larger."""
CONFIDENCE = 0.35
MOST_CANDIDATES = 600
DETECTED = "detected"
"""The `tag` of what it finds."""


class ElementDetector:
    def __init__(self, model: bytes) -> None:
        self._session = open_session(model, "The detector of elements")

    def detect(self, screenful: Rgb) -> Boxes:
        """Shape (n, 6): a box in whole pixels, its confidence, and its place in `ROLES`."""
        size, whole = size_for(screenful, AREA_PX), screenful.shape[1::-1]
        rows = self._session.run(None, {"image": as_input(screenful, *size)})[0][0].T
        rows = rows[rows[:, 4] >= CONFIDENCE]
        rows = rows[np.argsort(-rows[:, 4], kind="stable")[:MOST_CANDIDATES]].astype(np.float64)
        edges = (
            (corners(rows[:, :4]) * np.tile(np.divide(whole, size), 2)).clip(0, whole * 2).round()
        )
        rows[:, :4] = np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])
        areas, is_picture = rows[:, 2] * rows[:, 3], rows[:, 5] == ROLES.index("image")

        def rivals(pick: int) -> Mask:
            sizes = np.minimum(areas, areas[pick]), np.maximum(areas, areas[pick])
            least = RIVAL_FROM * np.where(is_picture == is_picture[pick], *sizes)
            return np.asarray(overlap_px(edges, edges[pick]) > least)

        ranks = rank_boxes(rows[:, 4], rows[:, 2:4].min(axis=1) >= 2, rivals)
        return np.asarray(rows[ranks.is_not_null().to_numpy()])


def detect_elements(image: Rgb, is_one_screenful: bool = False) -> pl.DataFrame:
    """A box, a `role`, a `tag` and a `name` such as "button 2" for each, from the top down."""
    step, found = len(image) if is_one_screenful else screen_height(image), []
    for top in range(0, len(image), step):
        start = min(top, len(image) - step)  # The last screenful reaches back.
        rows = _shipped().detect(image[start : start + step]) + np.array([0, start, 0, 0, 0, 0])
        found.append(rows[rows[:, 1] + rows[:, 3] / 2 >= top])
    rows = np.vstack(found)
    frame = pl.DataFrame(rows[:, :4], dict.fromkeys(BOX, pl.Float64), orient="row")
    frame = frame.with_columns(role=pl.Series(ROLES).gather(rows[:, 5].astype(int)))
    number = pl.int_range(1, pl.len() + 1).over("role")
    return frame.sort("y", "x").with_columns(
        name=pl.format("{} {}", "role", number), tag=pl.lit(DETECTED)
    )


@functools.cache
def _shipped() -> ElementDetector:
    return ElementDetector((files("gazeline.elements") / "weights" / "elements.onnx").read_bytes())
