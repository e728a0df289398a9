"""The first round's items: the drives."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator

from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request, in_batches
from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.locations import absolute
from gazeline.pipelines.drives.boards import read_board_names
from gazeline.pipelines.drives.glasses import videos_with_gaze
from gazeline.pipelines.drives.items import DriveItem
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.thresholds import thresholds
from gazeline.road import SHIPPED
from gazeline.road.detector import load_detector
from gazeline.road.labels import read_labels
from gazeline.saliency.models import check_model


def plan_drives(request: Request[DrivesSettings]) -> Plan:
    settings, files = request.settings, request.run.store.files
    if not request.sources:
        raise InputError("Name the videos, recordings or folders of frames.")
    # A wrong option should be named now, and not after all the frames have been decoded.
    for model in settings.models:
        check_model(model, files)
    thresholds(request.run.store, settings)
    if settings.detector != SHIPPED:
        load_detector(settings.detector, files)
    if settings.boxes:
        read_labels(files, settings.boxes)
    if settings.gaze and not files.exists(settings.gaze):
        raise InputError(f"{settings.gaze} does not exist.")
    found = (drive for given in request.sources for drive in _drives(files, given))
    drives = to_frame(DriveItem, found).drop("number")
    drives = drives.unique("location", keep="first", maintain_order=True)
    read_board_names(files, settings.boards, drives["drive"].to_list())
    items = drives.with_row_index("number").with_columns(is_alone=len(drives) == 1)
    return Plan(in_batches(items, 1), reads_run=settings.calibration_run)


def pictures_in(files: Files, location: str) -> list[str]:
    """In the order of their numbers, so that frame 10 follows frame 9."""
    paths = files.below(location) if files.is_folder(location) else [location]
    return sorted(
        (path for path in paths if path.lower().endswith(IMAGE_SUFFIXES)),
        key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), path),
    )


def _drives(files: Files, given: str) -> Iterator[DriveItem]:
    """A folder gives its recordings and videos or, if it has none, its pictures."""
    location = absolute(given)
    if not files.is_folder(location):
        is_video, folder = (
            not location.lower().endswith(IMAGE_SUFFIXES),
            posixpath.dirname(location),
        )
        names = files.names_in(folder) if is_video and files.exists(location) else []
        gaze = dict(videos_with_gaze([f"{folder}/{name}" for name in names])).get(location)
        yield DriveItem(given, location, is_video, gaze)
        return
    videos = dict(videos_with_gaze(files.below(location)))
    parts = Counter(videos.values())
    for path, gaze in videos.items():
        shown = posixpath.dirname(path) if gaze and parts[gaze] == 1 else path
        yield DriveItem(given.rstrip("/") + shown.removeprefix(location), path, True, gaze)
    if not videos:
        if not pictures_in(files, location):
            raise InputError(f"The folder {given} holds no videos and no pictures.")
        yield DriveItem(given.rstrip("/"), location)
