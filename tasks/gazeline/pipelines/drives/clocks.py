"""Put gaze on the clock of its video, from the timestamps that glasses keep for the frames."""

import io
import re
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.gaze.api import Gaze
from gazeline.gaze.source import Source
from gazeline.inputs.sheets import read_rows
from gazeline.pipelines.drives.glasses import CLOUD_CLOCKS
from gazeline.road.video import Timeline

SPARE_FRAMES = 2  # A camera that is stopped may stamp a frame that it never writes.
_ADVICE = "Give --gaze-offset: the seconds to add to the gaze's times to get the video's."


@dataclass(frozen=True)
class Clock:
    """Moments on both clocks. Between them time is stretched, and beyond them only shifted."""

    gaze_s: NDArray[np.float64]
    video_s: NDArray[np.float64]
    is_recorded: bool = True

    @classmethod
    def shifted(cls, offset_s: float) -> Clock:
        return cls(np.zeros(1), np.array([offset_s], float), False)

    def to_video_s(self, gaze_ms: pl.Series) -> pl.Series:
        gaze_s = gaze_ms.cast(pl.Float64).to_numpy() / 1000
        shift_s = np.interp(gaze_s, self.gaze_s, self.video_s - self.gaze_s)
        return pl.Series(gaze_s + shift_s, nan_to_null=True)


def clock_of(gaze: Gaze, export: Source, video: Source, timeline: Timeline | None) -> Clock | None:
    """None for an export that is taken to count from the first frame."""
    if gaze.format == "tobii_glasses3":
        return Clock.shifted(0)
    if gaze.format == "tobii_glasses2":
        return _glasses_2(export)
    if gaze.format.startswith("pupil") and timeline and (stamps := _stamps_file(export, video)):
        return _by_frames(stamps, gaze.clock_origin_ns, timeline)
    if gaze.format.startswith("pupil"):
        raise InputError(
            f"The gaze cannot be tied to {video.name}: the frames' timestamps, such as "
            f"world_timestamps.csv, are beside neither. Put them there. Or else: {_ADVICE}"
        )
    if gaze.clock_origin_ns:
        raise InputError(
            f"The gaze has the time of day, and it is not known when {video.name} began. "
            "Give --gaze-offset: how many seconds into the video the gaze starts."
        )
    return None


def _stamps_file(export: Source, video: Source) -> Source | None:
    own = (f"{video.stem}{end}" for end in (".time", "_timestamps.npy"))
    shared = (*CLOUD_CLOCKS, "world_timestamps.npy")
    places = [*((video, name) for name in (*own, *shared)), *((export, name) for name in shared)]
    return next(filter(None, (source.beside(name) for source, name in places)), None)


def _by_frames(stamps: Source, origin_ns: int, timeline: Timeline) -> Clock:
    try:
        gaze_s = _frame_times_s(stamps, origin_ns)
    except (ValueError, EOFError) as error:
        raise InputError(f"{stamps.location} cannot be read: {error}") from None
    video_s = timeline.times_s
    spare, count = len(gaze_s) - len(video_s), min(len(gaze_s), len(video_s))
    if not count or (abs(spare) > SPARE_FRAMES and not (spare > 0 and timeline.damage)):
        raise InputError(
            f"{stamps.name} has {len(gaze_s):,} timestamps, but the video {len(video_s):,} frames, "
            f"so the gaze cannot be tied to it. Was the video cut or converted? {_ADVICE}"
        )
    if not (np.diff(gaze_s) >= 0).all() or (count > 1 and gaze_s[-1] == gaze_s[0]):
        raise InputError(f"The timestamps in {stamps.name} do not rise. Export them anew.")
    return Clock(gaze_s[:count], video_s[:count])


def _frame_times_s(stamps: Source, origin_ns: int) -> NDArray[np.float64]:
    files, location = stamps.files, stamps.location
    if location.endswith(".time"):
        return np.asarray((np.frombuffer(files.read(location), "<i8") - origin_ns) / 1e9)
    if location.endswith(".npy"):
        return (
            np.asarray(np.load(io.BytesIO(files.read(location))), float).ravel() - origin_ns / 1e9
        )
    columns = {"ns": ("timestamp [ns]",), "s": ("# timestamps [seconds]",)}
    is_in_ns = b"[ns]" in stamps.head
    rows = read_rows(files, location, columns, ["ns" if is_in_ns else "s"])
    if is_in_ns:
        return np.array([(int(row.cells.get("ns", "")) - origin_ns) / 1e9 for row in rows])
    return np.array([row.number("s") - origin_ns / 1e9 for row in rows])


def _glasses_2(export: Source) -> Clock:
    """Now and then a line gives the video's time beside its own, both in microseconds."""
    lines = (
        line for block in export.blocks() for line in re.findall(rb'\{[^{\n]*"vts".*?\}', block)
    )
    facts = (dict(re.findall(rb'"(\w+)": *(\d+)', line)) for line in lines)
    pairs = [
        (int(own[b"ts"]), int(own[b"vts"]))
        for own in facts
        if own.get(b"s") == b"0" and {b"ts", b"vts"} <= own.keys()
    ]
    if not pairs:
        raise InputError(f"{export.name} never gives the video's time. {_ADVICE}")
    return Clock(*np.array(sorted(pairs)).T / 1e6)
