"""The first round: list a drive's frames, and bring its gaze onto their clock and pixels."""

import functools
import posixpath

import numpy as np
import polars as pl
from polars import col

from gazeline.engine.processor import Processor, StageTimer
from gazeline.engine.round import Round, failure_row
from gazeline.errors import InputError, ItemError
from gazeline.gaze.api import Gaze, load_gaze
from gazeline.gaze.source import Source
from gazeline.inputs.images import image_size
from gazeline.pipelines.drives.clocks import Clock, clock_of
from gazeline.pipelines.drives.drive import Drive
from gazeline.pipelines.drives.drive_gaze import NO_GAZE, gaze_on
from gazeline.pipelines.drives.glasses import camera_of
from gazeline.pipelines.drives.items import DriveItem, SegmentItem, TrackingItem
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.sources import pictures_in, plan_drives
from gazeline.pipelines.gaze.tables import FIXATIONS
from gazeline.road.camera import Camera
from gazeline.road.video import read_timeline
from gazeline.store.content import digest
from gazeline.store.parts import Rows
from gazeline.store.run import Run

SEGMENTS = "_segments"
"""For the next round: its items."""
SEGMENT_S = 5  # Recurrent state starts again on this grid, however many workers there are.
STILLS_AT_ONCE = 8
USUAL_FIELD_OF_VIEW_DEG = 90
SAME_CLOCK = "The gaze's time 0 is taken to be the first frame. If it is not, give --gaze-offset."
UNKNOWN_CAMERA = "The camera is not known, and is taken to see 90°. Give --field-of-view."


def failure_rows(
    item: DriveItem | SegmentItem | TrackingItem, stage: str, failure: ItemError
) -> Rows:
    first = item.first if isinstance(item, SegmentItem) else None
    return failure_row(digest(item.drive, stage, str(first))[:16], item.drive, stage, failure)


class Prober(Processor[DriveItem]):
    def __init__(self, run: Run, settings: DrivesSettings) -> None:
        self._run, self._settings, self._files = run, settings, run.store.files
        self._gaze = functools.lru_cache(1)(self._load_gaze)

    def process(self, item: DriveItem, timer: StageTimer) -> Rows:
        settings, notes = self._settings, []
        with timer.stage("open"):
            timeline = read_timeline(self._files, item.location) if item.is_video else None
            frames = self._thinned(
                pl.DataFrame({"time_s": timeline.times_s}) if timeline else self._pictures(item)
            )
        rows, gaze, camera = {}, NO_GAZE, None
        location = (item.is_alone and settings.gaze) or item.own_gaze or settings.gaze
        if location:
            with timer.stage("gaze"):
                size_of = (lambda path: timeline.size) if timeline else self._size_of
                export, is_own = self._gaze(location), bool(item.own_gaze) or item.is_alone
                video, notes = Source(self._files, item.location), list(export.notes)
                clock = Clock.shifted(settings.gaze_offset_s or 0)
                if settings.gaze_offset_s is None and not frames["time_s"].has_nulls():
                    tied = clock_of(export, Source(self._files, location), video, timeline)
                    clock, notes = tied or clock, notes + [SAME_CLOCK] * (tied is None)
                gaze, rows[FIXATIONS.name] = gaze_on(
                    item.drive, frames, size_of, export, is_own, clock
                )
                camera = timeline and camera_of(export.format, video, timeline.size)
                if item.own_gaze and not (camera or settings.field_of_view_deg):
                    notes.append(UNKNOWN_CAMERA)
        camera = camera or Camera(USUAL_FIELD_OF_VIEW_DEG)
        camera = Camera(settings.field_of_view_deg or camera.field_of_view_deg, camera.is_fisheye)
        Drive(item.drive, item.location, camera, frames, timeline, gaze, notes).stage(
            self._run, item.number
        )
        segment = pl.coalesce(col("time_s") // SEGMENT_S, col("first") // STILLS_AT_ONCE)
        segments = frames.with_row_index("first").group_by(
            segment.alias("segment"), maintain_order=True
        )
        labels = {"number": pl.lit(item.number, pl.UInt32), "drive": pl.lit(item.drive)}
        spans = segments.agg(col("first").min(), length=pl.len())
        return rows | {SEGMENTS: spans.select("first", "length", **labels)}

    def _pictures(self, item: DriveItem) -> pl.DataFrame:
        paths, fps = pictures_in(self._files, item.location), self._settings.fps
        if paths == [item.location] and not self._files.exists(paths[0]):
            raise InputError(f"{paths[0]} does not exist.")
        names = [
            path.removeprefix(item.location).lstrip("/") or posixpath.basename(path)
            for path in paths
        ]
        times = pl.Series(
            np.arange(len(paths)) / fps if fps else [None] * len(paths), dtype=pl.Float64
        )
        return pl.DataFrame({"time_s": times, "file": names, "path": paths})

    def _thinned(self, frames: pl.DataFrame) -> pl.DataFrame:
        """With `max_fps`, the first frame in each tick of that clock. Each lasts until the next."""
        frames = frames.with_row_index("frame").cast({"frame": pl.Int64})
        if self._settings.max_fps and not frames["time_s"].has_nulls():
            frames = frames.filter(
                (col("time_s") * self._settings.max_fps + 1e-6).floor().is_first_distinct()
            )
        steps = -col("time_s").diff(-1)
        usual = pl.when(col("time_s").is_not_null()).then(steps.median().fill_null(0))
        absent = {name: pl.lit(None, pl.String) for name in ("file", "path") if name not in frames}
        return frames.with_columns(lasts_s=steps.fill_null(usual), **absent)

    def _size_of(self, path: str) -> tuple[int, int]:
        try:
            return image_size(self._files.read(path), path)
        except InputError:
            return 1, 1  # The picture is named as unreadable when its turn comes.

    def _load_gaze(self, location: str) -> Gaze:
        return load_gaze(self._files, location, self._settings)


ROUND = Round(("drive to open", "drives to open"), DriveItem, plan_drives, Prober, failure_rows)
