"""Our own detector of billboards, and the views that it learns from."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from gazeline.training.detector.centres import Finder, as_batch, decoded, detection_loss
from gazeline.training.detector.pasting import with_pasted
from gazeline.training.detector.scenes import Scene, Scenes, augmented, cropped
from gazeline.training.pyramid import optimise, to_onnx

VIEW_PX, BATCH = 288, 10
BOARD_PX = (18, 230)  # the root of its area, in training
LOOKS = ((896 * 512, 12, 170), (288 * 192, 45, 1000))
"""For each look at a picture: its area, and the least and most size of a box that it may give."""
CONFIDENCE = 0.55
THINNEST_PX = 7


class BoardFinder(Finder):
    def forward(self, image: Tensor) -> Tensor:
        """As YOLOv8 has it: (1, 5, cells) of centre, size and confidence."""
        logits, edges = decoded(self.content(image))
        rows = [(edges[:, :2] + edges[:, 2:]) / 2, edges[:, 2:] - edges[:, :2], logits.sigmoid()]
        return torch.cat(rows, 1).flatten(2)

    def as_onnx(self) -> bytes:
        return to_onnx(self, "boxes", [2], {"looks": LOOKS, "confidence": CONFIDENCE})


def fit(
    finder: BoardFinder,
    scenes: Scenes,
    steps: int,
    rate: float,
    random: Generator,
    on_step: Callable[[], None],
) -> None:
    def loss() -> Tensor:
        views = [_view(scenes, random) for _ in range(BATCH)]
        return detection_loss(finder, as_batch(views, THINNEST_PX))

    optimise(finder.train(), loss, steps, rate, on_step)


def _view(scenes: Scenes, random: Generator) -> Scene:
    """One crop, or a mosaic of two, with adverts and signs pasted in."""
    cut = (
        int(random.integers(VIEW_PX // 3, 2 * VIEW_PX // 3)) if random.random() < 0.25 else VIEW_PX
    )
    parts = [_crop(scenes, (width, VIEW_PX), random) for width in (cut, VIEW_PX - cut) if width]
    scene = Scene(
        np.hstack([part.image for part in parts]),
        np.vstack([part.edges + (at, 0, at, 0) for part, at in zip(parts, (0, cut), strict=False)]),  # noqa: RUF005
        np.concatenate([part.doubtful for part in parts]),
    )
    scene = with_pasted(scene, scenes, int(random.integers(2 if len(scene.edges) else 4)), random)
    return Scene(augmented(scene.image, random), scene.edges, scene.doubtful)


def _crop(scenes: Scenes, size: tuple[int, int], random: Generator) -> Scene:
    """Around a board or a look-alike, at any size; or anywhere, at either look's scale."""
    scene = scenes.any(random)
    shape, boards = np.array(scene.image.shape[1::-1]), scene.edges[~scene.doubtful]
    if scene.look_alikes is not None and random.random() < (0.3 if len(boards) else 1):
        boards = scene.look_alikes
    if len(boards) and random.random() < 0.75:
        box = boards[random.integers(len(boards))]
        wanted_px = np.exp(random.uniform(*np.log(BOARD_PX)))
        zoom = np.clip(wanted_px / np.sqrt((box[2:] - box[:2]).prod()), 220 / shape.max(), 1.8)
        centre = (box[:2] + box[2:]) / 2 + random.uniform(-0.4, 0.4, 2) * size / zoom
    else:
        zoom = np.sqrt(LOOKS[int(random.random() < 0.25)][0] / shape.prod()) * random.uniform(
            0.7, 1.3
        )
        centre = random.uniform(0, [1, 0.75]) * shape
    half = np.minimum(np.array(size) / zoom * 0.45, shape / 2)
    return cropped(scene, np.clip(centre, half, shape - half), zoom, size, random)
