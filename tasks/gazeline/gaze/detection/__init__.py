"""Fixations in a segment of samples, and the saccades and blinks between them."""

from collections.abc import Callable

import numpy as np
import polars as pl

from gazeline.errors import InputError
from gazeline.gaze.detection.runs import Runs, reduced, runs_of
from gazeline.gaze.detection.signal import Signal
from gazeline.gaze.detection.thresholds import idt, ivt
from gazeline.gaze.options import DetectionOptions

BLINK_MS = (50, 1000)
LONGEST_SACCADE_MS = 250


def find_fixations(signal: Signal, options: DetectionOptions) -> Runs:
    """Runs that start and end on a sample with gaze, and are long enough.

    With the vendor's fixations, precision is still measured within those of `adaptive`.
    """
    starts, ends = METHODS.get(options.detector, _adaptive)(signal, options)
    known = np.flatnonzero(signal.seen)
    first, after = known.searchsorted(starts), known.searchsorted(ends)
    long = after - first >= max(2, options.min_duration_ms / signal.interval_ms - 1e-6)
    return known[first[long]], known[after[long] - 1] + 1


def _adaptive(signal: Signal, _: DetectionOptions) -> Runs:
    from gazeline.gaze.detection.adaptive import adaptive  # SciPy takes long to import.

    return adaptive(signal)


def _per_deg(signal: Signal) -> float:
    if signal.per_deg is None:
        raise InputError(
            "The thresholds of ivt and idt are in degrees. Give the screen's size in pixels and "
            "millimetres and its distance, or use the default detector, which needs none."
        )
    return signal.per_deg


METHODS: dict[str, Callable[[Signal, DetectionOptions], Runs]] = {
    "adaptive": _adaptive,
    "ivt": lambda signal, options: ivt(signal, options.velocity_deg_s * _per_deg(signal)),
    "idt": lambda signal, options: idt(
        signal, options.dispersion_deg * _per_deg(signal), options.min_duration_ms
    ),
}


def fixation_rows(signal: Signal, fixations: Runs) -> pl.DataFrame:
    seen = signal.seen
    sums = reduced(np.add, np.where(seen, signal.points, 0), fixations)
    x, y = sums / reduced(np.add, seen.astype(np.float64), fixations)
    return pl.DataFrame({**_times(signal, fixations), "x": x, "y": y})


def event_rows(signal: Signal, fixations: Runs) -> pl.DataFrame:
    """All three kinds. A saccade joins two fixations with no loss between them."""
    starts, ends = fixations[1][:-1], fixations[0][1:]
    lost = np.r_[0, np.cumsum(~signal.seen)]
    whole = (lost[starts] == lost[ends]) & (
        (ends - starts) * signal.interval_ms <= LONGEST_SACCADE_MS
    )
    starts, ends = starts[whole], ends[whole]
    (x, y), (end_x, end_y) = signal.points[:, starts - 1], signal.points[:, ends]
    saccades = {**_times(signal, (starts, ends)), "x": x, "y": y, "end_x": end_x, "end_y": end_y}
    starts, ends = runs_of(~signal.seen)
    inside = (starts > 0) & (ends < len(signal.seen))
    losses = pl.DataFrame(_times(signal, (starts[inside], ends[inside])))
    kinds = {
        "fixation": fixation_rows(signal, fixations),
        "saccade": pl.DataFrame(saccades),
        "blink": losses.filter((pl.col("end_ms") - pl.col("start_ms")).is_between(*BLINK_MS)),
    }
    return pl.concat(
        [rows.with_columns(kind=pl.lit(kind)) for kind, rows in kinds.items()], how="diagonal"
    )


def _times(signal: Signal, runs: Runs) -> dict[str, np.ndarray]:
    """An event reaches halfway to the samples on either side of it."""
    time_ms, last = signal.time_ms, len(signal.time_ms) - 1
    return {
        name: (time_ms[np.maximum(edge - 1, 0)] + time_ms[np.minimum(edge, last)]) / 2
        for name, edge in zip(("start_ms", "end_ms"), runs, strict=True)
    }
