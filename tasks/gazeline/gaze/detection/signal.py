"""Gaze as a detector takes it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from gazeline.gaze.segments import Floats

GAP_FROM_INTERVALS = 3.5
LONGEST_FILL_MS = 2000


@dataclass(frozen=True)
class Signal:
    time_ms: Floats
    points: Floats
    """Shape (2, n), NaN where gaze was lost."""
    interval_ms: float
    per_deg: float | None
    """How many of the points' units make a degree, if that is known."""

    @classmethod
    def of(cls, time_ms: Floats, points: Floats, per_deg: float | None) -> Signal:
        """Some trackers write no rows while gaze is lost. Such gaps get lost samples."""
        steps = np.diff(time_ms)
        usual = float(np.median(steps[:: len(steps) // 5000 + 1])) if len(steps) else 0
        if usual <= 0:
            return cls(time_ms, np.full_like(points, np.nan), 1, per_deg)
        is_gap = steps > GAP_FROM_INTERVALS * usual
        gaps = np.flatnonzero(is_gap)
        interval = float((steps[~is_gap] if len(gaps) else steps).mean())
        if len(gaps):
            counts = np.minimum(steps[gaps], LONGEST_FILL_MS) / interval
            # However many gaps there are, they may not make the signal many times as long.
            counts = np.maximum(counts * min(1, 4 * len(steps) / counts.sum()) - 0.5, 2).astype(int)
            places = (
                np.arange(len(time_ms)) + np.r_[0, np.bincount(gaps, counts, len(steps)).cumsum()]
            )
            filled = np.full((2, int(places[-1]) + 1), np.nan)
            filled[:, places.astype(int)] = points
            time_ms, points = np.interp(np.arange(filled.shape[1]), places, time_ms), filled
        return cls(time_ms, points, interval, per_deg)

    @cached_property
    def seen(self) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.points[0]))

    @cached_property
    def steps(self) -> Floats:
        """The distance from each sample to the next."""
        return distances(np.diff(self.points))

    def samples_in(self, duration_ms: float) -> int:
        return round(duration_ms / self.interval_ms)


def distances(vectors: Floats) -> Floats:
    return np.asarray(np.sqrt(vectors[0] ** 2 + vectors[1] ** 2))  # np.hypot is five times slower.
