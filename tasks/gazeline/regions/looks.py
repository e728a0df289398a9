"""Assign fixations to regions, and sum up the looks at each."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.regions.boxes import Boxes, corners

PAIRS_AT_ONCE = 4_000_000


def assign(points: NDArray[np.float64], boxes: Boxes) -> pl.DataFrame:
    """Rows of `point` and `box` indices, for each box that holds a point, in order of `point`.

    A box holds its left and top edges, so boxes side by side never share a point.
    """
    left, top, right, bottom = corners(boxes).T
    found, step = [np.empty((0, 2), np.int64)], PAIRS_AT_ONCE // max(1, len(boxes)) + 1
    for start in range(0, len(points), step):
        x, y = points[start : start + step].T[:, :, None]
        found.append(
            np.argwhere((x >= left) & (x < right) & (y >= top) & (y < bottom))
            + np.array([start, 0])
        )
    return pl.DataFrame(np.concatenate(found), {"point": pl.UInt32, "box": pl.UInt32}, orient="row")


def looks_by_trial(hits: pl.DataFrame, trial: list[str]) -> pl.DataFrame:
    """Hits have the `trial` columns, `region`, `fixation`, `since_onset_ms` and `dwell_ms`.

    A visit is a run of consecutive fixations in the region, and each after the first is a revisit.
    """
    is_return = pl.col("fixation").diff().fill_null(1) > 1
    first_pass = pl.col("dwell_ms").filter(is_return.cum_sum() == 0)
    return hits.group_by(*trial, "region", maintain_order=True).agg(
        fixation_count=pl.len(),
        dwell_ms=pl.col("dwell_ms").sum(),
        time_to_first_fixation_ms=pl.col("since_onset_ms").min().clip(lower_bound=0),
        revisits=is_return.sum(),
        first_fixation_ms=pl.col("dwell_ms").first(),
        first_pass_ms=pl.when(first_pass.count() > 0).then(first_pass.sum()),
    )


def transitions(hits: pl.DataFrame, trial: list[str]) -> pl.DataFrame:
    """How often the eye went from one region to another, with any fixations outside them between.

    A fixation is on the smallest `area` that holds it.
    """
    return (
        hits.sort("point", "area", maintain_order=True)
        .unique("point", keep="first", maintain_order=True)
        .with_columns(from_region=pl.col("region").shift().over(trial), to_region="region")
        .filter(pl.col("from_region") != pl.col("to_region"))
        .group_by(*trial, "from_region", "to_region", maintain_order=True)
        .agg(pl.col("participant").first(), count=pl.len())
    )
