"""The rows that one export gives, from its viewings, events and tallies."""

import math
from collections.abc import Callable
from typing import Any

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.gaze import quality
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import BLINKS, FIXATIONS, RECORDINGS, SACCADES, TRIALS
from gazeline.store.parts import Rows
from gazeline.store.table import Table

LOOKS = "_looks"
"""For the next round: the included fixations on each stimulus, and a row for a trial with none.

With `interest_areas`, each of those has a row too, in the column `area`.
"""
LOOK_COUNTS = "_look_counts"
"""How many of those rows each stimulus has."""
TRIAL_KEY = ["recording_id", "trial_index"]


def file_rows(
    viewings: pl.DataFrame,
    events: pl.DataFrame,
    tallies: pl.DataFrame,
    logged: dict[Table, pl.DataFrame],
    areas_of: Callable[[pl.DataFrame], pl.DataFrame] | None,
    facts: dict[str, Any],
    settings: GazeSettings,
) -> Rows:
    trials = _trials(viewings, events, tallies)
    recordings = _recordings(trials, facts, settings)
    too_lossy = pl.when(col("loss") > settings.max_loss).then(pl.lit("loss"))
    trials = trials.join(
        recordings["recording_id", "excluded"], "recording_id", maintain_order="left"
    )
    unmarked = pl.when("lacks_message").then(pl.lit("no_message"))
    trials = trials.with_columns(excluded=pl.coalesce("excluded", unmarked, too_lossy))

    reasons = trials.group_by("recording_id").agg(
        excluded=pl.when(~col("excluded").has_nulls()).then(col("excluded").first())
    )
    recordings = recordings.drop("excluded").join(reasons, "recording_id", maintain_order="left")

    def of_kind(kind: str) -> pl.DataFrame:
        own = events.filter(kind=kind).sort("viewing", "start_ms", maintain_order=True)
        return own.join(trials.drop("duration_ms"), "viewing", maintain_order="left").with_columns(
            pl.int_range(1, pl.len() + 1).over("viewing").alias(kind),
            duration_ms=col("end_ms") - col("start_ms"),
        )

    fixations = _in_window(_placed(of_kind("fixation")), settings)
    across, down = ((col(f"end_{axis}") - col(axis)) * col(f"deg_{axis}") for axis in "xy")
    rows = {
        RECORDINGS: recordings,
        TRIALS: trials,
        FIXATIONS: fixations,
        SACCADES: of_kind("saccade").with_columns(amplitude_deg=(across**2 + down**2).sqrt()),
        BLINKS: of_kind("blink"),
    }
    keys = trials["viewing", *TRIAL_KEY]
    rows |= {
        table: own.join(keys, "viewing", maintain_order="left") for table, own in logged.items()
    }
    return {table.name: table.select(own) for table, own in rows.items()} | {
        LOOKS: _looks(trials, fixations, areas_of and areas_of(trials))
    }


def _trials(viewings: pl.DataFrame, events: pl.DataFrame, tallies: pl.DataFrame) -> pl.DataFrame:
    spans = events.group_by("viewing").agg(
        fixations=(col("kind") == "fixation").sum(),
        first_event_ms=col("start_ms").min(),
        span_ms=col("end_ms").max() - col("start_ms").min(),
    )
    return (
        viewings.join(tallies, "viewing", "left", maintain_order="left")
        .join(spans, "viewing", "left", maintain_order="left")
        .with_columns(
            col("samples", "fixations").fill_null(0),
            trial_index=pl.int_range(1, pl.len() + 1).over("recording_id"),
            onset_ms=pl.coalesce("onset_ms", "first_ms", "first_event_ms"),
            duration_ms=pl.coalesce("duration_ms", "span_ms"),
            loss=quality.LOSS,
        )
    )


def _recordings(
    trials: pl.DataFrame, facts: dict[str, Any], settings: GazeSettings
) -> pl.DataFrame:
    timed = col("intervals_ms").is_not_nan()
    recordings = (
        trials.group_by("recording_id", maintain_order=True)
        .agg(
            col("recording", "participant", "unit", "declared_rate_hz").first(),
            col("fixations", *quality.TALLY.keys() - {"viewing", "first_ms", "duration_ms"}).sum(),
            duration_ms=pl.when(col("duration_ms").count() > 0).then(col("duration_ms").sum()),
            trials=pl.len(),
            rate_hz=1000
            * col("samples").filter(timed).sum()
            / col("intervals_ms").filter(timed).sum(),
        )
        .with_columns(
            col("rate_hz").fill_nan(None),
            *(pl.lit(facts[name]).alias(name) for name in facts.keys() - {"notes"}),
            notes=pl.lit(facts["notes"], pl.List(pl.String)),
            loss=quality.LOSS,
            precision=quality.PRECISION,
            precision_deg=quality.PRECISION_DEG,
        )
    )
    unknown = recordings.filter(col("precision").is_not_null(), col("precision_deg").is_null())
    if settings.max_precision_deg and len(unknown):
        raise InputError("max_precision_deg needs the screen's size and distance. Give --screen.")
    too_noisy = col("precision_deg") > (settings.max_precision_deg or math.inf)
    return recordings.with_columns(excluded=pl.when(too_noisy).then(pl.lit("precision")))


def _placed(fixations: pl.DataFrame) -> pl.DataFrame:
    is_placed = col("to_left").is_not_null()
    moved = {
        axis: (col(axis) * col(f"to_unit_{axis}") - col(f"to_{edge}") - col(edge).fill_null(0))
        * col(f"to_zoom_{axis}")
        for axis, edge in (("x", "left"), ("y", "top"))
    }
    inside = col("x").is_between(0, "width", "left") & col("y").is_between(0, "height", "left")
    placed = {axis: pl.when(is_placed).then(moved[axis]).otherwise(axis) for axis in moved}
    unit = pl.when(is_placed).then(pl.lit("px")).otherwise("unit")
    rows = fixations.with_columns(**placed, recorded_x="x", recorded_y="y", unit=unit)
    has_size = is_placed & col("width").is_not_null()
    return rows.with_columns(on_stimulus=pl.when(has_size).then(inside.fill_null(False)))


def _in_window(fixations: pl.DataFrame, settings: GazeSettings) -> pl.DataFrame:
    """A fixation counts if any of it lies in the window, and so much of it is its dwell."""
    first = 1000 * settings.from_s
    last = pl.min_horizontal(1000 * (settings.to_s or math.inf), col("until_ms") - col("onset_ms"))
    start, end = col("start_ms") - col("onset_ms"), col("end_ms") - col("onset_ms")
    if (settings.from_s or settings.to_s) and fixations["start_ms"].has_nulls():
        raise InputError("A time window needs fixations with times, and some here have none.")
    inside = (start < last) & ((start >= first) | (end > first).fill_null(False))
    return fixations.with_columns(
        since_onset_ms=start,
        dwell_from_ms=start.clip(first),
        dwell_ms=(end.clip(upper_bound=last) - start.clip(first)).clip(0),
        included=inside.fill_null(True) & col("excluded").is_null(),
    )


def _looks(
    trials: pl.DataFrame, fixations: pl.DataFrame, areas: pl.DataFrame | None
) -> pl.DataFrame:
    order = pl.when("ordered").then(pl.int_range(1, pl.len() + 1).over("viewing"))
    columns = [*TRIAL_KEY, "fixation", "since_onset_ms", "dwell_from_ms", "dwell_ms"]
    columns += ["x", "y", "on_stimulus"]
    own = fixations.filter("included").select(columns, order=order)
    viewer = pl.coalesce("participant", "recording_id")
    about = trials.filter(col("excluded").is_null(), col("stimulus").is_not_null()).select(
        *TRIAL_KEY,
        "viewing",
        "participant",
        "stimulus",
        "problem",
        "width",
        "height",
        viewer=viewer,
    )
    rows = about.join(own, TRIAL_KEY, "left", maintain_order="left_right")
    if areas is not None:
        rows = pl.concat(
            [rows, about.join(areas, "viewing", maintain_order="right")], how="diagonal"
        )
    return rows.drop("viewing")
