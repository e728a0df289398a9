"""The figures over all drives."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS, BOARDS
from gazeline.pipelines.gaze.metric_means import metric_means
from gazeline.pipelines.gaze.tables import METRICS
from gazeline.road.agreement import FEWEST_BOARDS, by_size_and_position, rank_correlation
from gazeline.road.significance import OUTCOMES, classification, majority_class
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

VIEWERS = "_viewers"
"""Staged for each named board and each viewer who passed it: whether they looked."""
MAJORITY, BASELINE = "majority_class", "size_and_position"


def aggregate(request: Request[DrivesSettings]) -> Iterator[Rows]:
    run = request.run
    if figures := [*metric_means(run), *_verdicts(run), *_agreement(run)]:
        yield {METRICS.name: pl.DataFrame(figures, infer_schema_length=None)}
    if named := [rows.drop_nulls("board") for rows in staged_rows(run, BILLBOARD_TRACKS.name)]:
        yield {BOARDS.name: _boards(pl.concat(named), pl.concat(staged_rows(run, VIEWERS)))}


def _verdicts(run: Run) -> Iterator[dict[str, Any]]:
    """Each box in a frame with gaze is one case."""
    yes, looked = col("significant"), col("fixated")
    cases = dict(
        zip(OUTCOMES, (yes & looked, yes & ~looked, ~yes & looked, ~yes & ~looked), strict=True)
    )
    sums = {name: case.sum() for name, case in cases.items()}
    sums["stimuli"] = pl.struct("drive", "frame").n_unique()
    counts = [
        rows.drop_nulls(["significant", "fixated"])
        .group_by("model", maintain_order=True)
        .agg(**sums)
        for rows in staged_rows(run, BILLBOARDS.name)
    ]
    totals = (
        pl.concat(counts).group_by("model", maintain_order=True).sum().to_dicts() if counts else []
    )
    for row in [
        *totals,
        *(total | majority_class(total) | {"model": MAJORITY} for total in totals[:1]),
    ]:
        for metric, value in (
            classification(row) | {name: float(row[name]) for name in OUTCOMES}
        ).items():
            basis = {"model": row["model"], "stimuli": row["stimuli"], "in_training": 0}
            yield basis | {"metric": metric, "value": value}


def _agreement(run: Run) -> Iterator[dict[str, Any]]:
    """Each board that was passed with gaze is one case."""
    key = ["drive", "track_id"]
    chunks = [rows.drop_nulls("measured_share") for rows in staged_rows(run, BILLBOARD_TRACKS.name)]
    if sum(map(len, chunks)) < FEWEST_BOARDS:
        return
    tracks = pl.concat(chunks)
    sums = [
        rows.drop_nulls("fixated")
        .group_by("model", *key, maintain_order=True)
        .agg(col("attention_share").sum(), pl.len())
        for rows in staged_rows(run, BILLBOARDS.name)
    ]
    shares = pl.concat(sums).group_by("model", *key, maintain_order=True).sum()
    shares = shares.join(tracks[*key, "measured_share"], key, maintain_order="left")
    pairs = {
        model: (own["attention_share"] / own["len"], own["measured_share"])
        for (model,), own in shares.group_by("model", maintain_order=True)
    }
    pairs[BASELINE] = by_size_and_position(tracks), tracks["measured_share"]
    for model, pair in pairs.items():
        basis = {"model": model, "stimuli": len(tracks), "in_training": 0}
        yield basis | {"metric": "share_rho", "value": rank_correlation(*pair)}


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
