"""Compare two captures. One model scores both, so a change of model is no change of page."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from gazeline.drawing.change_map import change_map
from gazeline.drawing.heatmap import heatmap
from gazeline.elements.changes import element_changes
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.screenfuls import screenfuls
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.regions.boxes import BOX, boxes_of, corners, overlap_px
from gazeline.saliency.maps import Map


@dataclass(frozen=True)
class Scored:
    stimulus: Stimulus
    maps: Map
    elements: pl.DataFrame


Rescore = Callable[[Stimulus, Map, pl.DataFrame], pl.DataFrame]
"""Score these boxes on a picture."""


def compare(before: Scored, after: Scored, rescore: Rescore, min_change: float) -> pl.DataFrame:
    sides = [before, after]
    if any(side.stimulus.elements is None for side in sides):
        boxes = _boxes_for_both(before, after)
        frames = []
        for side in sides:
            scaled = boxes.with_columns(col(*BOX) * side.stimulus.image.shape[1])
            frames.append(rescore(replace(side.stimulus, elements=None), side.maps, scaled))
        words = boxes.select(selector="name", text="text")
        frames = [frame.drop("text").join(words, "selector") for frame in frames]
    else:
        frames = [side.elements for side in sides]
    return element_changes(
        frames[0], frames[1], (before.stimulus.image, after.stimulus.image), min_change
    )


def draw_changes(before: Scored, after: Scored, titles: list[str], changes: pl.DataFrame) -> Rgb:
    """The screenful of the largest change."""
    heatmaps, tops = [], []
    for side, own, other in ((before, "before", "after"), (after, "after", "before")):
        wanted = (
            changes.select(pl.coalesce(f"screen_{own}", f"screen_{other}")).to_series().first() or 1
        )
        screens = screenfuls(side.stimulus, side.maps)
        screen = next(shown for shown in screens if shown.number in (wanted, len(side.maps)))
        heatmaps.append(
            heatmap(side.stimulus.image[screen.window_top : screen.bottom], screen.saliency)
        )
        tops.append(screen.window_top)
    return change_map(heatmaps, tops, titles, changes)


def _boxes_for_both(before: Scored, after: Scored) -> pl.DataFrame:
    """A picture has no elements to match, so the same boxes are measured on both sides.

    They are a page's elements, the user's regions or both sides' hotspots, in picture widths.
    """

    def ranked(side: Scored) -> pl.DataFrame:
        own = side.elements.drop_nulls("rank").unique("selector", keep="first", maintain_order=True)
        box = ((col(f"content_{name}") / side.stimulus.image.shape[1]).alias(name) for name in BOX)
        return own.select(*box, "tag", "text", name="selector")

    old, new = ranked(before), ranked(after)
    if before.stimulus.elements is not None or not (new["tag"] == "hotspot").any():
        return new if before.stimulus.elements is None else old
    shared = overlap_px(corners(boxes_of(old))[:, None], corners(boxes_of(new))).sum(axis=1)
    gone = old.filter(np.asarray(shared < 0.3 * boxes_of(old)[:, 2:].prod(axis=1)))
    return pl.concat(
        [new, gone.with_columns(name="former " + col("name"), text="former " + col("text"))]
    )
