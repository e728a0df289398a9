"""The part of a gaze export that belongs to one drive, in its frames' pixels and on their clock."""

from collections.abc import Callable

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.gaze.api import Gaze, detect_fixations
from gazeline.pipelines.drives.boards import is_called
from gazeline.pipelines.drives.clocks import Clock
from gazeline.pipelines.gaze.tables import FIXATIONS
from gazeline.regions.files import stimulus_key
from gazeline.store.content import digest

SizeOf = Callable[[str], tuple[int, int]]

FIXATION_STEP_MS = 10
_NUMBERS = dict.fromkeys(("time_s", "x", "y", "width", "height"), pl.Float64)
NO_GAZE = pl.Schema({"viewer": str, "frame": int, **_NUMBERS, "fixating": bool}).to_frame()
_VIEWER = pl.coalesce("participant", "recording").alias("viewer")


def gaze_on(
    drive: str, frames: pl.DataFrame, size_of: SizeOf, export: Gaze, is_own: bool, clock: Clock
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The drive's `gaze`, and its rows of `fixations`. `is_own`: the export is for no other."""
    samples = export.samples
    fixations = detect_fixations(samples) if len(samples) else export.fixations
    if "eye" in fixations and fixations["eye"].n_unique() > 1:
        fixations = fixations.filter(eye=fixations["eye"][0])
    if wrong := set(fixations["unit"]) - {"px", "fraction"}:
        raise InputError(
            f"The gaze is in {wrong.pop()} units, which cannot be placed on a picture."
        )
    if frames["time_s"].has_nulls():
        fixations = _on_stills(fixations, frames, size_of, is_own)
        gaze = fixations.select(
            _VIEWER, "frame", "x", "y", "width", "height", time_s=None, fixating=True
        )
    else:
        if not is_own:
            names = {*samples["stimulus"].unique(), *fixations["stimulus"].unique()}
            if names <= {None}:
                raise InputError(
                    "The gaze names no stimulus, so it is not clear which drive it is for."
                )
            ours = col("stimulus").is_in(
                [name for name in names if name and is_called(drive, name)]
            )
            samples, fixations = samples.filter(ours), fixations.filter(ours)
        size = size_of(frames["path"][0])
        fixations = _in_pixels(fixations, *size).with_columns(stimulus=pl.lit(drive))
        gaze = _on_video(_in_pixels(samples, *size), fixations, frames, clock)
        gaze = gaze.with_columns(width=size[0], height=size[1])
        fixations = fixations.with_columns(
            since_onset_ms=1000 * clock.to_video_s(fixations["start_ms"])
        )
        if clock.is_recorded:  # A recording in several parts has one list of fixations.
            fixations = fixations.filter(
                clock.to_video_s(fixations["end_ms"]) > 0,
                col("since_onset_ms") < 1000 * _end_s(frames),
            )
    seen = gaze.drop_nulls("x").select(NO_GAZE.columns).cast(NO_GAZE.schema)
    ordered = seen.sort("frame", maintain_order=True)
    return ordered, _fixation_rows(drive, fixations)


def _in_pixels(rows: pl.DataFrame, width: int | pl.Expr, height: int | pl.Expr) -> pl.DataFrame:
    in_fractions = col("unit") == "fraction"
    x, y = (
        pl.when(in_fractions).then(col(axis) * side).otherwise(axis)
        for axis, side in (("x", width), ("y", height))
    )
    return rows.with_columns(x=x, y=y, recorded_x="x", recorded_y="y", unit=pl.lit("px"))


def _on_stills(
    fixations: pl.DataFrame, frames: pl.DataFrame, size_of: SizeOf, is_own: bool
) -> pl.DataFrame:
    if fixations["stimulus"].null_count() == len(fixations) and len(frames) == 1 and is_own:
        fixations = fixations.with_columns(stimulus=pl.lit(frames["file"][0]))
    by_key = {
        stimulus_key(file): (frame, file, path)
        for frame, file, path in frames["frame", "file", "path"].rows()
    }
    names = [
        name for name in fixations["stimulus"].unique().drop_nulls() if stimulus_key(name) in by_key
    ]
    if not names and is_own:
        raise InputError(
            "The gaze names none of these stills. If they are a drive's frames, give --fps."
        )
    found = [(name, *by_key[stimulus_key(name)]) for name in names]
    schema = {"stimulus": str, "frame": int, "file": str, "width": int, "height": int}
    stills = pl.DataFrame([(*row[:3], *size_of(row[3])) for row in found], schema, orient="row")
    joined = fixations.join(stills, "stimulus", maintain_order="left").with_columns(stimulus="file")
    return _in_pixels(joined, col("width"), col("height"))


def _on_video(
    samples: pl.DataFrame, fixations: pl.DataFrame, frames: pl.DataFrame, clock: Clock
) -> pl.DataFrame:
    if samples.is_empty():  # Fixations then stand for the samples within them.
        if fixations["start_ms"].has_nulls() or fixations["end_ms"].has_nulls():
            raise InputError("Fixations on a video need their start and end.")
        steps = pl.int_ranges(
            0, (col("end_ms") - col("start_ms")).clip(0, 60_000).round(), FIXATION_STEP_MS
        )
        samples = fixations.with_columns(step=steps).explode("step", empty_as_null=False)
        samples = samples.with_columns(time_ms=col("start_ms") + col("step")).drop(
            "start_ms", "end_ms"
        )
    spans = fixations.select("viewing", "start_ms", "end_ms").sort("start_ms")
    timed = (
        samples.with_columns(time_s=clock.to_video_s(samples["time_ms"]))
        .sort("time_ms")
        .join_asof(
            spans, left_on="time_ms", right_on="start_ms", by="viewing", check_sortedness=False
        )
        .with_columns(_VIEWER)
        .with_columns(fixating=(col("time_ms") <= col("end_ms")).fill_null(False))
    )
    changes = timed.select(
        col("viewing").rle_id().max().over("viewer") > col("viewing").n_unique().over("viewer")
    )
    if changes.to_series().any():
        raise InputError("Trials of one viewer overlap in time. Give each a name of its own.")
    end_s = _end_s(frames)
    within = timed.filter(col("time_s").is_between(0, end_s, "left"))
    if len(timed) and within.is_empty():
        span = f"{timed['time_s'][0]:,.1f} to {timed['time_s'][-1]:,.1f} s"
        raise InputError(
            f"The gaze runs from {span}, and the video from 0 to {end_s:,.1f} s. Set --gaze-offset."
        )
    return within.join_asof(frames.select("frame", col("time_s") - 1e-9), on="time_s")


def _end_s(frames: pl.DataFrame) -> float:
    return float(frames["time_s"][-1] + frames["lasts_s"][-1])


def _fixation_rows(drive: str, fixations: pl.DataFrame) -> pl.DataFrame:
    ids = {name: digest(drive, name)[:16] for name in fixations["recording"].unique()}
    rows = fixations.with_columns(
        recording_id=col("recording").replace_strict(ids, return_dtype=pl.String),
        trial_index=col("viewing").rank("dense").over("recording"),
        fixation=pl.int_range(1, pl.len() + 1).over("viewing"),
        duration_ms=col("end_ms") - col("start_ms"),
        included=True,
    )
    return FIXATIONS.select(rows)
