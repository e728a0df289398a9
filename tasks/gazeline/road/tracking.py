"""Link the boxes of a drive into one track for each board.

A board stands still, so it moves smoothly across the picture and grows. Each track expects its
next box from its latest motion, and boxes go to tracks by the Hungarian method.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from gazeline.regions.boxes import Boxes, boxes_of
from gazeline.regions.seen import VIEWING_S, seen_probability
from gazeline.road.glances import LONG_DWELL_S

LONGEST_GAP_S = 1.0
MOTION_MEMORY_S = 0.2
GATE = 0.8  # in sizes of the box, for a box at once; it widens with the time since the last
GATE_PER_S, FIRST_GATE_PER_S = 1.5, 6
SIZE_WEIGHT = 1.2
CUT_BELOW = 0.4  # the correlation of two frames' thumbnails
SURE_FOR_S = 0.3  # A board that the detector is sure of for less is a flicker.
SURE_SHARE = 0.4  # of its time in view
AHEAD_WITHIN = 0.05  # of the width, from the centre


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
        is_same_shot = shots[start] == shots[start - 1]
        tracks = [track for track in tracks if is_same_shot and now - track.time_s <= gap_s]
        costs = np.array([track.cost(own, now) for track in tracks]).reshape(len(tracks), len(own))
        # A track that was seen a moment ago comes before one whose gate has grown wide.
        staleness = np.array([(now - track.time_s) / gap_s for track in tracks])[:, None]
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


def link_tracks(
    frames: pl.DataFrame, lasts_s: pl.Series, boxes: pl.DataFrame, are_given: bool
) -> pl.DataFrame:
    """One model's boxes that belong to a board, with `track_id` and their frame's columns.

    `lasts_s` is how long each frame shows, unreadable ones too. For stills it is null.
    """
    is_timed = not lasts_s.has_nulls()
    own = frames.with_columns(shot=_shots(frames) if is_timed else pl.int_range(pl.len()))
    own = own.rename({"width": "frame_width", "height": "frame_height"})
    boxes = boxes.join(own, "frame", maintain_order="left")
    if not is_timed:
        return boxes.with_columns(track_id=pl.int_range(1, pl.len() + 1))
    interval_s: Any = lasts_s.median()
    numbers = link(
        boxes["time_s"].to_numpy(), boxes["shot"].to_numpy(), boxes_of(boxes), interval_s
    )
    is_board = _is_board(min(SURE_FOR_S, float(lasts_s.sum()) / 2)).over("track_id")
    kept = boxes.with_columns(track_id=numbers).filter(is_board | are_given)
    return kept.with_columns(col("track_id").rank("dense").cast(pl.Int64))


def _is_board(least_s: float) -> pl.Expr:
    """By all of a track's frames. Those in which it is large count most, and a miss against it."""
    sure, lasts_s = col("is_sure"), col("lasts_s") + 1e-6
    weight = lasts_s * col("width") * col("height")
    found = lasts_s.sum() / ((col("time_s") + lasts_s).max() - col("time_s").min())
    sure_share = found * (weight * sure).sum() / weight.sum()
    return ((lasts_s * sure).sum() >= least_s) & (sure_share >= SURE_SHARE)


def _shots(frames: pl.DataFrame) -> pl.Series:
    """Frames between two cuts have one number."""
    if len(frames) < 2:
        return pl.Series([0] * len(frames), dtype=pl.Int64)
    thumbnails = np.frombuffer(b"".join(frames["thumbnail"]), np.uint8)
    pixels = thumbnails.reshape(len(frames), -1).astype(np.float32)
    pixels -= pixels.mean(axis=1, keepdims=True)
    power = (pixels**2).mean(axis=1)
    alike = (pixels[1:] * pixels[:-1]).mean(axis=1) / np.sqrt(power[1:] * power[:-1] + 1e-6)
    # A bare scene has nothing to correlate but the boards themselves.
    is_cut = (alike < CUT_BELOW) & (abs(np.diff(pixels, axis=0)).mean(axis=1) > 20)
    return pl.Series(np.r_[0, np.cumsum(is_cut)])


def summarise_tracks(
    boxes: pl.DataFrame, found: pl.DataFrame, viewers: pl.DataFrame
) -> pl.DataFrame:
    """A row of `billboard_tracks` for each track, without its pictures."""
    left, top, right, bottom = col("x"), col("y"), col("x") + col("width"), col("y") + col("height")
    margins = left, top, col("frame_width") - right, col("frame_height") - bottom
    whole = pl.min_horizontal(margins) > 1
    area = col("width") * col("height") / (col("frame_width") * col("frame_height"))
    across = ((left + right) / 2 / col("frame_width") - 0.5).last()
    tracks = boxes.group_by("track_id", maintain_order=True).agg(
        col("model", "threshold").first(),
        col("mean_saliency").mean(),
        frames=pl.len(),
        start_s=col("time_s").min(),
        end_s=(col("time_s") + col("lasts_s")).max(),
        max_area_share=area.max(),
        max_width_deg=col("width_deg").max(),
        min_eccentricity_deg=col("eccentricity_deg").min(),
        mean_eccentricity_deg=col("eccentricity_deg").mean(),
        side=pl.when(across.abs() < AHEAD_WITHIN)
        .then(pl.lit("ahead"))
        .when(across < 0)
        .then(pl.lit("left"))
        .otherwise(pl.lit("right")),
        peak_attention_share=col("attention_share").max(),
        attention_rate=(col("attention_share") * col("lasts_s")).sum() / col("lasts_s").sum(),
        mean_share=col("attention_share").mean(),
        measured_share=col("measured_share").mean(),
        best_frame=col("frame").get((area * col("confidence") * (0.1 + whole)).arg_max()),
    )
    lasts_s = col("end_s") - col("start_s")
    dwells = found.group_by("track_id").agg(
        glances=pl.len(), total_dwell_s=lasts_s.sum(), longest_dwell_s=lasts_s.max()
    )
    people = viewers.group_by("track_id").agg(viewers=pl.len(), viewers_looked=col("looked").sum())
    is_measured = col("viewers").is_not_null() & col("start_s").is_not_null()
    dwell_columns = col("glances", "total_dwell_s", "longest_dwell_s")
    return (
        tracks.join(dwells, "track_id", "left", maintain_order="left")
        .join(people, "track_id", "left", maintain_order="left")
        .with_columns(pl.when(is_measured).then(dwell_columns.fill_null(0)))
        .with_columns(
            time_in_view_s=lasts_s,
            attention_s=(col("attention_rate") * lasts_s).fill_nan(None),
            seen_probability=seen_probability(
                pl.coalesce(col("attention_rate").fill_nan(None), "mean_share"),
                lasts_s.fill_null(VIEWING_S),
            ),
            significant=col("mean_saliency") > col("threshold"),
            long_dwell=col("longest_dwell_s") > LONG_DWELL_S + 1e-6,
        )
    )
