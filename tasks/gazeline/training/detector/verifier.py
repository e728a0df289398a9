"""Fit the detector's second stage: logistic regression on frozen ImageNet features of each box.

A few hundred boards are too few to train the features on. Left as they are, they also tell a board
from things that no training picture shows. Pasted adverts are no examples here: they teach it
that any upright rectangle, such as a phone, is a board.
"""

import itertools
import json
from collections.abc import Callable, Iterator

import cv2
import numpy as np
import onnx
import timm
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import Boxes, corners, overlap_px
from gazeline.road.detector import Detector
from gazeline.road.verifier import CROP_PX, PREFIX, as_batch, surroundings
from gazeline.saliency.network import CARD_KEY
from gazeline.training.detector.pasting import paste_sign
from gazeline.training.detector.scenes import Scene, Scenes, augmented
from gazeline.training.pyramid import BACKBONE, exported, normalised

VIEWS_OF_A_BOARD, VIEWS_OF_A_MISTAKE, SIGN_SHARE = 5, 3, 0.4
FAINTEST_MISTAKE, MOST_MISTAKES = 0.1, 10
CLOSE_UP = 0.04
"""Beside a board that takes up so much of a picture, small ones are often left unlabelled."""
SHOWN_PX = (32, 160)
WEIGHT_DECAY = 0.02
CONFIDENCE = 0.45
FEATURES = 2 * (96 + 960)


class BoardVerifier(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        backbone = timm.create_model(BACKBONE, pretrained=True)
        self.early = nn.Sequential(backbone.conv_stem, backbone.bn1, *backbone.blocks[:3])
        self.late, self.head = backbone.blocks[3:], nn.Linear(FEATURES, 1)
        self.eval()

    def features(self, crops: Tensor) -> Tensor:
        """At two depths, the means over the whole crop and over its middle."""
        medium = self.early(normalised(crops))
        coarse = self.late(medium)
        parts = medium, coarse, medium[:, :, 2:6, 2:6], coarse[:, :, 1:3, 1:3]
        return torch.cat([part.mean((2, 3)) for part in parts], 1)

    def forward(self, crops: Tensor) -> Tensor:
        return torch.sigmoid(self.head(self.features(crops)))[:, 0]


def with_verifier(
    model: bytes, scenes: Scenes, random: Generator, on_picture: Callable[[], None]
) -> bytes:
    """The detector's file with a second stage, fitted to its mistakes on these scenes."""
    verifier, proposer = BoardVerifier(), Detector(model, "The detector")
    features, labels = [], list[bool]()
    for some in itertools.batched(
        _examples(scenes, proposer, random, on_picture), 32, strict=False
    ):
        crops, are_boards = zip(*some, strict=True)
        with torch.no_grad():
            features.append(verifier.features(torch.from_numpy(as_batch(list(crops)))))
        labels += are_boards
    _fit(verifier.head, torch.cat(features), torch.tensor(labels).float())
    axes = {"crops": {0: "count"}, "chances": {0: "count"}}
    first = onnx.load_from_string(model)
    card = json.loads(first.metadata_props[0].value)
    second = exported(verifier, torch.zeros(1, 3, CROP_PX, CROP_PX), axes)
    both = onnx.compose.merge_models(first, second, [], prefix2=PREFIX)
    card |= {"has_verifier": True, "confidence": CONFIDENCE}
    onnx.helper.set_model_props(both, {CARD_KEY: json.dumps(card)})
    return bytes(both.SerializeToString())


def _examples(
    scenes: Scenes, proposer: Detector, random: Generator, on_picture: Callable[[], None]
) -> Iterator[tuple[Rgb, bool]]:
    for number in range(len(scenes)):
        scene = scenes.read(number)
        for edges in scene.edges[~scene.doubtful].repeat(VIEWS_OF_A_BOARD, 0):
            yield _view(scene.image, edges, random), True
        # Mistakes beside the boards count more, so that the kind of scene gives nothing away.
        views = 1 if scenes.is_background[number] else VIEWS_OF_A_MISTAKE
        for edges in _mistakes(scene, proposer, random).repeat(views, 0):
            yield _view(scene.image, edges, random), False
        if random.random() < SIGN_SHARE:
            image = scene.image.copy()
            if (sign := paste_sign(image, scene.edges, random)) is not None:
                yield _view(image, sign, random), False
        on_picture()


def _mistakes(scene: Scene, proposer: Detector, random: Generator) -> Boxes:
    """The teacher's look-alikes; else the first stage's false boxes, and one box anywhere."""
    if scene.look_alikes is not None:
        return scene.look_alikes
    size = np.array(scene.image.shape[1::-1])
    if ((scene.edges[:, 2:] - scene.edges[:, :2]).prod(axis=1) > CLOSE_UP * size.prod()).any():
        return np.empty((0, 4))
    anywhere = np.r_[random.uniform(0, 0.7, 2) * size, random.uniform(0.05, 0.3, 2) * size]
    found = proposer.propose(scene.image, FAINTEST_MISTAKE)[:MOST_MISTAKES, :4]
    boxes = corners(np.vstack([found, anywhere]))
    return np.asarray(boxes[~overlap_px(boxes[:, None], scene.edges).any(axis=1)])


def _view(image: Rgb, edges: Boxes, random: Generator) -> Rgb:
    """As the first stage might box it, and mostly from further away with a poorer camera."""
    size = edges[2:] - edges[:2]
    box = np.r_[edges[:2] + random.normal(0, 0.06, 2) * size, size * random.lognormal(0, 0.08, 2)]
    crop = surroundings(image, box)
    if random.random() < 0.25:
        return crop
    zoom = min(1, np.exp(random.uniform(*np.log(SHOWN_PX))) / np.mean(crop.shape[:2]))
    shape = [max(1, round(side * zoom)) for side in crop.shape[1::-1]]
    small = np.asarray(cv2.resize(crop, shape, interpolation=cv2.INTER_AREA), np.uint8)
    quality = [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(55, 95))]
    jpeg = cv2.imencode(".jpg", augmented(small, random), quality)[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)


def _fit(head: nn.Linear, features: Tensor, labels: Tensor) -> None:
    """Both classes weigh alike."""
    mean, spread = features.mean(0), features.std(0) + 1e-3
    standard, share = (features - mean) / spread, labels.mean()
    weights = 0.5 / torch.where(labels > 0, share, 1 - share)
    optimiser = torch.optim.LBFGS(head.parameters(), max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> Tensor:
        optimiser.zero_grad()
        misfit = functional.binary_cross_entropy_with_logits(head(standard)[:, 0], labels, weights)
        (total := misfit + WEIGHT_DECAY * head.weight.square().sum()).backward()
        return total

    optimiser.step(loss)
    with torch.no_grad():
        head.weight /= spread
        head.bias -= head.weight @ mean
