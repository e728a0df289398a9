"""The detector's second stage, which looks closely at each box and says if it shows a board."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import Boxes
from gazeline.saliency.runtime import open_session

CROP_PX, CONTEXT = 128, 1.6
PREFIX = "verifier/"
"""Of the names of its part of the detector's ONNX graph."""
FAINTEST_PROPOSAL = 0.25


class Verifier:
    def __init__(self, model: bytes, name: str) -> None:
        self._session = open_session(model, name)

    def rescore(self, image: Rgb, boxes: Boxes) -> Boxes:
        """Each confidence becomes the geometric mean of both stages'. The likeliest come first."""
        if not len(boxes):
            return boxes
        crops = as_batch([surroundings(image, box) for box in boxes])
        [chances] = self._session.run(None, {f"{PREFIX}crops": crops})
        rows = np.column_stack([boxes[:, :4], np.sqrt(boxes[:, 4] * chances)])
        return rows[np.argsort(-rows[:, 4], kind="stable")]


def split_stages(model: bytes) -> tuple[bytes, bytes]:
    """The two graphs that one file holds: the one that proposes boxes, and the verifier."""
    import onnx.utils

    graphs = onnx.utils.Extractor(onnx.load_from_string(model))
    return (
        graphs.extract_model(["image"], ["boxes"]).SerializeToString(),
        graphs.extract_model([f"{PREFIX}crops"], [f"{PREFIX}chances"]).SerializeToString(),
    )


def surroundings(image: Rgb, box: Boxes) -> Rgb:
    """The box with a margin, which is wider beside a long box's long sides."""
    sides = 0.7 * box[2:4] + 0.3 * np.sqrt(box[2] * box[3])
    size, centre = (sides * CONTEXT + 6).astype(int), box[:2] + box[2:4] / 2
    return np.asarray(cv2.getRectSubPix(image, size.tolist(), centre.tolist()), np.uint8)


def as_batch(crops: list[Rgb]) -> NDArray[np.float32]:
    def square(crop: Rgb) -> Rgb:
        how = cv2.INTER_AREA if len(crop) > CROP_PX else cv2.INTER_LINEAR
        return np.asarray(cv2.resize(crop, (CROP_PX, CROP_PX), interpolation=how), np.uint8)

    planes = np.stack(list(map(square, crops))).transpose(0, 3, 1, 2)
    return np.asarray(planes / np.float32(255), np.float32)
