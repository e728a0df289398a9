"""Glances at moving boards.

They are found in the samples and not in fixations, because gaze that follows a board while the
car moves is a dwell on it, although it is pursuit to the camera.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.regions.boxes import boxes_of, corners

SHORTEST_GLANCE_S = 0.1  # A saccade crosses a board in less.
STRAY_S = 0.1  # Gaze may leave for this long, as noise makes it do.
BLINK_S = 0.3  # Gaze may be lost for this long.
LONG_DWELL_S = 2


def glances(gaze: pl.DataFrame, boxes: pl.DataFrame, tolerance_px: float) -> pl.DataFrame:
    """Rows of `track_id`, `start_s` and `end_s`, for one viewer.

    `gaze` has `time_s`, `x` and `y` in order of time, without lost samples. `boxes` has `track_id`,
    `time_s`, `lasts_s` and a box. Gaze within the tolerance of two boards is on the nearer.
    """
    time_s, points = gaze["time_s"].to_numpy(), gaze.select("x", "y").to_numpy()
    steps_s = np.diff(time_s)
    interval_s = float(np.median(steps_s)) if len(steps_s) else 0
    nearest, owner = np.full(len(gaze), np.inf), np.full(len(gaze), -1)
    for (track_id,), track in boxes.group_by("track_id", maintain_order=True):
        times = track["time_s"].to_numpy()
        span = slice(
            *time_s.searchsorted([times[0] - 1e-9, times[-1] + track["lasts_s"][-1] - 1e-9])
        )
        edges = np.column_stack(
            [np.interp(time_s[span], times, it) for it in corners(boxes_of(track)).T]
        )
        distance = outside_px(points[span], edges)
        # Within two boxes, it is on the smaller, which stands in front.
        distance += 1e-9 * (edges[:, 2:] - edges[:, :2]).prod(axis=1) ** 0.5
        better = (distance <= tolerance_px + 1e-5) & (distance < nearest[span])
        nearest[span][better], owner[span][better] = distance[better], track_id
    hits = (
        pl.DataFrame({"track_id": owner, "time_s": time_s})
        .with_row_index()
        .filter(pl.col("track_id") >= 0)
    )
    away_s, elsewhere_s = (
        pl.col("time_s").diff() - interval_s,
        (pl.col("index").diff() - 1) * interval_s,
    )
    starts_anew = ((away_s > BLINK_S) | (elsewhere_s > STRAY_S)).fill_null(True)
    return (
        hits.with_columns(glance=starts_anew.cum_sum().over("track_id"))
        .group_by("track_id", "glance", maintain_order=True)
        .agg(
            start_s=pl.col("time_s").min(),
            end_s=pl.col("time_s").max() + interval_s,
            on_s=pl.len() * interval_s,
        )
        .filter(pl.col("on_s") >= SHORTEST_GLANCE_S - 1e-6)
        .select("track_id", "start_s", "end_s")
    )


def outside_px(points: NDArray[np.float64], edges: NDArray[np.float64]) -> NDArray[np.float64]:
    """How far points lie outside boxes, which are given by their corners. It broadcasts."""
    beyond = np.maximum(np.maximum(edges[..., :2] - points, points - edges[..., 2:]), 0)
    return np.asarray(np.hypot(beyond[..., 0], beyond[..., 1]))
