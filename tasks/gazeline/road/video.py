"""Video files through PyAV: true timestamps, upright frames, and whatever is left of a cut file."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import IO, Any

import av
import numpy as np
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import MAX_IMAGE_PIXELS, Rgb

_MPEG_SUFFIXES = (".mp4", ".m4v", ".mpg", ".mpeg", ".ts", ".mts", ".m2ts")
VIDEO_SUFFIXES = (*_MPEG_SUFFIXES, ".mov", ".mkv", ".webm", ".avi", ".wmv")
# Not playlists, which would have FFmpeg open other files and addresses.
_OPTIONS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf"}
MAX_FRAMES = 10_000_000
MISSING_FROM_S = 0.5
BLOCK_BYTES = 2**20  # From S3, a few seconds of a video cost little more than their own bytes.


@dataclass(frozen=True)
class Timeline:
    stamps: NDArray[np.int64]
    """Each frame's timestamp in the file, in order."""
    keys: NDArray[np.int64]
    """The timestamps of the frames that decoding can start from."""
    tick_s: Fraction
    size: tuple[int, int]
    """Upright, and with square pixels."""
    damage: str | None

    @property
    def times_s(self) -> NDArray[np.float64]:
        return np.asarray(
            (self.stamps - self.stamps[0]) * self.tick_s.numerator / self.tick_s.denominator
        )


def read_timeline(files: Files, location: str) -> Timeline:
    """It reads the whole file, but decodes only the first frame."""
    stamps, keys, damage, first = [], [], None, None
    with _opened(files, location) as stream:
        try:
            for packet in stream.container.demux(stream):
                stamp = packet.dts if packet.pts is None else packet.pts
                if packet.is_corrupt:
                    damage = "Part of its data is missing or damaged."
                elif stamp is not None and packet.size:
                    stamps += [] if packet.is_discard else [stamp]
                    keys += [stamp] * packet.is_keyframe
                if first is None:
                    first = next(iter(_decoded(packet)), None)
                if len(stamps) > MAX_FRAMES:
                    raise InputError(f"{location} has more than {MAX_FRAMES:,} frames. Split it.")
        except av.FFmpegError as error:
            damage = f"It cannot be read to its end: {error.strerror}."
        if first is None or not stamps:
            raise InputError(f"{location} has no frame that can be decoded.")
        ordered = np.unique(stamps)
        found_s = float((ordered[-1] - ordered[0]) * stream.time_base)
        stated_s = _stated_s(stream)
        if stated_s - found_s > MISSING_FROM_S + float(
            np.diff(ordered).max(initial=0) * stream.time_base
        ):
            damage = (
                f"It is cut off: it ends at {found_s:.1f} s of the {stated_s:.1f} s that it states."
            )
        is_sideways = round(first.rotation / 90) % 2
        width = round(first.width * min(max(stream.sample_aspect_ratio or 1, 1 / 4), 4)) or 1
        size = (first.height, width) if is_sideways else (width, first.height)
        return Timeline(ordered, np.unique(keys or ordered[:1]), stream.time_base, size, damage)


def read_frames(
    files: Files,
    location: str,
    timeline: Timeline,
    numbers: NDArray[np.int64],
    size: tuple[int, int],
) -> Iterator[tuple[int, Rgb]]:
    """The frames with these rising numbers, upright and at that size. A damaged one is left out."""
    wanted = dict(zip(timeline.stamps[numbers].tolist(), numbers.tolist(), strict=True))
    first, last = min(wanted), max(wanted)
    key = timeline.keys.searchsorted(first, "right") - 1
    # Some formats seek to a little after the place asked for. Then try from further back.
    for start in (key, key - 2, -1):
        with _opened(files, location, BLOCK_BYTES) as stream:
            if start > 0:
                stream.container.seek(int(timeline.keys[start]), stream=stream)
            frames = _all_frames(stream)
            for count, frame in enumerate(frames):
                stamp = frame.dts if frame.pts is None else frame.pts
                if count == 0 and start > 0 and stamp > first:
                    break
                if stamp in wanted and not frame.is_corrupt:
                    turns = round(frame.rotation / 90) % 4
                    width, height = size[::-1] if turns % 2 else size
                    pixels = frame.to_ndarray(
                        width=width, height=height, format="rgb24", interpolation="AREA"
                    )
                    yield wanted.pop(stamp), np.ascontiguousarray(np.rot90(pixels, turns))
                if stamp >= last:
                    return
            else:
                if start <= 0 or first not in wanted:
                    return


class Clip:
    """An H.264 file whose frames keep their times."""

    def __init__(self, file: IO[bytes], size: tuple[int, int]) -> None:
        self._container = av.open(file, "w", format="mp4")
        self._stream = self._container.add_stream(
            "libx264", options={"preset": "veryfast", "threads": "1"}
        )
        self._stream.cctx.width, self._stream.cctx.height = (side + side % 2 for side in size)
        self._stream.time_base = self._stream.cctx.time_base = Fraction(1, 90_000)

    def add(self, image: Rgb, time_s: float) -> None:
        frame = av.VideoFrame.from_ndarray(image, format="rgb24")
        frame.pts, frame.time_base = round(time_s * 90_000), Fraction(1, 90_000)
        self._container.mux(self._stream.encode(frame))

    def close(self) -> None:
        self._container.mux(self._stream.encode())
        self._container.close()


@contextmanager
def _opened(files: Files, location: str, block_bytes: int | None = None) -> Iterator[Any]:
    with files.open(location, block_bytes) as file:
        if not file.read(1):
            raise InputError(f"{location} is empty.")
        file.seek(0)
        try:
            container = av.open(file, "r", container_options=_OPTIONS)
        except av.FFmpegError as error:
            advice = "An MP4 that was cut off before its index was written cannot be read at all."
            raise InputError(
                f"{location} is not a readable video ({error.strerror}). {advice}"
            ) from None
        with container:
            stream: Any = next(iter(container.streams.video), None)
            if (
                stream is None
                or stream.cctx is None
                or stream.cctx.width * stream.cctx.height > MAX_IMAGE_PIXELS
            ):
                raise InputError(f"{location} has no video that can be decoded.")
            stream.cctx.thread_count = 1  # Dask already has a process for each core.
            yield stream


def _all_frames(stream: Any) -> Iterator[Any]:
    try:
        for packet in stream.container.demux(stream):
            yield from _decoded(packet)
    except av.FFmpegError:
        yield from stream.decode()


def _decoded(packet: Any) -> list[Any]:
    try:
        return list(packet.decode())
    except av.FFmpegError:
        return []


def _stated_s(stream: Any) -> float:
    """The container's duration may be that of a longer sound track."""
    if tag := stream.metadata.get("DURATION"):
        end_s = sum(float(part) * 60**power for power, part in enumerate(reversed(tag.split(":"))))
        return float(end_s - (stream.start_time or 0) * stream.time_base)
    if stream.container.format.name == "avi":
        return float(stream.frames * stream.time_base)
    return float((stream.duration or 0) * stream.time_base)
