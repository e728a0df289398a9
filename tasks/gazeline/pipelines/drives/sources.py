"""The first round's items: the drives."""

import posixpath
import re
from collections.abc import Iterator

from gazeline.engine.items import to_frame
from gazeline.engine.round import Plan, Request, in_batches
from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.locations import absolute
from gazeline.pipelines.drives.boards import read_board_names
from gazeline.pipelines.drives.items import DriveItem
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.thresholds import thresholds
from gazeline.road import SHIPPED
from gazeline.road.detector import load_detector
from gazeline.road.labels import read_labels
from gazeline.road.video import VIDEO_SUFFIXES
from gazeline.saliency.models import check_model

GLASSES_GAZE, GLASSES_VIDEO = "gazedata.gz", "scenevideo.mp4"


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
        is_video = not location.lower().endswith(IMAGE_SUFFIXES)
        yield (_video(files, given, location) if is_video else DriveItem(given, location))
        return
    videos = [path for path in files.below(location) if path.lower().endswith(VIDEO_SUFFIXES)]
    recordings = {posixpath.dirname(path) for path in videos if path.endswith(f"/{GLASSES_VIDEO}")}
    for path in videos:
        folder = posixpath.dirname(path)
        if folder not in recordings or path.endswith(
            f"/{GLASSES_VIDEO}"
        ):  # The others show the eyes.
            shown = folder if folder in recordings else path
            yield _video(files, given.rstrip("/") + shown.removeprefix(location), path)
    if not videos:
        if not pictures_in(files, location):
            raise InputError(f"The folder {given} holds no videos and no pictures.")
        yield DriveItem(given.rstrip("/"), location)


def _video(files: Files, name: str, location: str) -> DriveItem:
    gaze = f"{posixpath.dirname(location)}/{GLASSES_GAZE}"
    is_recording = location.endswith(f"/{GLASSES_VIDEO}") and files.exists(gaze)
    return DriveItem(name, location, True, gaze if is_recording else None)
