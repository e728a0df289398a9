"""Boxes that people drew or another detector found: YOLO, COCO, Mapillary Vistas or CSV."""

import functools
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
from gazeline.road.classes import billboard_classes, is_billboard, yolo_class_names

_NOT_LABELS = re.compile(r"/(classes|readme[^/]*|train|val|valid|test|labels)\.txt$", re.IGNORECASE)


@dataclass
class Labels:
    """One picture's boxes: x, y, width, height and confidence."""

    rows: list[tuple[float, ...]] = field(default_factory=list)
    doubtful: list[bool] = field(default_factory=list)
    """Marked `difficult` or `iscrowd`: neither a hit nor a miss."""
    in_fractions: bool = False
    look_alikes: list[tuple[float, ...]] = field(default_factory=list)
    """Boxes in pixels with a confidence of 0: no boards, but taken for some."""

    def add(self, box: Any, confidence: float = 1, doubtful: bool = False) -> None:
        row = (*map(float, box), float(confidence))
        if len(row) != 5 or not np.isfinite(row).all():
            raise ValueError(f"{box} is not a box")
        if min(row[2:4]) <= 0:
            return
        if confidence == 0:
            self.look_alikes += [] if self.in_fractions else [row]
        else:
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
    if any("/polygons/" in path for path in paths):  # Vistas 2.0 has each label twice.
        paths = [path for path in paths if "/panoptic/" not in path]
    names_in = functools.cache(functools.partial(yolo_class_names, files))
    unnamed: dict[int, str] = {}
    for path in paths:
        try:
            if path.lower().endswith(".txt") and not _NOT_LABELS.search(path):
                lines, names = list(_yolo(files.read_text(path))), names_in(posixpath.dirname(path))
                unnamed |= {} if names else {line[0]: str(line[0]) for line in lines}
                wanted, own = (
                    billboard_classes(names or unnamed, location),
                    Labels(in_fractions=True),
                )
                for kind, box, confidence in lines:
                    if names and kind not in names:
                        raise ValueError(f"its class {kind} is not among the set's names")
                    if kind in wanted:
                        own.add(box, confidence)
                found = [(path[:-4], own)]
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


def _yolo(text: str) -> Iterator[tuple[int, list[float], float]]:
    """A line is a class and a box by its centre, or a polygon; then any confidence and id."""
    for number, line in enumerate(text.splitlines(), start=1):
        if not (words := line.replace(",", ".").split()):
            continue
        has_id = len(words) > 5 and words[-1].isdigit() and int(words[-1]) > (len(words) > 7)
        values = np.array(words[: len(words) - has_id], float)
        if len(values) < 5 or values[1:].max() > 1.5 or not values[0].is_integer():
            raise ValueError(f"line {number} is not a class and a box in fractions of the picture")
        points, confidence = (values[1:], 1) if len(values) % 2 else (values[1:-1], values[-1])
        box = _around(points) if len(points) > 4 else [*points[:2] - points[2:] / 2, *points[2:]]
        yield int(values[0]), box, confidence


def _json(data: Any, path: str) -> Iterator[tuple[str, Labels]]:
    if "objects" in data:  # Vistas 2.0 has the polygons of one picture in each file.
        labels = Labels()
        for shape in data["objects"]:
            if is_billboard(shape["label"]):
                labels.add(_around(shape["polygon"]))
        yield path.removesuffix(".json"), labels
    elif "annotations" in data:
        segments = [
            (annotation["image_id"], segment)
            for annotation in data["annotations"]
            for segment in annotation.get("segments_info", [annotation])
        ]
        used = {own["category_id"]: str(own["category_id"]) for _, own in segments}
        kinds = data.get("categories", [])
        # Roboflow adds a class without boxes, named after the project, above all others.
        parents = {(kind.get("supercategory"), "none") for kind in kinds}
        names = {
            kind["id"]: kind["name"]
            for kind in kinds
            if kind["id"] in used or (kind["name"], kind.get("supercategory")) not in parents
        }
        wanted = billboard_classes(used | names, path)
        by_id = {image["id"]: (image["file_name"], Labels()) for image in data["images"]}
        for image_id, own in segments:
            if own["category_id"] in wanted:
                by_id[image_id][1].add(own["bbox"], own.get("score", 1), bool(own.get("iscrowd")))
        yield from by_id.values()


def _table(files: Files, path: str) -> Iterator[tuple[str, Labels]]:
    columns = {**region_files.COLUMNS, "difficult": ("iscrowd",), "confidence": ("score",)}
    rows = list(read_rows(files, path, columns | {"class": ("category",)}, ("stimulus", "x", "y")))
    kinds = [row.cells.get("class", "") for row in rows]
    wanted = billboard_classes({kind: kind for kind in kinds}, path)
    by_picture: dict[str, Labels] = {}
    for row, kind in zip(rows, kinds, strict=True):
        confidence = row.number("confidence") if "confidence" in row.cells else 1
        doubtful = bool(
            re.fullmatch(r"1([.,]0*)?|true|yes", row.cells.get("difficult", "").lower())
        )
        labels = by_picture.setdefault(row.cells.get("stimulus", ""), Labels())
        if kind in wanted:
            labels.add(region_files.box_in(row), confidence, doubtful)
    yield from by_picture.items()


def _around(polygon: Any) -> list[float]:
    points = np.reshape(polygon, (-1, 2))
    return [*points.min(axis=0), *np.ptp(points, axis=0)]
