"""Glances at moving boards.

They are found in the samples and not in fixations, because gaze that follows a board while the
car moves is a dwell on it, although it is pursuit to the camera.
"""

import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col

from gazeline.regions.boxes import boxes_of, corners
from gazeline.road.camera import Camera

SHORTEST_GLANCE_S = 0.1  # A saccade crosses a board in less.
STRAY_S = 0.1  # Gaze may leave for this long, as noise makes it do.
BLINK_S = 0.3  # Gaze may be lost for this long.
LONG_DWELL_S = 2
TOLERANCE_DEG = 1  # about the error of glasses
_GLANCES = pl.Schema(
    {"track_id": pl.Int64, "start_s": pl.Float64, "end_s": pl.Float64, "viewer": pl.String}
)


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
            [np.interp(time_s[span], times, edge) for edge in corners(boxes_of(track)).T]
        )
        distance = outside_px(points[span], edges)
        # Within two boxes, it is on the smaller, which stands in front.
        distance += 1e-9 * (edges[:, 2:] - edges[:, :2]).prod(axis=1) ** 0.5
        better = (distance <= tolerance_px + 1e-5) & (distance < nearest[span])
        nearest[span][better], owner[span][better] = distance[better], track_id
    samples = pl.DataFrame({"track_id": owner, "time_s": time_s}).with_row_index()
    hits = samples.filter(pl.col("track_id") >= 0)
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


def join_gaze(
    boxes: pl.DataFrame, gaze: pl.DataFrame, camera: Camera, tolerance_deg: float, is_timed: bool
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The boxes with `fixated` and `measured_share`, the glances, and who `looked` at a track."""
    if not is_timed:
        pairs = boxes.join(gaze.select("frame", "viewer", gaze_x="x", gaze_y="y"), "frame")
        distance = outside_px(pairs["gaze_x", "gaze_y"].to_numpy(), corners(boxes_of(pairs)))
        hits = pairs.with_columns(
            looked=distance <= camera.pixels(tolerance_deg, 1) * pairs["frame_width"].to_numpy()
        )
        viewers = hits.group_by("track_id", "viewer").agg(col("looked").any())
        fixated = hits.group_by("track_id").agg(
            fixated=col("looked").any(), measured_share=col("looked").mean()
        )
        boxes = boxes.join(fixated, "track_id", "left", maintain_order="left")
        return boxes, _GLANCES.to_frame(), viewers
    looks = [_GLANCES.to_frame()]
    for (viewer,), own in gaze.group_by("viewer", maintain_order=True):
        found = glances(own, boxes, camera.pixels(tolerance_deg, own["width"][0]))
        looks.append(found.with_columns(viewer=pl.lit(viewer)).cast(_GLANCES))
    found = pl.concat(looks)
    measured = boxes.select("frame", "track_id", middle_s=col("time_s") + col("lasts_s") / 2).join(
        gaze.select("frame", "viewer").unique(), "frame"
    )
    during = measured.sort("middle_s").join_asof(
        found.sort("start_s"),
        left_on="middle_s",
        right_on="start_s",
        by=["track_id", "viewer"],
        check_sortedness=False,
    )
    fixated = during.group_by("frame", "track_id").agg(
        fixated=(col("middle_s") <= col("end_s")).any(),
        measured_share=(col("middle_s") <= col("end_s")).fill_null(False).mean(),
    )
    key = ["track_id", "viewer"]
    everyone = pl.concat(
        rows[key].unique().with_columns(looked=rows is found) for rows in (measured, found)
    )
    viewers = everyone.group_by("track_id", "viewer").agg(col("looked").any())
    return boxes.join(fixated, ["frame", "track_id"], "left", maintain_order="left"), found, viewers
