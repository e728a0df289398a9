"""The folders that eye-tracking glasses record: their scene videos, gaze and cameras."""

import math
import posixpath
import re
from collections.abc import Iterator, Sequence

import msgpack

from gazeline.gaze.source import Source
from gazeline.road.camera import Camera
from gazeline.road.video import VIDEO_SUFFIXES

_GAZE_BY_VIDEO: dict[str, tuple[str, ...]] = {
    r"scenevideo\.mp4": ("gazedata.gz", "gazedata"),
    r"fullstream\.mp4": ("livedata.json.gz", "livedata.json"),
    r"(Neon Scene Camera|PI world) v1 ps\d+\.mp4": ("gaze ps1.raw", "gaze_200hz.raw"),
    r"world(_\d+)?\.mp4": ("gaze_positions.csv", "gaze.pldata"),
}
_PLAYERS_EXPORT = re.compile(r"(.*)/exports/\d+/gaze_positions\.csv")
CLOUD_CLOCKS = ("world_timestamps.csv", "scene_timestamps.csv")

_TOBII = {"tobii_glasses3": Camera(95), "tobii_glasses2": Camera(82)}
_PUPIL = {(1600, 1200): Camera(103, True), (1088, 1080): Camera(82, True)}  # Neon, and Invisible


def videos_with_gaze(paths: Sequence[str]) -> Iterator[tuple[str, str | None]]:
    """Each video among a folder's files, and any gaze that was recorded with it.

    A recording's other videos show the eyes, or are exports of the scene, and are left out.
    """
    present = set(paths)
    exports = {found[1]: found[0] for found in map(_PLAYERS_EXPORT.fullmatch, paths) if found}

    def gaze_of(video: str) -> str | None:
        folder, name = posixpath.split(video)
        names = next((own for key, own in _GAZE_BY_VIDEO.items() if re.fullmatch(key, name)), ())
        if names[-1:] == ("gaze.pldata",) and folder in exports:
            return exports[folder]  # The latest export has the latest calibration.
        if not names and any(f"{folder}/{clock}" in present for clock in CLOUD_CLOCKS):
            names = ("gaze.csv", "gaze_positions.csv") * (not re.match(r"(?i)eye|.*sensor", name))
        return next((path for own in names if (path := f"{folder}/{own}") in present), None)

    videos = {path: gaze_of(path) for path in paths if path.lower().endswith(VIDEO_SUFFIXES)}
    recordings = {posixpath.dirname(path) for path, gaze in videos.items() if gaze}
    for path, gaze in videos.items():
        folder = posixpath.dirname(path)
        is_export = folder.rpartition("/exports/")[0] in recordings
        if not is_export and (gaze or folder not in recordings):
            yield path, gaze


def camera_of(gaze_format: str, video: Source, size: tuple[int, int]) -> Camera | None:
    """That of the glasses whose gaze this is."""
    if not gaze_format.startswith("pupil"):
        return _TOBII.get(gaze_format)
    if calibration := video.beside("world.intrinsics"):
        try:
            focal_px = msgpack.unpackb(calibration.head)[str(size)]["camera_matrix"][0][0]
            return Camera(math.degrees(size[0] / focal_px), True)
        except ValueError, LookupError, TypeError, ZeroDivisionError:
            return _PUPIL.get(size)
    return _PUPIL.get(size)
