"""Each board's best frame and crop, and the annotated clip."""

import itertools
import os
from collections.abc import Iterator

import numpy as np
import polars as pl
from polars import col

from gazeline.drawing.marks import encode_jpeg
from gazeline.drawing.road import annotated, crop
from gazeline.inputs.images import Rgb
from gazeline.pipelines.drives.drive import Drive, Frame
from gazeline.regions.boxes import boxes_of
from gazeline.road.video import Clip
from gazeline.store.content import ContentFiles, seal
from gazeline.store.ownership import refuse_foreign_files
from gazeline.store.run import Run


def board_pictures(
    run: Run, files: ContentFiles, drive: Drive, boxes: pl.DataFrame, tracks: pl.DataFrame
) -> pl.DataFrame:
    rows = []
    for frame in _read_scattered(run, drive, tracks["best_frame"].unique().sort().to_numpy()):
        whole = files.add(encode_jpeg(_annotated(drive, boxes, frame)), ".jpg")
        best_here = tracks.filter(best_frame=frame.number)["track_id"].to_list()
        own = _in_frame(boxes, frame).filter(col("track_id").is_in(best_here))
        for track_id, box in zip(own["track_id"], boxes_of(own), strict=True):
            rows.append((track_id, files.add(encode_jpeg(crop(frame.image, box)), ".jpg"), whole))
    return pl.DataFrame(
        rows, {"track_id": pl.Int64, "crop_path": pl.String, "frame_path": pl.String}, orient="row"
    )


def write_clip(run: Run, drive: Drive, boxes: pl.DataFrame, name: str) -> None:
    times_s = dict(drive.frames["frame", "time_s"].iter_rows())
    refuse_foreign_files(run, ())
    with run.store.create(name) as file:
        clip = None
        for frame in drive.read(run.store.files, drive.frames["frame"].to_numpy(), []):
            image = _annotated(drive, boxes, frame)
            clip = clip or Clip(file, (image.shape[1], len(image)))
            clip.add(image, times_s[frame.number])
        if clip:
            clip.close()
        file.seek(0, os.SEEK_END)
        file.write(seal(name))


def _read_scattered(run: Run, drive: Drive, numbers: np.ndarray) -> Iterator[Frame]:
    """Frames that follow one key frame are decoded in one go."""
    line = drive.timeline
    keys = line.keys.searchsorted(line.stamps[numbers], "right") if line else np.zeros(len(numbers))
    for _, group in itertools.groupby(zip(keys, numbers, strict=True), key=lambda pair: pair[0]):
        yield from drive.read(
            run.store.files, np.array([pair[1] for pair in group]), [], small=False
        )


def _annotated(drive: Drive, boxes: pl.DataFrame, frame: Frame) -> Rgb:
    gaze = _in_frame(drive.gaze, frame)
    if drive.is_timed:
        gaze = gaze.group_by("viewer", maintain_order=True).agg(col("x", "y").mean())
    return annotated(frame.image, frame.size[0], _in_frame(boxes, frame), gaze["x", "y"].to_numpy())


def _in_frame(rows: pl.DataFrame, frame: Frame) -> pl.DataFrame:
    start, end = rows["frame"].search_sorted(np.array([frame.number, frame.number + 1]))
    return rows[start:end]
