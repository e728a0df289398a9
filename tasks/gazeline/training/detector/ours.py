"""Our own detector. Each cell says if it is near a board's centre, and where its edges are."""

from collections.abc import Callable

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from gazeline.training.detector.pasting import with_pasted
from gazeline.training.detector.scenes import Scene, Scenes, augmented, cropped
from gazeline.training.pyramid import STRIDE_PX, Pyramid, optimise, quick_content, to_onnx

VIEW_PX, BATCH = 288, 10
BOARD_PX = (18, 230)  # the root of its area, in training
LOOKS = ((896 * 512, 12, 170), (288 * 192, 45, 1000))
"""For each look at a picture: its area, and the least and most size of a box that it may give."""
CONFIDENCE = 0.55
CENTRE_SHARE = 0.3  # of a box's sides, on each side of its centre
BOX_WEIGHT = 2


class BoardFinder(Pyramid):
    def __init__(self, pretrained: bool) -> None:
        super().__init__(5, pretrained)
        self.fine[-1].bias.data[0] = -4.5  # Nearly every cell is background.

    def forward(self, image: Tensor) -> Tensor:
        """As YOLOv8 has it: (1, 5, cells) of centre, size and confidence."""
        logits, edges = _decoded(self.content(image))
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
        images = (
            torch.from_numpy(np.stack([view.image for view in views])).permute(0, 3, 1, 2) / 255
        )
        wanted, weight, counted = (
            torch.from_numpy(np.stack(arrays)) for arrays in zip(*map(_targets, views), strict=True)
        )
        logits, edges = _decoded(quick_content(finder, images))
        inside = weight > 0
        misfit = generalized_box_iou_loss(edges.permute(0, 2, 3, 1)[inside], wanted[inside])
        # Quality focal loss (Li et al. 2020): a cell's confidence should say how well its box fits.
        quality = torch.zeros_like(weight).masked_scatter(
            inside, (1 - misfit.detach()).clamp(0.1) ** 0.5
        )
        errors = functional.binary_cross_entropy_with_logits(
            logits[:, 0], quality, reduction="none"
        )
        weights = torch.where(inside, weight, counted)
        focal = errors * (logits[:, 0].sigmoid() - quality).square() * weights
        return (focal.sum() + BOX_WEIGHT * (misfit * weight[inside]).sum()) / weight.sum().clamp(
            min=8
        )

    optimise(finder.train(), loss, steps, rate, on_step)


def _decoded(content: Tensor) -> tuple[Tensor, Tensor]:
    ones = torch.ones_like(content[:, :1])  # Sums, so that the shape stays free in an ONNX graph.
    centres = (torch.cat([ones.cumsum(3), ones.cumsum(2)], 1) - 0.5) * STRIDE_PX
    reach = content[:, 1:].clamp(max=4).exp() * 3 * STRIDE_PX
    return content[:, :1], torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1)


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
    """Around a board, scaled to any size that occurs; or anywhere, at either look's scale."""
    scene = scenes.any(random)
    shape, boards = np.array(scene.image.shape[1::-1]), scene.edges[~scene.doubtful]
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


def _targets(scene: Scene) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: its board's corners, its weight as that board's, and as background."""
    cells = (np.arange(VIEW_PX // STRIDE_PX) + 0.5) * STRIDE_PX
    wanted, weight = (
        np.zeros((len(cells), len(cells), 4), np.float32),
        np.zeros((len(cells),) * 2, np.float32),
    )
    counted, sizes = np.ones_like(weight), scene.edges[:, 2:] - scene.edges[:, :2]
    for index in np.argsort(-sizes.prod(axis=1)):
        box, size = scene.edges[index], sizes[index]
        across, down = (abs(cells - (box[axis] + box[axis + 2]) / 2) for axis in (0, 1))
        counted[np.outer(down < size[1] / 2 + 2, across < size[0] / 2 + 2)] = 0.1
        if scene.doubtful[index] or size.min() < 7:
            counted[np.outer(down < size[1] / 2 + 4, across < size[0] / 2 + 4)] = 0
            continue
        reach = np.maximum(size * CENTRE_SHARE, STRIDE_PX * 0.75)
        near = np.outer(down < reach[1], across < reach[0])
        wanted[near], weight[near] = box, near.sum() ** -0.5
    return wanted, weight, counted
