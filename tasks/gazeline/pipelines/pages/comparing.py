"""Compare two captures. One model scores both, so a change of model is no change of page."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from polars import col

from gazeline.drawing.change_map import change_map
from gazeline.drawing.heatmap import heatmap
from gazeline.elements.causes import Cause
from gazeline.elements.changes import Comparison
from gazeline.elements.detecting import DETECTED
from gazeline.elements.views import View
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.screenfuls import screenfuls
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.pipelines.pages.tables import ELEMENT_CHANGES
from gazeline.regions.boxes import BOX, boxes_of, corners, overlap_px
from gazeline.regions.hotspots import HOTSPOT
from gazeline.saliency.maps import Map


@dataclass(frozen=True)
class Scored:
    stimulus: Stimulus
    maps: Map
    elements: pl.DataFrame


FOUND = DETECTED, HOTSPOT
_CHANGE_SCHEMA = ELEMENT_CHANGES.empty().drop("run_id", "page_id").schema
_OF_EACH_SIDE = {name: name for name in ("selector", "text", "rank", "screen")}
_OF_EACH_SIDE |= {"share": "attention_share", "seen": "seen_probability"}
_OF_EACH_SIDE |= {name: f"content_{name}" for name in BOX}

Rescore = Callable[[Stimulus, Map, pl.DataFrame], pl.DataFrame]
"""Score these boxes on a picture."""


def comparison_of(before: Scored, after: Scored, rescore: Rescore) -> Comparison:
    sides = [before, after]
    if all(side.stimulus.elements is not None for side in sides):
        views = (
            View(own.elements, own.stimulus.image, own.stimulus.facts["text"], own.stimulus.unseen)
            for own in sides
        )
        return Comparison(*views)
    if all(_has_named_areas(side) for side in sides):
        return Comparison(*(View(side.elements, side.stimulus.image) for side in sides))
    boxes, scored = _boxes_for_both(before, after), []
    for side in sides:
        scaled = boxes.with_columns(col(*BOX) * side.stimulus.image.shape[1])
        frame = rescore(replace(side.stimulus, elements=None), side.maps, scaled)
        frame = frame.drop("text").join(boxes.select(selector="name", text="text"), "selector")
        scored.append(View(frame, side.stimulus.image))
    return Comparison(*scored)


def change_rows(causes: list[Cause], finding_ids: list[str]) -> pl.DataFrame:
    """Rows of `element_changes`. Each cause's own come before those that follow from any."""
    pairs = list(zip(causes, finding_ids, strict=True))
    ordered = [(change, own) for cause, own in pairs for change in cause.changes]
    ordered += sorted(
        ((change, own) for cause, own in pairs for change in cause.followers),
        key=lambda pair: -abs(pair[0].shares[1] - pair[0].shares[0]),
    )
    rows = []
    for change, finding_id in ordered:
        row = {name: change.element[name] for name in ("selector", "role", "text")}
        row |= {"change": change.change, "reason": change.reason, "finding_id": finding_id}
        row["share_change"] = change.shares[1] - change.shares[0]
        for side, element in (("before", change.before), ("after", change.after)):
            row |= {
                f"{name}_{side}": element[own] for name, own in _OF_EACH_SIDE.items() if element
            }
        rows.append(row)
    return pl.DataFrame(rows, _CHANGE_SCHEMA)


def draw_changes(before: Scored, after: Scored, titles: list[str], changes: pl.DataFrame) -> Rgb:
    """The screenful of the first change."""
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


def _has_named_areas(side: Scored) -> bool:
    return side.stimulus.elements is None and not side.elements["tag"].is_in(FOUND).all()


def _boxes_for_both(before: Scored, after: Scored) -> pl.DataFrame:
    """A picture has no elements to match, so the same boxes are measured on both sides.

    They are a page's elements, the user's regions or what was found on both, in picture widths.
    """

    def ranked(side: Scored) -> pl.DataFrame:
        own = side.elements.drop_nulls("rank").unique("selector", keep="first", maintain_order=True)
        box = ((col(f"content_{name}") / side.stimulus.image.shape[1]).alias(name) for name in BOX)
        return own.select(*box, "tag", "text", name="selector")

    old, new = ranked(before), ranked(after)
    if _has_named_areas(before) and after.stimulus.elements is None:
        return old
    if before.stimulus.elements is not None or not new["tag"].is_in(FOUND).any():
        return new if before.stimulus.elements is None else old
    shared = overlap_px(corners(boxes_of(old))[:, None], corners(boxes_of(new))).sum(axis=1)
    gone = old.filter(np.asarray(shared < 0.3 * boxes_of(old)[:, 2:].prod(axis=1)))
    return pl.concat(
        [new, gone.with_columns(name="former " + col("name"), text="former " + col("text"))]
    )
