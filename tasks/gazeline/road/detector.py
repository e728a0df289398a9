"""Find billboards with an ONNX file: ours, or one like YOLOv5, YOLOv8 or Faster R-CNN."""

import functools
import json
import os
import re
from importlib.resources import files as package_files
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, given_image
from gazeline.inputs.locations import StrPath, absolute
from gazeline.regions.boxes import BOX, Boxes, corners, overlap_px
from gazeline.road import SHIPPED
from gazeline.road.classes import billboard_classes
from gazeline.road.verifier import FAINTEST_PROPOSAL, Verifier, split_stages
from gazeline.saliency.network import CARD_KEY
from gazeline.saliency.runtime import as_input, open_session, size_for, version_of

DEFAULT_CONFIDENCE = 0.35
SAME_FROM_IOU = 0.45
PART_FROM = 0.8  # of a box that lies in a likelier one
MOST_CANDIDATES = 400
YOLO_SIDE_PX, YOLO_GREY = 640, 114 / 255


class Detector:
    def __init__(self, model: bytes, name: str) -> None:
        self._session, self._name = open_session(model, name), name
        facts = self._session.get_modelmeta().custom_metadata_map
        card, self._verifier = json.loads(facts.get(CARD_KEY, "{}")), None
        if card.get("has_verifier"):
            proposer, verifier = split_stages(model)
            self._session, self._verifier = open_session(proposer, name), Verifier(verifier, name)
        self._input = self._session.get_inputs()[0]
        if self._input.type != "tensor(float)" or len(self._input.shape) not in (3, 4):
            raise InputError(f"{name} must take a float image of the shape (1, 3, height, width).")
        self._looks: list[list[int]] = card.get("looks", [])
        names = re.findall(r"(\d+): *['\"](.*?)['\"]", facts.get("names", ""))
        self._class_count = len(names)
        self._classes = sorted(billboard_classes({int(key): own for key, own in names}, name))
        self.confidence: float = card.get("confidence", DEFAULT_CONFIDENCE)
        self.version = version_of(model, name)

    def detect(self, image: Rgb, confidence: float) -> Boxes:
        """Shape (n, 5): x, y, width, height and confidence, likeliest first."""
        if not self._verifier:
            return self.propose(image, confidence)
        proposed = self.propose(image, max(confidence**2, FAINTEST_PROPOSAL))
        rows = self._verifier.rescore(image, proposed)
        return rows[rows[:, 4] >= confidence]

    def propose(self, image: Rgb, confidence: float) -> Boxes:
        """As `detect`, without any second stage."""
        found = [self._look(image, confidence, *look) for look in self._looks]
        rows = np.concatenate(found or [self._letterboxed(image, confidence)])
        edges = corners(rows[:, :4]).clip(0, image.shape[1::-1] * 2)
        rows = np.column_stack([edges[:, :2], edges[:, 2:] - edges[:, :2], rows[:, 4]])
        return suppress(rows[rows[:, 2:4].min(axis=1) >= 1])

    def _look(
        self, image: Rgb, confidence: float, area_px: int, least_px: int, most_px: int
    ) -> Boxes:
        """Ours looks at two sizes, and at each trusts only boxes like those it was trained on."""
        width, height = size_for(image, area_px)
        rows = self._run(as_input(image, width, height), confidence)
        side = np.sqrt(rows[:, 2] * rows[:, 3])
        zoom = np.array(image.shape[1::-1]) / (width, height)
        return np.asarray(rows[(side >= least_px) & (side <= most_px)] * [*zoom, *zoom, 1])

    def _letterboxed(self, image: Rgb, confidence: float) -> Boxes:
        fixed = [side if isinstance(side, int) else None for side in self._input.shape[-2:]]
        zoom = min(
            (given or YOLO_SIDE_PX) / side
            for given, side in zip(fixed, image.shape[:2], strict=True)
        )
        height, width = (max(1, round(side * zoom)) for side in image.shape[:2])
        shape = (
            given or -(-side // 32) * 32 for given, side in zip(fixed, (height, width), strict=True)
        )
        canvas = np.full((1, 3, *shape), YOLO_GREY, np.float32)
        top, left = (np.array(canvas.shape[2:]) - (height, width)) // 2
        canvas[:, :, top : top + height, left : left + width] = as_input(image, width, height)
        return np.asarray((self._run(canvas, confidence) - (left, top, 0, 0, 0)) / [*[zoom] * 4, 1])

    def _run(self, tensor: NDArray[np.float32], confidence: float) -> Boxes:
        outputs = self._session.run(
            None, {self._input.name: tensor[0] if len(self._input.shape) == 3 else tensor}
        )
        boxes, scores = self._decode(outputs)
        best = np.flatnonzero(scores >= confidence)
        best = best[np.argsort(-scores[best], kind="stable")[:MOST_CANDIDATES]]
        return np.column_stack([boxes[best], scores[best]]).astype(np.float64)

    def _decode(self, outputs: list[Any]) -> tuple[Boxes, NDArray[np.float32]]:
        first = outputs[0]
        floats = (output for output in outputs[1:] if output.dtype.kind == "f")
        scores = [output for output in floats if output.size * 4 == first.size]
        if first.shape[-1] == 4 and scores:  # Faster R-CNN gives corners, labels and scores.
            return _from_corners(first.reshape(-1, 4)), scores[0].ravel()
        if first.ndim != 3 or min(first.shape[1:]) < 5:
            raise InputError(f"{self._name} gives {first.shape}, unlike YOLO and Faster R-CNN.")
        is_v5 = first.shape[1] > first.shape[2]
        rows = first[0] if is_v5 else first[0].T
        if (
            is_v5
            and rows.shape[1] == 6
            and len(rows) <= 300
            and (rows[:, 5] % 1 == 0).all()
            and (rows[:, 2:4] >= rows[:, :2]).all()
        ):
            wanted = np.isin(rows[:, 5], self._classes) | (not self._classes)  # It has its own NMS.
            return _from_corners(rows[:, :4]), rows[:, 4] * wanted
        by_class = rows[:, 4:5] * rows[:, 5:] if is_v5 and rows.shape[1] > 5 else rows[:, 4:]
        by_class = by_class[:, self._classes or slice(self._class_count or None)]
        return np.hstack([rows[:, :2] - rows[:, 2:4] / 2, rows[:, 2:4]]), by_class.max(axis=1)


def _from_corners(edges: Boxes) -> Boxes:
    return np.hstack([edges[:, :2], edges[:, 2:] - edges[:, :2]])


def suppress(rows: Boxes) -> Boxes:
    """Each likeliest box absorbs those like it, which steadies it, and drops those within it."""
    rows, kept = rows[np.argsort(-rows[:, 4], kind="stable")], []
    while len(rows):
        edges, areas = corners(rows[:, :4]), rows[:, 2] * rows[:, 3]
        shared = overlap_px(edges, edges[0])
        iou = shared / (areas + areas[0] - shared)
        weights = (iou > 0.6) * rows[:, 4] ** 2 + 1e-12 * (iou > 0.99)
        kept.append([*np.average(rows[:, :4], 0, weights), rows[0, 4]])
        rows = rows[(iou < SAME_FROM_IOU) & (shared < PART_FROM * areas)]
    return np.array(kept).reshape(-1, 5)


def detector_name(given: str) -> str:
    if given != SHIPPED and not given.lower().endswith(".onnx"):
        raise InputError(f"There is no detector {given!r}. Use {SHIPPED}, or an .onnx file.")
    return given if given == SHIPPED else absolute(given)


def detector_file(name: str, files: Files) -> bytes:
    if name == SHIPPED:
        return (package_files("gazeline.road") / "weights" / f"{SHIPPED}.onnx").read_bytes()
    return files.read(name)


def load_detector(given: str, files: Files) -> Detector:
    name = detector_name(given)
    return _shipped() if name == SHIPPED else _from_file(detector_file(name, files), name)


_from_file = functools.lru_cache(2)(Detector)
_shipped = functools.cache(lambda: Detector(detector_file(SHIPPED, Files()), SHIPPED))


def detect_billboards(
    image: NDArray[np.generic] | StrPath,
    detector: StrPath = SHIPPED,
    confidence: float | None = None,
) -> pl.DataFrame:
    """Find the billboards in one picture.

    Args:
        image: A grey, RGB or RGBA array, or a picture file.
        detector: `billboards` for ours, or an ONNX file.
        confidence: The least confidence of a box, from 0 to 1. Without it, the detector's own.

    Returns:
        A Polars frame of `x`, `y`, `width`, `height` and `confidence`. A box's `x` and `y` are its
        top left corner, in pixels.

    Raises:
        InputError: The image or the detector cannot be read.

    Example:
        >>> gazeline.detect_billboards("page.png").columns
        ['x', 'y', 'width', 'height', 'confidence']
    """
    model = load_detector(os.fspath(detector), Files())
    rows = model.detect(given_image(image), model.confidence if confidence is None else confidence)
    return pl.DataFrame(rows, [*BOX, "confidence"], orient="row")
