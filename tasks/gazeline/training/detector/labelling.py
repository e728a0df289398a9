"""Folders without labels, as the teacher labels them or as a person has since corrected that."""

import csv
import functools
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import decode_image
from gazeline.regions.boxes import BOX
from gazeline.regions.files import stimulus_key
from gazeline.road import SHIPPED
from gazeline.road.detector import load_detector
from gazeline.road.labels import Labels, read_labels
from gazeline.training.detector.scenes import Pictures
from gazeline.training.pictures import picture_paths
from gazeline.training.progress import Progress


def label_folders(
    unlabelled: Sequence[str],
    backgrounds: Sequence[str],
    kept_in: str | None,
    files: Files,
    progress: Progress,
) -> dict[str, Pictures]:
    """A folder whose labels are in `kept_in` is not labelled again."""
    from gazeline.training.detector.teacher import Teacher

    teacher = functools.cache(lambda: Teacher(load_detector(SHIPPED, files)))
    paths = {folder: picture_paths(files, folder) for folder in (*unlabelled, *backgrounds)}
    if kept_in:
        _check_names(paths)
        Path(kept_in).mkdir(parents=True, exist_ok=True)
    sets: dict[str, Pictures] = {}
    for folder, own in paths.items():
        file = Path(kept_in, f"{PurePosixPath(folder).name}.csv").resolve() if kept_in else None
        if file and file.exists():
            labels = read_labels(files, str(file))
            sets[folder] = [(path, labels.get(stimulus_key(path), Labels())) for path in own]
            continue
        on_picture, found = progress(f"Labelling {folder}", len(own)), []
        for path in own:
            image = decode_image(files.read(path), path)
            found.append((path, teacher().label(image, folder in backgrounds)))
            on_picture()
        sets[folder] = found
        if file:
            write_labels(file, found)
    return sets


def write_labels(file: Path, pictures: Pictures) -> None:
    rows = [
        # The full stop keeps a spreadsheet from reading a name as a formula.
        (f"./{PurePosixPath(path).name}", *row, int(doubtful))
        for path, labels in pictures
        for row, doubtful in (
            *zip(labels.rows, labels.doubtful, strict=True),
            *((row, False) for row in labels.look_alikes),
        )
    ]
    if rows:
        with file.open("x", encoding="utf-8", newline="") as opened:
            csv.writer(opened).writerows([("stimulus", *BOX, "confidence", "difficult"), *rows])


def _check_names(paths: dict[str, list[str]]) -> None:
    if len({PurePosixPath(folder).name for folder in paths}) < len(paths):
        raise InputError("With --labels, each folder needs a name of its own.")
    for folder, own in paths.items():
        if len(set(map(stimulus_key, own))) < len(own):
            raise InputError(f"With --labels, each picture in {folder} needs a name of its own.")
