"""I-VT and I-DT, as in Salvucci and Goldberg (2000), "Identifying fixations and saccades in
eye-tracking protocols". Thresholds are in the units of the signal.
"""

import numpy as np

from gazeline.gaze.detection.runs import Runs, runs_of
from gazeline.gaze.detection.signal import Signal
from gazeline.gaze.segments import Floats


def ivt(signal: Signal, speed_per_s: float) -> Runs:
    """A fixation is a run of samples between which the eye is slower than the threshold."""
    starts, ends = runs_of(signal.steps * 1000 < speed_per_s * np.diff(signal.time_ms))
    return starts, ends + 1


def idt(signal: Signal, dispersion: float, min_duration_ms: float) -> Runs:
    """A window whose width plus height is within the threshold grows until it is not."""
    window = max(2, signal.samples_in(min_duration_ms))
    low = high = signal.points
    covered = 1
    while covered < window:  # Doubling gives every window's extremes in a few passes.
        step = min(covered, window - covered)
        low, high = (
            np.minimum(low[:, :-step], low[:, step:]),
            np.maximum(high[:, :-step], high[:, step:]),
        )
        covered += step
    fits = np.flatnonzero((high - low).sum(axis=0) <= dispersion)
    found, end = [], 0
    while (at := fits.searchsorted(end)) < len(fits):
        end = int(fits[at]) + _length_within(signal.points[:, fits[at] :], dispersion, 8 * window)
        found.append((fits[at], end))
    starts, ends = np.array(found, np.int64).reshape(-1, 2).T
    return starts, ends


def _length_within(points: Floats, dispersion: float, reach: int) -> int:
    while True:
        ahead = points[:, :reach]
        spread = np.maximum.accumulate(ahead, axis=1) - np.minimum.accumulate(ahead, axis=1)
        length = int((spread.sum(axis=0) <= dispersion).sum())
        if length < reach:
            return length
        reach *= 4
