"""`read_gaze` and `detect_fixations`: one export or one frame at a time, in memory."""

import logging
import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.detection import Detector, fixation_rows
from gazeline.gaze.detection.signal import Signal
from gazeline.gaze.export import LABELS, Export, ReadOptions, TimeUnit, is_zero, lose
from gazeline.gaze.formats import read_export
from gazeline.gaze.scale import Scale
from gazeline.gaze.screen import Screen
from gazeline.gaze.source import Source
from gazeline.gaze.stretches import follow_restarts, stretches
from gazeline.inputs.files import Files, absolute

logger = logging.getLogger("gazeline")
_POINT = dict.fromkeys(("x", "y"), pl.Float64)


@dataclass(frozen=True)
class Gaze:
    """Each frame also has `participant`, `trial`, `stimulus`, `unit`, and `viewing`.

    `viewing` numbers the unbroken trials of the file. Within one, time only goes forward.
    """

    format: str
    samples: pl.DataFrame
    """`recording`, `time_ms`, `x` and `y`, which are null where gaze was lost."""
    fixations: pl.DataFrame
    """The vendor's: `recording`, `start_ms`, `end_ms`, `x`, `y`, and `eye` if it says."""
    saccades: pl.DataFrame
    blinks: pl.DataFrame
    screen: Screen | None
    notes: list[str]
    """What had to be assumed or left out."""


def read_gaze(
    path: str | os.PathLike[str],
    *,
    columns: Mapping[str, str] | None = None,
    time_unit: TimeUnit | None = None,
    unit: Literal["px", "fraction", "deg"] | None = None,
    origin: Literal["top_left", "bottom_left", "centre"] | None = None,
    rows: Literal["samples", "fixations"] | None = None,
    screen: Screen | None = None,
) -> Gaze:
    """Read any tracker's export. The options say what a plain table does not; see docs/gaze.md."""
    options = ReadOptions(columns or {}, time_unit, unit, origin, rows, screen)
    gaze = load_gaze(Files(), absolute(os.fspath(path)), options)
    for note in gaze.notes:
        logger.warning("%s: %s", path, note)
    return gaze


def load_gaze(files: Files, location: str, options: ReadOptions) -> Gaze:
    export = Export(Source(files, location), options)
    empty = pl.Schema({"time_ms": pl.Float64, **_POINT, "viewing": pl.UInt32}).to_frame()
    pieces = [
        it.rows.select("time_ms", "x", "y", viewing=pl.lit(it.viewing, pl.UInt32))
        for it in follow_restarts(stretches(read_export(export)), export)
    ]
    samples, events = pl.concat([empty, *pieces]), export.events()
    viewings = pl.DataFrame(
        [
            (*(getattr(it, name) for name in LABELS), it.unit, it.event_unit or it.unit)
            for it in export.viewings
        ],
        dict.fromkeys((*LABELS, "unit", "event_unit"), pl.String),
        orient="row",
    )

    def labelled(frame: pl.DataFrame, *own: str, unit: str = "event_unit") -> pl.DataFrame:
        labels = viewings.select(*LABELS, unit=unit)[frame["viewing"]]
        return frame.hstack(labels).select("recording", *own, *LABELS[1:], "unit", "viewing")

    times = ("start_ms", "end_ms")
    return Gaze(
        export.format,
        labelled(samples, "time_ms", "x", "y", unit="unit"),
        labelled(events.filter(kind="fixation"), *times, "x", "y", "eye"),
        labelled(events.filter(kind="saccade"), *times, "x", "y", "end_x", "end_y", "eye"),
        labelled(events.filter(kind="blink"), *times, "eye"),
        options.screen or next((it.screen for it in export.viewings if it.screen), None),
        export.notes,
    )


def detect_fixations(
    samples: pl.DataFrame,
    screen: Screen | None = None,
    *,
    method: str = Detector.method,
    min_duration_ms: float = Detector.min_duration_ms,
    velocity_deg_s: float = Detector.velocity_deg_s,
    dispersion_deg: float = Detector.dispersion_deg,
) -> pl.DataFrame:
    """Find fixations in `time_ms`, `x` and `y`: by `adaptive`, or by `ivt` or `idt` with a screen.

    Returns `recording`, `start_ms`, `end_ms`, `x` and `y`, and the other labels of the samples.
    Null, NaN and 0, 0 are lost gaze.
    """
    detector = Detector(method, min_duration_ms, velocity_deg_s, dispersion_deg)
    if missing := [name for name in ("time_ms", "x", "y") if name not in samples.columns]:
        raise InputError(f"Samples need the columns time_ms, x and y, and lack {missing[0]}.")
    if "recording" not in samples.columns:
        samples = samples.with_columns(recording=pl.lit("samples"))
    keys = [name for name in (*LABELS, "unit", "viewing") if name in samples.columns]
    labels, rows = _numbered(samples, keys)
    found = [pl.Schema({"start_ms": pl.Float64, "end_ms": pl.Float64, **_POINT}).to_frame()]
    whose: list[int] = []
    for stretch in stretches([rows]):
        scale = Scale.of(labels["unit"][stretch.viewing] if "unit" in keys else "px", screen)
        signal = Signal.of(stretch.time_ms, scale.apply(stretch.points), scale.per_deg)
        found.append(scale.undo(fixation_rows(signal, detector.fixations(signal))))
        whose += [stretch.viewing] * len(found[-1])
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
    return labels, lose(rows.filter(pl.col("time_ms").is_finite()), is_zero())
