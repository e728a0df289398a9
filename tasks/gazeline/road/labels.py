"""Boxes that people drew or another detector found: YOLO, COCO, Mapillary Vistas or CSV."""

import json
import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import IMAGE_SUFFIXES
from gazeline.inputs.sheets import read_rows
from gazeline.regions import files as region_files
from gazeline.regions.boxes import Boxes
from gazeline.regions.files import stimulus_key

BILLBOARD = re.compile(r"billboard|hoarding|advert", re.IGNORECASE)
_NOT_LABELS = re.compile(r"/(classes|readme[^/]*|train|val|valid|test|labels)\.txt$", re.IGNORECASE)


@dataclass
class Labels:
    """One picture's boxes: x, y, width, height and confidence."""

    rows: list[tuple[float, ...]] = field(default_factory=list)
    doubtful: list[bool] = field(default_factory=list)
    """Marked `difficult` or `iscrowd`: neither a hit nor a miss."""
    in_fractions: bool = False

    def add(self, box: Any, confidence: float = 1, doubtful: bool = False) -> None:
        row = (*map(float, box), float(confidence))
        if len(row) != 5 or not np.isfinite(row).all():
            raise ValueError(f"{box} is not a box")
        if min(row[2:4]) > 0:
            self.rows.append(row)
            self.doubtful.append(doubtful)

    def in_pixels(self, width: int, height: int) -> Boxes:
        """Shape (n, 5)."""
        scale = (width, height, width, height, 1) if self.in_fractions else 1
        return np.asarray(np.array(self.rows).reshape(-1, 5) * scale)


def read_labels(files: Files, location: str) -> dict[str, Labels]:
    """By `stimulus_key` of the picture. `location` is a file of labels, or a folder of them."""
    paths = files.below(location) if files.is_folder(location) else [location]
    labels: dict[str, Labels] = {}
    names = next(
        (files.read_text(path).splitlines() for path in paths if path.endswith("/classes.txt")), []
    )
    for path in paths:
        try:
            if path.lower().endswith(".txt") and not _NOT_LABELS.search(path):
                found = [(path[:-4], _yolo(files.read_text(path), _wanted(dict(enumerate(names)))))]
            elif path.lower().endswith(".json"):
                found = list(_json(json.loads(files.read_text(path)), path))
            elif path == location:
                found = list(_table(files, path))
            else:
                continue
        except (ValueError, KeyError, TypeError, RecursionError) as error:
            cause = f"it has no {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise (
                error if isinstance(error, InputError) else InputError(f"{path}: {cause}.")
            ) from None
        for name, own in found:
            if labels.setdefault(stimulus_key(name), own) is not own:
                raise InputError(
                    f"{location} has two sets of labels for {posixpath.basename(name)}."
                )
    if not labels:
        raise InputError(f"{location} holds no YOLO, COCO, Mapillary Vistas or CSV labels.")
    return labels


def labelled_pictures(files: Files, location: str) -> list[tuple[str, Labels]]:
    """The pictures under a folder, or beside a file of labels. One without any has no board."""
    labels = read_labels(files, location)
    folder = location if files.is_folder(location) else posixpath.dirname(location)
    if posixpath.basename(folder) == "annotations":
        folder = posixpath.dirname(folder)
    paths = [path for path in files.below(folder) if path.lower().endswith(IMAGE_SUFFIXES)]
    # Beside its `images`, Vistas has masks of the same names, and test images without labels.
    inner = {path: path[len(folder) :] for path in paths}
    images = [path for path in paths if "/images/" in inner[path]]
    paths = [path for path in images if "/testing/" not in inner[path]] or paths
    if not labels.keys() & set(map(stimulus_key, paths)):
        raise InputError(f"No picture in {folder} has the name of any of its labels.")
    return [(path, labels.get(stimulus_key(path), Labels())) for path in paths]


def _wanted(names: dict[int, str]) -> set[int] | None:
    """Of several classes, those named like a billboard. None stands for all."""
    return {number for number, name in names.items() if BILLBOARD.search(name)} or None


def _yolo(text: str, classes: set[int] | None) -> Labels:
    """A line is a class and a box by its centre, perhaps with a confidence; or a polygon."""
    labels = Labels(in_fractions=True)
    for number, line in enumerate(text.splitlines(), start=1):
        if not (values := np.array(line.replace(",", ".").split(), float)).size:
            continue
        if len(values) < 5 or values[1:].max() > 1.5:
            raise ValueError(f"line {number} is not a class and a box in fractions of the picture")
        if classes is None or values[0] in classes:
            if len(values) > 6:
                labels.add(_around(values[1 : (len(values) - 1) // 2 * 2 + 1]))
            else:
                labels.add([*values[1:3] - values[3:5] / 2, *values[3:5]], *values[5:])
    return labels


def _json(data: Any, path: str) -> Iterator[tuple[str, Labels]]:
    if "objects" in data:  # Vistas 2.0 has the polygons of one picture in each file.
        labels = Labels()
        for shape in data["objects"]:
            if BILLBOARD.search(shape["label"]):
                labels.add(_around(shape["polygon"]))
        yield path.removesuffix(".json"), labels
    elif "annotations" in data:
        kinds = data.get("categories", [])
        classes = _wanted(
            {kind["id"]: f"{kind['name']} {kind.get('supercategory')}" for kind in kinds}
        )
        by_id = {image["id"]: (image["file_name"], Labels()) for image in data["images"]}
        for annotation in data["annotations"]:
            for segment in annotation.get("segments_info", [annotation]):
                if classes is None or segment["category_id"] in classes:
                    doubtful = bool(segment.get("iscrowd"))
                    by_id[annotation["image_id"]][1].add(
                        segment["bbox"], segment.get("score", 1), doubtful
                    )
        yield from by_id.values()


def _table(files: Files, path: str) -> Iterator[tuple[str, Labels]]:
    columns = {**region_files.COLUMNS, "difficult": ("iscrowd",), "confidence": ("score",)}
    by_picture: dict[str, Labels] = {}
    for row in read_rows(files, path, columns, ("stimulus", "x", "y")):
        confidence = row.number("confidence") if "confidence" in row.cells else 1
        doubtful = bool(
            re.fullmatch(r"1([.,]0*)?|true|yes", row.cells.get("difficult", "").lower())
        )
        labels = by_picture.setdefault(row.cells.get("stimulus", ""), Labels())
        labels.add(region_files.box_in(row), confidence, doubtful)
    yield from by_picture.items()


def _around(polygon: Any) -> list[float]:
    points = np.reshape(polygon, (-1, 2))
    return [*points.min(axis=0), *np.ptp(points, axis=0)]
