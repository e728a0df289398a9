"""Score a detector on labelled pictures, with COCO's own average precision."""

import contextlib
import io
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gazeline.inputs.files import Files
from gazeline.inputs.images import decode_image
from gazeline.road.detector import Detector
from gazeline.road.labels import Labels

FAINTEST = 0.02


@dataclass(frozen=True)
class Precision:
    pictures: int
    boards: int
    ap50: float | None
    ap50_95: float | None
    recall: float | None
    """This and `false_per_picture` are at the detector's own confidence, and an IoU of 0.5."""
    false_per_picture: float
    milliseconds: float


def measure(detector: Detector, files: Files, pictures: Sequence[tuple[str, Labels]]) -> Precision:
    from pycocotools.cocoeval import COCOeval

    truths, found, seconds = [], [], []
    for number, (path, labels) in enumerate(pictures):
        image = decode_image(files.read(path), path)
        started = time.perf_counter()
        found += [(number, row, False) for row in detector.detect(image, FAINTEST)]
        seconds.append(time.perf_counter() - started)
        boxes = labels.in_pixels(image.shape[1], image.shape[0])
        truths += [(number, *pair) for pair in zip(boxes, labels.doubtful, strict=True)]
    with contextlib.redirect_stdout(io.StringIO()):
        scoring = COCOeval(_coco(truths, len(pictures)), _coco(found, len(pictures)), "bbox")
        scoring.evaluate()
        scoring.accumulate()
        scoring.summarize()
    hits = false = 0
    for each in filter(None, scoring.evalImgs[: len(pictures)]):  # These are over all sizes.
        counted = (np.array(each["dtScores"]) >= detector.confidence) & ~each["dtIgnore"][0]
        matched = each["dtMatches"][0] > 0
        hits, false = hits + (counted & matched).sum(), false + (counted & ~matched).sum()
    boards = sum(not doubtful for *_, doubtful in truths)
    ap50, ap, recall = (
        (scoring.stats[1], scoring.stats[0], hits / boards) if boards else (None, None, None)
    )
    milliseconds = 1000 * float(np.median(seconds))
    return Precision(len(pictures), boards, ap50, ap, recall, false / len(pictures), milliseconds)


def _coco(boxes: list[Any], pictures: int) -> Any:
    from pycocotools.coco import COCO

    coco = COCO()
    coco.dataset = {
        "images": [{"id": number} for number in range(pictures)],
        "categories": [{"id": 1}],
        "annotations": [
            {"id": number, "image_id": picture, "category_id": 1, "iscrowd": int(doubtful)}
            | {"bbox": list(row[:4]), "area": row[2] * row[3], "score": row[4]}
            for number, (picture, row, doubtful) in enumerate(boxes, start=1)
        ],
    }
    coco.createIndex()
    return coco
