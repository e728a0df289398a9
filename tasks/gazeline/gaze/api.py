"""`read_gaze` and `detect_fixations`: one export or one frame at a time, in memory."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import Literal

import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.detection import METHODS, find_fixations, fixation_rows
from gazeline.gaze.detection.signal import Signal
from gazeline.gaze.export import LABELS, SAMPLE, Export, is_placeholder, mark_lost
from gazeline.gaze.formats import read_export
from gazeline.gaze.options import DetectionOptions, ReadOptions, TimeUnit
from gazeline.gaze.scale import Scale
from gazeline.gaze.screen import Screen
from gazeline.gaze.segments import follow_restarts, split_segments
from gazeline.gaze.source import Source
from gazeline.inputs.files import Files
from gazeline.inputs.frames import Frame, as_frame
from gazeline.inputs.locations import StrPath, absolute

logger = logging.getLogger("gazeline")
_DEFAULTS = DetectionOptions()
_POINT = dict.fromkeys(("x", "y"), pl.Float64)


@dataclass(frozen=True)
class Gaze:
    """Each frame also has `participant`, `trial`, `stimulus`, `unit`, and `viewing`.

    `viewing` numbers the unbroken trials of the file. Within one, time only goes forward.
    """

    format: str
    samples: pl.DataFrame
    """`recording`, `time_ms`, `x` and `y`, which are null where gaze was lost, and `pupil`."""
    fixations: pl.DataFrame
    """The vendor's: `recording`, `start_ms`, `end_ms`, `x`, `y`, and `eye` if it says."""
    saccades: pl.DataFrame
    blinks: pl.DataFrame
    screen: Screen | None
    notes: list[str]
    """What had to be assumed or left out."""
    clock_origin_ns: int = 0
    """For a clock that counts from 1970, the moment that is 0 here."""


def read_gaze(
    path: StrPath,
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: TimeUnit | None = None,
    unit: Literal["px", "fraction", "deg"] | None = None,
    origin: Literal["top_left", "bottom_left", "centre"] | None = None,
    rows: Literal["samples", "fixations"] | None = None,
    screen: Screen | None = None,
    lost: Sequence[float] = (),
    valid: Sequence[str] = (),
    participant_from: str | None = None,
) -> Gaze:
    """Read an eye tracker's export, whose format is told from its content.

    The options say what a plain table does not say for itself. docs/gaze.md lists the formats.

    Args:
        path: A local file or an `s3://` URL. It may be gzipped.
        columns: The column of each role, such as `{"x": "PosX"}`.
        time_unit: The unit of its times, where their names give none.
        unit: The unit of its gaze.
        origin: Where its 0, 0 lies. From `bottom_left` and `centre`, y counts upwards.
        rows: Whether its rows are samples or fixations.
        screen: The screen, in place of any that the export names.
        lost: Its values for lost gaze, besides the usual ones.
        valid: The codes that mark good gaze in its column of validity.
        participant_from: A pattern for the end of the path, such as `{participant}/*.tsv`.

    Returns:
        The `samples`, and the vendor's `fixations`, `saccades` and `blinks`, as Polars frames.
        What had to be assumed is in its `notes`, and is logged as a warning.

    Raises:
        InputError: The file cannot be read, or is ambiguous. The message names the remedy.

    Example:
        >>> gaze = gazeline.read_gaze("p01.csv")
        >>> gaze.samples.columns[:4]
        ['recording', 'time_ms', 'x', 'y']
    """
    units = {"time_unit": time_unit, "unit": unit, "origin": origin}
    codes = {"lost": list(lost), "valid": list(valid), "participant_from": participant_from}
    options = ReadOptions.of(columns=columns or {}, rows=rows, screen=screen, **units, **codes)
    gaze = load_gaze(Files(), absolute(path), options)
    for note in gaze.notes:
        logger.warning("%s: %s", path, note)
    return gaze


def load_gaze(files: Files, location: str, options: ReadOptions) -> Gaze:
    export = Export(Source(files, location), options)
    empty = pl.Schema({**dict.fromkeys(SAMPLE, pl.Float64), "viewing": pl.UInt32}).to_frame()
    pieces = [
        segment.rows.select(*SAMPLE, viewing=pl.lit(segment.viewing, pl.UInt32))
        for segment in follow_restarts(split_segments(read_export(export)), export)
    ]
    samples, events = pl.concat([empty, *pieces]), export.events()
    schema = dict.fromkeys((*LABELS, "unit", "event_unit"), pl.String)
    viewings = pl.DataFrame(map(attrgetter(*schema), export.viewings), schema, orient="row")
    viewings = viewings.with_columns(event_unit=pl.coalesce("event_unit", "unit"))

    def labelled(frame: pl.DataFrame, *own: str, unit: str = "event_unit") -> pl.DataFrame:
        labels = viewings.select(*LABELS, unit=unit)[frame["viewing"]]
        return frame.hstack(labels).select("recording", *own, *LABELS[1:], "unit", "viewing")

    times = ("start_ms", "end_ms")
    return Gaze(
        export.format,
        labelled(samples, "time_ms", "x", "y", unit="unit").hstack(samples[["pupil"]]),
        labelled(events.filter(kind="fixation"), *times, "x", "y", "eye"),
        labelled(events.filter(kind="saccade"), *times, "x", "y", "end_x", "end_y", "eye"),
        labelled(events.filter(kind="blink"), *times, "eye"),
        options.screen
        or next((viewing.screen for viewing in export.viewings if viewing.screen), None),
        export.notes,
        export.clock_origin_ns or 0,
    )


def detect_fixations(
    samples: Frame,
    screen: Screen | None = None,
    *,
    method: str = _DEFAULTS.detector,
    min_duration_ms: float = _DEFAULTS.min_duration_ms,
    velocity_deg_s: float = _DEFAULTS.velocity_deg_s,
    dispersion_deg: float = _DEFAULTS.dispersion_deg,
) -> pl.DataFrame:
    """Find the fixations in gaze samples.

    Args:
        samples: A Polars or pandas frame with `time_ms`, `x` and `y`. Null, NaN, 0, 0 and -1, -1
            are lost gaze. Any `recording`, `participant`, `trial` and `stimulus` keep recordings
            apart.
        screen: Its size and distance. `ivt` and `idt` need them, unless the gaze is in degrees.
        method: `adaptive`, `ivt` or `idt`.
        min_duration_ms: The shortest fixation.
        velocity_deg_s: The threshold of `ivt`.
        dispersion_deg: The threshold of `idt`, for width plus height.

    Returns:
        A Polars frame of `recording`, `start_ms`, `end_ms`, `x`, `y` and the samples' other labels.

    Raises:
        InputError: A column is missing, or the method is unknown or lacks the screen.

    Example:
        >>> fixations = gazeline.detect_fixations(gazeline.read_gaze("p01.csv").samples)
        >>> fixations["x"].round().to_list()
        [300.0, 700.0]
    """
    if method not in METHODS:
        raise InputError(f"There is no detector {method!r}. Choose from {', '.join(METHODS)}.")
    thresholds = {"velocity_deg_s": velocity_deg_s, "dispersion_deg": dispersion_deg}
    options = DetectionOptions.of(detector=method, min_duration_ms=min_duration_ms, **thresholds)
    samples = as_frame(samples, ("time_ms", "x", "y", *LABELS, "unit", "viewing"))
    if missing := [name for name in ("time_ms", "x", "y") if name not in samples.columns]:
        raise InputError(f"Samples need the columns time_ms, x and y, and lack {missing[0]}.")
    if "recording" not in samples.columns:
        samples = samples.with_columns(recording=pl.lit("samples"))
    keys = [name for name in (*LABELS, "unit", "viewing") if name in samples.columns]
    labels, rows = _numbered(samples, keys)
    found = [pl.Schema({"start_ms": pl.Float64, "end_ms": pl.Float64, **_POINT}).to_frame()]
    whose: list[int] = []
    for segment in split_segments([rows]):
        scale = Scale.of(labels["unit"][segment.viewing] if "unit" in keys else "px", screen)
        signal = Signal.of(segment.time_ms, scale.apply(segment.points), scale.per_deg)
        found.append(scale.undo(fixation_rows(signal, find_fixations(signal, options))))
        whose += [segment.viewing] * len(found[-1])
    fixations = pl.concat(found)
    labelled = fixations.hstack(labels[pl.Series(whose, dtype=pl.UInt32)])
    return labelled.select("recording", *fixations.columns, *keys[1:])


def _numbered(samples: pl.DataFrame, keys: list[str]) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Each distinct set of labels, and the samples with its number as `viewing`."""
    changes = pl.any_horizontal(pl.col(keys).ne_missing(pl.col(keys).shift()))
    starts = samples.select((changes | (pl.int_range(pl.len()) == 0)).arg_true()).to_series()
    runs = samples.select(keys)[starts]
    labels = runs.unique(maintain_order=True)
    numbers = runs.join(
        labels.with_row_index("number"), keys, nulls_equal=True, maintain_order="left"
    )
    lengths = starts.append(pl.Series([len(samples)], dtype=starts.dtype)).diff()[1:]
    rows = samples.select(
        pl.col("time_ms", "x", "y").cast(pl.Float64),
        viewing=numbers["number"].to_numpy().repeat(lengths.to_numpy()),
    )
    return labels, mark_lost(rows.filter(pl.col("time_ms").is_finite()), is_placeholder())
