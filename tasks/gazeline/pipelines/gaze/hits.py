"""Which fixations lie in which regions, by shape, by time and by trial."""

from typing import Any

import numpy as np
import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.regions.boxes import BOX, boxes_of
from gazeline.regions.files import Region
from gazeline.regions.looks import assign
from gazeline.regions.shapes import holds


def outline_of(row: dict[str, Any]) -> Region:
    return Region(
        "", "", row["x"], row["y"], row["width"], row["height"], row["shape"], row["points"]
    )


def hits_on(fixations: pl.DataFrame, outlines: pl.DataFrame) -> pl.DataFrame:
    """The fixations' rows with `point`, `region` and its `area`, once for each region of theirs.

    In a region that holds for a time, only that part of a fixation is dwell.
    """
    points = fixations["x", "y"].to_numpy()
    pairs = (
        _of_own_trial(fixations, outlines)
        if TRIAL_KEY[0] in outlines
        else assign(points, boxes_of(outlines))
    )
    inside = np.ones(len(pairs), bool)
    shaped = pairs.with_row_index().filter(outlines["shape"].gather(pairs["box"]) != "box")
    for box, places, own in shaped.group_by("box").agg("index", "point").rows():
        inside[places] = holds(outline_of(outlines.row(box, named=True)), points[own])
    pairs = pairs.filter(inside)
    about = outlines.select("region", "from_ms", "to_ms", area=col("width") * col("height"))
    hits = fixations[pairs["point"]].hstack(about[pairs["box"]]).with_columns(pairs["point"])
    if not (outlines["from_ms"].count() or outlines["to_ms"].count()):
        return hits
    if fixations["dwell_ms"].has_nulls():
        raise InputError("Regions with times need fixations with times, and some here have none.")
    start = pl.max_horizontal("dwell_from_ms", "from_ms")
    end = pl.min_horizontal(col("dwell_from_ms") + col("dwell_ms"), "to_ms")
    return (
        hits.filter(end > start)
        .with_columns(dwell_from_ms=start, dwell_ms=end - start, since_onset_ms=start)
        .group_by("point", "region", maintain_order=True)
        .agg(
            pl.exclude("dwell_ms", "dwell_from_ms", "since_onset_ms").first(),
            col("dwell_from_ms", "since_onset_ms").min(),
            col("dwell_ms").sum(),
        )
    )


def _of_own_trial(fixations: pl.DataFrame, outlines: pl.DataFrame) -> pl.DataFrame:
    points = fixations.select(*TRIAL_KEY, at_x="x", at_y="y").with_row_index("point")
    boxes = outlines.select(*TRIAL_KEY, *BOX).with_row_index("box")
    within = (
        col(f"at_{axis}").is_between(axis, col(axis) + col(side), "left")
        for axis, side in (("x", "width"), ("y", "height"))
    )
    pairs = points.lazy().join(boxes.lazy(), TRIAL_KEY).filter(within).select("point", "box")
    return pairs.sort("point", "box").collect()
