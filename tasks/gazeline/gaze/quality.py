"""What tells how good a recording is, as sums that add up over its segments."""

import numpy as np
import polars as pl

from gazeline.gaze.detection.runs import Runs, reduced
from gazeline.gaze.detection.signal import GAP_FROM_INTERVALS, LONGEST_FILL_MS, Signal
from gazeline.gaze.scale import Scale
from gazeline.gaze.segments import Segment

_COUNTS = dict.fromkeys(
    ("samples", "expected", "seen", "repeated_times", "backward_times"), pl.Int64
)
_SUMS = dict.fromkeys(
    ("duration_ms", "intervals_ms", "steps", "squares", "squares_deg"), pl.Float64
)
TALLY = pl.Schema({"viewing": pl.UInt32, "first_ms": pl.Float64, **_COUNTS, **_SUMS})
LOSS = (1 - pl.col("seen") / pl.col("expected")).fill_nan(None)
PRECISION = (pl.col("squares") / pl.col("steps")).sqrt().fill_nan(None)
PRECISION_DEG = (pl.col("squares_deg") / pl.col("steps")).sqrt().fill_nan(None)


def tally(segment: Segment, signal: Signal, fixations: Runs, scale: Scale) -> tuple[float, ...]:
    """A row of `TALLY`. Precision is that of the median fixation, which spikes do not move."""
    within = fixations[0], fixations[1] - 1
    squares = np.diff(signal.points) ** 2
    measured = ~np.isnan(squares[0])
    steps = reduced(np.add, measured.astype(np.float64), within)
    means = reduced(np.add, np.where(measured, squares, 0), within)[:, steps > 0] / steps[steps > 0]
    across, down = np.median(means, axis=1) * steps.sum() if steps.any() else (0, 0)
    samples, gaps = len(segment.rows), np.diff(segment.time_ms) / signal.interval_ms
    skips = (gaps > GAP_FROM_INTERVALS) & (gaps * signal.interval_ms <= LONGEST_FILL_MS)
    duration_ms = signal.time_ms[-1] - signal.time_ms[0]
    return (
        segment.viewing,
        signal.time_ms[0],
        samples,
        samples + round((gaps[skips] - 1).sum()),
        samples - segment.rows["x"].null_count(),
        segment.repeated,
        segment.backward,
        duration_ms,
        samples * signal.interval_ms if duration_ms else np.nan,
        steps.sum(),
        across / scale.factors[0] ** 2 + down / scale.factors[1] ** 2,
        (across + down) / (scale.per_deg or np.nan) ** 2,
    )


def totals(tallies: list[tuple[float, ...]]) -> pl.DataFrame:
    """One file's tallies, by viewing. Skipped rows are loss only if it has no lost ones."""
    writes_loss = (pl.col("seen") < pl.col("samples")).any()
    return (
        pl.DataFrame(tallies, TALLY, orient="row")
        .with_columns(expected=pl.when(writes_loss).then("samples").otherwise("expected"))
        .group_by("viewing", maintain_order=True)
        .agg(pl.col("first_ms").min(), pl.exclude("first_ms").sum())
    )
