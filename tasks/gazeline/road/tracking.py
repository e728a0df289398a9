"""Link the boxes of a drive into one track for each board.

A board stands still, so it moves smoothly across the picture and grows. Each track expects its
next box from its latest motion, and boxes go to tracks by the Hungarian method.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazeline.regions.boxes import Boxes

LONGEST_GAP_S = 1.0
MOTION_MEMORY_S = 0.2
GATE = 0.8  # in sizes of the box, for a box at once; it widens with the time since the last
GATE_PER_S, FIRST_GATE_PER_S = 1.5, 6
SIZE_WEIGHT = 1.2


@dataclass
class _Track:
    number: int
    time_s: float
    state: NDArray[np.float64]
    """The centre, and the logarithms of the width and height."""
    motion: NDArray[np.float64] | None = None

    def cost(self, states: NDArray[np.float64], time_s: float) -> NDArray[np.float64]:
        """Below 1 for a box that may be this board."""
        passed_s = time_s - self.time_s
        error = states - self.state - (0 if self.motion is None else self.motion * passed_s)
        distance = np.hypot(*(error[:, :2] / np.exp(self.state[2:])).T) + SIZE_WEIGHT * abs(
            error[:, 2:]
        ).mean(axis=1)
        return np.asarray(
            distance / (GATE + passed_s * (FIRST_GATE_PER_S if self.motion is None else GATE_PER_S))
        )

    def follow(self, state: NDArray[np.float64], time_s: float) -> None:
        passed_s = time_s - self.time_s
        latest, trust = (state - self.state) / passed_s, min(1, passed_s / MOTION_MEMORY_S)
        earlier = np.zeros(4) if self.motion is None else self.motion
        self.time_s, self.state, self.motion = time_s, state, trust * latest + (1 - trust) * earlier


def link(
    times_s: NDArray[np.float64], shots: NDArray[np.int64], boxes: Boxes, interval_s: float
) -> NDArray[np.int64]:
    """Each box's track, from 0. Boxes come in order of time. No track crosses into another shot."""
    from scipy.optimize import linear_sum_assignment

    states = np.hstack([boxes[:, :2] + boxes[:, 2:] / 2, np.log(boxes[:, 2:])])
    numbers, count, gap_s = np.empty(len(boxes), np.int64), 0, max(LONGEST_GAP_S, 1.5 * interval_s)
    tracks: list[_Track] = []
    starts = np.unique(times_s, return_index=True)[1]
    for start, end in zip(starts, [*starts[1:], len(boxes)], strict=False):
        now, own = times_s[start], states[start:end]
        tracks = [
            it for it in tracks if now - it.time_s <= gap_s and shots[start] == shots[start - 1]
        ]
        costs = np.array([it.cost(own, now) for it in tracks]).reshape(len(tracks), len(own))
        # A track that was seen a moment ago comes before one whose gate has grown wide.
        staleness = np.array([(now - it.time_s) / gap_s for it in tracks])[:, None]
        pairs = zip(*linear_sum_assignment(np.where(costs < 1, costs + staleness, 3)), strict=True)
        matches = {int(box): tracks[track] for track, box in pairs if costs[track, box] < 1}
        for index, state in enumerate(own):
            if track := matches.get(index):
                track.follow(state, now)
            else:
                tracks.append(track := _Track(count, now, state))
                count += 1
            numbers[start + index] = track.number
    return numbers
