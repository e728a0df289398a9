"""The default detector. Each threshold is a multiple of the noise around that moment.

A movement is a run of steps that are faster than the noise. It separates two fixations only if
the eye then rests in another place, or if gaze was lost for long. Windows are in milliseconds, so
they follow the rate. Where noise could hide a saccade, fixations are then searched for a shift in
place. The constants were fitted to human coders: see docs/gaze.md.
"""

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from gazeline.gaze.detection.runs import Runs, bridged, reduced, runs_of
from gazeline.gaze.detection.signal import Signal, distances
from gazeline.gaze.segments import Floats

MEDIAN_MS = 13.5
SPIKES_BELOW_MS = 12  # At lower rates, a median of three would hide most of the noise.
SMOOTH_MS = 13
REST_MS = 37  # on each side of a movement, to tell where the eye was
NOISE_MS = 1400
NOISE_PERCENTILE = 46
MOVING = 2.6  # times the noise in speed
FAST = 8.4
CERTAIN = 13.5
DISPLACED = 3.2  # times the noise in place
HIDDEN = 3.4  # A saccade that noise hides must shift the mean place by this much.
HIDDEN_BETWEEN_MS = 65
NOISY = 3.9  # times the smallest saccade
STEP, STEP_WITHIN_MS = 1.5, 400
"""In clean gaze, a rest that lasts longer splits at a step of so many smallest saccades."""
STAIRS = 3  # The halves must then lie so many steps apart, which microsaccades never bring.
ABRUPT = 2  # times what an even drift would give
SMALLEST_SACCADE_DEG = 0.15
SMALLEST_SACCADE_OF_RANGE = 0.006  # where degrees are unknown
PAUSE_MS = 3.9  # A movement may pause this long, as at the turn of an overshoot.
WOBBLE = 4.0  # An oscillation after a saccade is this fast, starts this soon and is this short.
WOBBLE_WITHIN_MS = 13
WOBBLE_MS = 30
ONSET_MS = 1.2  # Smoothing shows a saccade before it starts.
SETTLING_MS = 2.7
LONGEST_DROPOUT_MS = 45
BEFORE_LOSS_MS, AFTER_LOSS_MS = 15.5, 19  # while the lid moves


def adaptive(signal: Signal) -> Runs:
    count, seen = len(signal.time_ms), signal.seen
    if seen.sum() < 2:
        return runs_of(np.zeros(0, bool))
    points = _without_spikes(signal)
    speed = distances(np.diff(_smoothed(points, SMOOTH_MS / signal.interval_ms)))
    measured = seen[1:] & seen[:-1]
    smallest = _smallest_saccade(signal)
    # Gaze without noise would make any step a movement.
    slowest = smallest * min(1, signal.interval_ms / SMOOTH_MS) / CERTAIN
    speed /= np.maximum(_noise(speed, measured, signal), slowest)

    moves = bridged(runs_of((speed > MOVING) | ~measured), PAUSE_MS / signal.interval_ms)
    sums = np.concatenate([np.zeros((2, 1)), np.cumsum(points, axis=1)], axis=1)
    scatter = _noise_in_place(points, measured, signal)
    least = np.maximum(DISPLACED * scatter, smallest)
    starts, ends = _saccades(moves, sums, speed * measured, least, signal)
    starts = np.minimum(starts + signal.samples_in(ONSET_MS), ends - 1)
    ends = _after_wobble(ends, speed, signal) + signal.samples_in(SETTLING_MS)
    lost_from, lost_to = _losses(signal)
    before = lost_from - 1 - signal.samples_in(BEFORE_LOSS_MS)
    after = lost_to + signal.samples_in(AFTER_LOSS_MS)
    starts, ends = bridged((np.r_[starts, before], np.r_[ends, after]), 0)
    # Step i leads from sample i to the next, so a fixation includes the sample before a movement.
    rests = np.r_[0, ends].clip(0, count), np.r_[starts + 1, count].clip(0, count)
    # In clean gaze, what drifts is pursuit, or the head turning. Only a step is a saccade there.
    is_noisy = HIDDEN * scatter > NOISY * smallest
    shift = np.where(is_noisy, HIDDEN * scatter, np.inf)
    return _split_at_hidden_saccades(
        rests, sums, shift, np.maximum(2 * scatter, STEP * smallest), signal
    )


def _saccades(moves: Runs, sums: Floats, speed: Floats, least: Floats, signal: Signal) -> Runs:
    """`sums` are the points' running sums, and `least` is the displacement that counts."""
    count, rest = len(signal.seen), max(1, signal.samples_in(REST_MS))
    starts, ends = moves
    peaks = reduced(np.maximum, speed, moves)
    for last_look in (False, True):
        before, after = np.maximum(starts + 1 - rest, 0), np.minimum(ends + rest, count)
        if last_look:  # Noise next to a saccade seemed displaced only because of that saccade.
            before = np.maximum(before, np.r_[0, ends[:-1]])
            after = np.minimum(after, np.r_[starts[1:] + 1, count])
        origin = (sums[:, starts + 1] - sums[:, before]) / (starts + 1 - before)
        landing = (sums[:, after] - sums[:, ends]) / (after - ends)
        displaced = distances(landing - origin) / least[starts]
        real = (displaced > 2) | ((displaced > 1) & (peaks > FAST)) | (peaks > CERTAIN)
        starts, ends, peaks = starts[real], ends[real], peaks[real]
    return starts, ends


def _split_at_hidden_saccades(
    rests: Runs, sums: Floats, shift: Floats, step: Floats, signal: Signal
) -> Runs:
    """Binary segmentation: split where the means of the two sides differ most, if by enough.

    For each sample, `shift` is enough between the whole sides, and `step` between their near ends.
    """
    margin, (starts, ends) = max(signal.samples_in(HIDDEN_BETWEEN_MS), 2), rests
    done_starts, done_ends = [starts[:0]], [ends[:0]]
    while len(starts):
        is_long = ends - starts > signal.samples_in(STEP_WITHIN_MS)
        is_noisy = np.isfinite(shift[(starts + ends - 1) // 2])
        candidate = (ends - starts > 2 * margin) & (is_noisy | is_long)
        done_starts.append(starts[~candidate])
        done_ends.append(ends[~candidate])
        starts, ends = starts[candidate], ends[candidate]
        counts = ends - starts - 2 * margin
        run, offsets = np.arange(len(counts)).repeat(counts), np.cumsum(counts) - counts
        cut = np.arange(len(run)) + (starts + margin - offsets)[run]
        before, after = cut - starts[run], ends[run] - cut
        at_cut = sums[:, cut]
        apart = distances(
            (sums[:, ends][:, run] - at_cut) / after - (at_cut - sums[:, starts][:, run]) / before
        )
        evidence = apart**2 * before * after
        is_best = evidence == reduced(np.maximum, evidence, (offsets, offsets + counts))[run]
        best = np.flatnonzero(is_best)[np.unique(run[is_best], return_index=True)[1]]
        at = cut[best]
        jump = distances(sums[:, at + margin] - 2 * sums[:, at] + sums[:, at - margin]) / margin
        drift = apart[best] * 2 * margin / (ends - starts)
        is_step = (jump > np.maximum(step[at], ABRUPT * drift)) & (apart[best] > STAIRS * step[at])
        splits = (apart[best] > shift[at]) | (is_step & is_long[candidate])
        done_starts.append(starts[~splits])
        done_ends.append(ends[~splits])
        cuts = at[splits]
        starts, ends = np.r_[starts[splits], cuts], np.r_[cuts, ends[splits]]
    return np.sort(np.concatenate(done_starts)), np.sort(np.concatenate(done_ends))


def _noise_in_place(points: Floats, measured: NDArray[np.bool_], signal: Signal) -> Floats:
    """For each sample, how far the mean place usually moves from one short rest to the next."""
    count = points.shape[1]
    rest = max(1, min(signal.samples_in(REST_MS), count // 2))
    places = points[:, : count - count % rest].reshape(2, -1, rest).mean(axis=2)
    shifts = distances(np.diff(places))
    noise = _noise(shifts, measured[rest - 1 :: rest][: len(shifts)], signal, every=rest)
    return np.pad(noise.repeat(rest), (0, count - len(noise) * rest), mode="edge")


def _after_wobble(ends: NDArray[np.int64], speed: Floats, signal: Signal) -> NDArray[np.int64]:
    rises, falls = runs_of(speed > WOBBLE)
    brief = falls - rises < WOBBLE_MS / signal.interval_ms
    starts, stops = np.r_[rises[brief], np.inf], np.r_[falls[brief], 0]
    for _ in range(2):
        following = starts.searchsorted(ends)
        soon = starts[following] - ends < WOBBLE_WITHIN_MS / signal.interval_ms
        ends = np.where(soon, stops[following], ends)
    return ends


def _losses(signal: Signal) -> Runs:
    """Where gaze is lost for longer than a dropout, or at either end."""
    starts, ends = runs_of(~signal.seen)
    last = len(signal.seen) - 1
    lasts_ms = signal.time_ms[np.minimum(ends, last)] - signal.time_ms[starts]
    long = (lasts_ms > LONGEST_DROPOUT_MS) | (starts == 0) | (ends > last)
    return starts[long], ends[long]


def _without_spikes(signal: Signal) -> Floats:
    """The points with straight lines through what was lost, and a running median."""
    points, size = signal.points.copy(), int(MEDIAN_MS / signal.interval_ms) // 2 * 2 + 1
    size = max(size, 3 if signal.interval_ms < SPIKES_BELOW_MS else 1)
    known, lost = np.flatnonzero(signal.seen), np.flatnonzero(~signal.seen)
    for axis in points:
        axis[lost] = np.interp(lost, known, axis[known])
        axis[:] = ndimage.median_filter(axis, size, mode="nearest")
    return points


def _smoothed(points: Floats, width: float) -> Floats:
    """A running mean over a number of samples that need not be whole."""
    if width <= 1:
        return points
    whole = int((width - 1) // 2) * 2 + 1
    weights = np.r_[(width - whole) / 2, np.ones(whole), (width - whole) / 2] / width
    return np.asarray(ndimage.correlate1d(points, weights, mode="nearest"))


def _noise(values: Floats, usable: NDArray[np.bool_], signal: Signal, every: int = 1) -> Floats:
    """A running percentile, which the few samples in saccades hardly move."""
    stride = max(1, signal.samples_in(10) // every)
    at = np.flatnonzero(usable)[::stride]
    if not len(at):
        return np.zeros_like(values)
    size = min(signal.samples_in(NOISE_MS) // (stride * every) + 1, len(at))
    level = ndimage.percentile_filter(values[at], NOISE_PERCENTILE, size, mode="reflect")
    return np.asarray(np.interp(np.arange(len(values)), at, level))


def _smallest_saccade(signal: Signal) -> float:
    if signal.per_deg:
        return SMALLEST_SACCADE_DEG * signal.per_deg
    some = signal.points[:, signal.seen][:, :: len(signal.seen) // 2000 + 1]
    extent = float(distances(np.subtract(*np.percentile(some, [98, 2], axis=1))))
    in_whole_pixels = (some == some.round()).all()
    return max(SMALLEST_SACCADE_OF_RANGE * extent, 4 if in_whole_pixels else 1e-9)
