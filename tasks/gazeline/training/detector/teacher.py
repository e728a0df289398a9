"""Label pictures: OWL-ViT and our own detector propose boxes, and CLIP judges what each shows."""

import cv2
import numpy as np
import torch
from torch import Tensor
from transformers import AutoTokenizer, CLIPModel, OwlViTForObjectDetection

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import Boxes
from gazeline.road.detector import Detector, suppress
from gazeline.road.labels import Labels
from gazeline.saliency.runtime import as_input, size_for

FINDER, JUDGE = "google/owlvit-base-patch32", "laion/CLIP-ViT-B-32-laion2B-s34B-b79K"
MEAN, STD = (0.481, 0.458, 0.408), (0.269, 0.261, 0.276)
QUERIES = ("a billboard", "an advertisement", "a photo of a billboard")
BOARDS = (
    *("a billboard", "a roadside advertising billboard", "an advertising poster by a street"),
    "a blurry photo of an advertisement board",
)
OTHERS = (
    *("a road sign", "a blue traffic direction sign", "a shop sign on a storefront", "a car"),
    *("a truck or bus", "a building facade", "a window", "a brick wall", "a bridge", "trees"),
    *("a road", "the sky", "a fence or wall", "a phone or a screen", "a person", "an object"),
    *("a picture on a wall in a room", "a traffic light"),
)
ABOVE_ROAD, FINDER_AREA_PX = 0.62, 1408 * 480
FINDERS_WEIGHT = 2  # Its confidences are about half of ours.
FAINTEST, MOST_BOXES = 0.22, 6
SURE_BOX, SURE_BOARD, SURE_OTHER = 0.45, 0.99, 0.9


class Teacher:
    def __init__(self, detector: Detector) -> None:
        self._detector = detector
        self._finder = OwlViTForObjectDetection.from_pretrained(FINDER).eval()
        self._judge = CLIPModel.from_pretrained(JUDGE).eval()
        self._queries = _tokens(FINDER, QUERIES)
        with torch.no_grad():
            texts = _tokens(JUDGE, tuple(f"a photo of {name}." for name in BOARDS + OTHERS))
            self._kinds = self._judge.text_projection(self._judge.text_model(**texts).pooler_output)

    @torch.no_grad()
    def label(self, image: Rgb, is_background: bool) -> Labels:
        """A box that is judged to be something else is kept as a look-alike, to be learnt from."""
        found = [self._detector.propose(image, FAINTEST)]
        found += [] if is_background else [self._found(image)]
        boxes, labels = suppress(np.vstack(found))[:MOST_BOXES], Labels()
        for box, chance in zip(boxes, self._chances(image, boxes), strict=True):
            is_board = not is_background and box[4] >= SURE_BOX and chance >= SURE_BOARD
            if chance < SURE_OTHER:
                labels.add(box[:4].round(), 0)
            else:
                labels.add(box[:4].round(), round(chance, 3), not is_board)
        return labels

    def _found(self, image: Rgb) -> Boxes:
        is_wide = image.shape[1] > 1.5 * len(image)
        part = image[: round(len(image) * ABOVE_ROAD)] if is_wide else image
        pixels = _normalised(as_input(part, *size_for(part, FINDER_AREA_PX)))
        found = self._finder(**self._queries, pixel_values=pixels, interpolate_pos_encoding=True)
        boxes = found.pred_boxes[0].numpy() * (part.shape[1::-1] * 2)
        scores = FINDERS_WEIGHT * found.logits[0].sigmoid().amax(1).numpy()
        rows = np.column_stack([boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:], scores])
        return np.asarray(rows[(scores >= FAINTEST) & (boxes[:, 2:].min(axis=1) >= 1)])

    def _chances(self, image: Rgb, boxes: Boxes) -> list[float]:
        if not len(boxes):
            return []
        pixels = _normalised(
            np.concatenate([as_input(_around(image, box), 224, 224) for box in boxes])
        )
        seen = self._judge.visual_projection(self._judge.vision_model(pixels).pooler_output)
        likeness = torch.cosine_similarity(seen[:, None], self._kinds[None], dim=2)
        return list((100 * likeness).softmax(1)[:, : len(BOARDS)].sum(1).tolist())


def _tokens(model: str, texts: tuple[str, ...]) -> dict[str, Tensor]:
    return dict(
        AutoTokenizer.from_pretrained(model)(list(texts), padding=True, return_tensors="pt")
    )


def _normalised(images: np.ndarray) -> Tensor:
    return (torch.from_numpy(images) - torch.tensor(MEAN)[:, None, None]) / torch.tensor(STD)[
        :, None, None
    ]


def _around(image: Rgb, box: Boxes) -> Rgb:
    side, centre = int(box[2:4].max() * 1.35 + 10), (box[:2] + box[2:4] / 2).tolist()
    return np.asarray(cv2.getRectSubPix(image, (side, side), centre), np.uint8)
