"""The figures over all drives."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.pipelines.drives.closing import VIEWERS
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.metric_means import metric_means
from gazeline.pipelines.pipeline import Request
from gazeline.road.significance import OUTCOMES, classification, majority_class
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run
from gazeline.store.tables.drives import BILLBOARD_TRACKS, BILLBOARDS, BOARDS
from gazeline.store.tables.stimuli import METRICS

MAJORITY = "majority_class"


def conclude(request: Request[DrivesSettings]) -> Iterator[Rows]:
    run = request.run.in_round(2)
    if figures := [*metric_means(run), *_verdicts(run)]:
        yield {METRICS.name: pl.DataFrame(figures, infer_schema_length=None)}
    if named := [it.drop_nulls("board") for it in staged_rows(run, BILLBOARD_TRACKS.name)]:
        yield {BOARDS.name: _boards(pl.concat(named), pl.concat(staged_rows(run, VIEWERS)))}


def _verdicts(run: Run) -> Iterator[dict[str, Any]]:
    """Each box in a frame with gaze is one case."""
    yes, looked = col("significant"), col("fixated")
    cases = dict(
        zip(OUTCOMES, (yes & looked, yes & ~looked, ~yes & looked, ~yes & ~looked), strict=True)
    )
    counts = [
        rows.drop_nulls(["significant", "fixated"])
        .group_by("model", maintain_order=True)
        .agg(
            **{name: it.sum() for name, it in cases.items()},
            stimuli=pl.struct("drive", "frame").n_unique(),
        )
        for rows in staged_rows(run, BILLBOARDS.name)
    ]
    totals = (
        pl.concat(counts).group_by("model", maintain_order=True).sum().to_dicts() if counts else []
    )
    for row in [*totals, *(it | majority_class(it) | {"model": MAJORITY} for it in totals[:1])]:
        for metric, value in (
            classification(row) | {name: float(row[name]) for name in OUTCOMES}
        ).items():
            yield {
                "model": row["model"],
                "metric": metric,
                "value": value,
                "stimuli": row["stimuli"],
                "in_training": 0,
            }


def _boards(tracks: pl.DataFrame, viewers: pl.DataFrame) -> pl.DataFrame:
    """A board may have two tracks in one drive, as when a lorry hides it."""
    people = viewers.group_by("board", "drive", "viewer").agg(col("looked").any())
    shares = people.group_by("board").agg(
        drivers=pl.len(), drivers_looked=col("looked").sum(), share_looked=col("looked").mean()
    )
    return (
        tracks.group_by("board")
        .agg(col("longest_dwell_s").max(), drives=col("drive").n_unique())
        .join(shares, "board", "left")
        .with_columns(col("drivers", "drivers_looked").fill_null(0))
        .sort("board")
    )
