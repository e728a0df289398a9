"""From a drive's boxes to its boards."""

from typing import Any

import numpy as np
import polars as pl
from polars import col

from gazeline.pipelines.drives.drive import Drive
from gazeline.regions.boxes import boxes_of, corners
from gazeline.road.glances import LONG_DWELL_S, glances, outside_px
from gazeline.road.tracking import link

CUT_BELOW = 0.4  # the correlation of two frames' thumbnails
SURE_FOR_S = 0.1  # A board that the detector is sure of for less is a flicker.
AHEAD_WITHIN = 0.05  # of the width, from the centre
GLANCES = pl.Schema(
    {"track_id": pl.Int64, "start_s": pl.Float64, "end_s": pl.Float64, "viewer": pl.String}
)


def tracked(
    drive: Drive, frames: pl.DataFrame, boxes: pl.DataFrame, are_given: bool
) -> pl.DataFrame:
    """One model's boxes that belong to a board, with `track_id` and their frame's columns."""
    own = frames.with_columns(shot=_shots(frames) if drive.is_timed else pl.int_range(pl.len()))
    boxes = boxes.join(
        own.rename({"width": "frame_width", "height": "frame_height"}),
        "frame",
        maintain_order="left",
    )
    if not drive.is_timed:
        return boxes.with_columns(track_id=pl.int_range(1, pl.len() + 1))
    interval_s: Any = drive.frames["lasts_s"].median()
    numbers = link(
        boxes["time_s"].to_numpy(), boxes["shot"].to_numpy(), boxes_of(boxes), interval_s
    )
    sure_s = (col("lasts_s") * col("is_sure")).sum().over("track_id")
    enough_s = min(SURE_FOR_S, float(drive.frames["lasts_s"].sum())) - 1e-6
    kept = boxes.with_columns(track_id=numbers).filter(
        ((sure_s >= enough_s) & col("is_sure").any().over("track_id")) | are_given
    )
    return kept.with_columns(col("track_id").rank("dense").cast(pl.Int64))


def _shots(frames: pl.DataFrame) -> pl.Series:
    """Frames between two cuts have one number."""
    if len(frames) < 2:
        return pl.Series([0] * len(frames), dtype=pl.Int64)
    pixels = (
        np.frombuffer(b"".join(frames["thumbnail"]), np.uint8)
        .reshape(len(frames), -1)
        .astype(np.float32)
    )
    pixels -= pixels.mean(axis=1, keepdims=True)
    power = (pixels**2).mean(axis=1)
    alike = (pixels[1:] * pixels[:-1]).mean(axis=1) / np.sqrt(power[1:] * power[:-1] + 1e-6)
    # A bare scene has nothing to correlate but the boards themselves.
    is_cut = (alike < CUT_BELOW) & (abs(np.diff(pixels, axis=0)).mean(axis=1) > 20)
    return pl.Series(np.r_[0, np.cumsum(is_cut)])


def with_gaze(
    drive: Drive, boxes: pl.DataFrame, tolerance_deg: float
) -> tuple[pl.DataFrame, pl.DataFrame, pl.DataFrame]:
    """The boxes with `fixated`; the glances; and `looked` for each track and measured viewer."""
    gaze = drive.gaze
    if not drive.is_timed:
        pairs = boxes.join(gaze.select("frame", "viewer", gaze_x="x", gaze_y="y"), "frame")
        distance = outside_px(pairs["gaze_x", "gaze_y"].to_numpy(), corners(boxes_of(pairs)))
        hits = pairs.with_columns(
            looked=distance
            <= drive.camera.pixels(tolerance_deg, 1) * pairs["frame_width"].to_numpy()
        )
        viewers = hits.group_by("track_id", "viewer").agg(col("looked").any())
        fixated = viewers.group_by("track_id").agg(fixated=col("looked").any())
        return (
            boxes.join(fixated, "track_id", "left", maintain_order="left"),
            GLANCES.to_frame(),
            viewers,
        )
    looks = [GLANCES.to_frame()]
    for (viewer,), own in gaze.group_by("viewer", maintain_order=True):
        found = glances(own, boxes, drive.camera.pixels(tolerance_deg, own["width"][0]))
        looks.append(found.with_columns(viewer=pl.lit(viewer)).cast(GLANCES))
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
        fixated=(col("middle_s") <= col("end_s")).any()
    )
    everyone = pl.concat(
        [
            it.select("track_id", "viewer").unique().with_columns(looked=it is found)
            for it in (measured, found)
        ]
    )
    viewers = everyone.group_by("track_id", "viewer").agg(col("looked").any())
    return boxes.join(fixated, ["frame", "track_id"], "left", maintain_order="left"), found, viewers


def summary(boxes: pl.DataFrame, found: pl.DataFrame, viewers: pl.DataFrame) -> pl.DataFrame:
    """A row of `billboard_tracks` for each track, without its pictures."""
    left, top, right, bottom = col("x"), col("y"), col("x") + col("width"), col("y") + col("height")
    whole = (
        (left > 1)
        & (top > 1)
        & (right < col("frame_width") - 1)
        & (bottom < col("frame_height") - 1)
    )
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
        best_frame=col("frame").get((area * col("confidence") * (0.1 + whole)).arg_max()),
    )
    lasts_s = col("end_s") - col("start_s")
    dwells = found.group_by("track_id").agg(
        glances=pl.len(), total_dwell_s=lasts_s.sum(), longest_dwell_s=lasts_s.max()
    )
    people = viewers.group_by("track_id").agg(viewers=pl.len(), viewers_looked=col("looked").sum())
    is_measured = col("viewers").is_not_null() & col("start_s").is_not_null()
    return (
        tracks.join(dwells, "track_id", "left", maintain_order="left")
        .join(people, "track_id", "left", maintain_order="left")
        .with_columns(
            pl.when(is_measured).then(
                col("glances", "total_dwell_s", "longest_dwell_s").fill_null(0)
            )
        )
        .with_columns(
            time_in_view_s=lasts_s,
            attention_s=(col("attention_rate") * lasts_s).fill_nan(None),
            significant=col("mean_saliency") > col("threshold"),
            long_dwell=col("longest_dwell_s") > LONG_DWELL_S + 1e-6,
        )
    )
