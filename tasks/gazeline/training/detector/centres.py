"""Our own detectors: each cell says if it is near a box's centre, and where its edges are."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from torchvision.ops import generalized_box_iou_loss

from gazeline.training.detector.scenes import Scene
from gazeline.training.pyramid import STRIDE_PX, Pyramid, quick_content

CENTRE_SHARE = 0.3  # of a box's sides, on each side of its centre
BOX_WEIGHT, CLASS_WEIGHT = 2, 0.3


class Finder(Pyramid):
    """Its outputs are a confidence, four edges, and any classes."""

    def __init__(self, pretrained: bool, classes: int = 0) -> None:
        super().__init__(5 + classes, pretrained)
        self.fine[-1].bias.data[0] = -4.5  # Nearly every cell is background.


def decoded(content: Tensor) -> tuple[Tensor, Tensor]:
    """Each cell's logit, and the corners of its box."""
    ones = torch.ones_like(content[:, :1])  # Sums, so that the shape stays free in an ONNX graph.
    centres = (torch.cat([ones.cumsum(3), ones.cumsum(2)], 1) - 0.5) * STRIDE_PX
    reach = content[:, 1:5].clamp(max=4).exp() * 3 * STRIDE_PX
    return content[:, :1], torch.cat([centres - reach[:, :2], centres + reach[:, 2:]], 1)


def as_batch(views: Sequence[Scene], least_px: float) -> list[np.ndarray]:
    """The images, and what `detection_loss` wants of each cell. Thinner boxes count for nothing."""
    rows = ((view.image, *_targets(view, least_px)) for view in views)
    return [np.stack(arrays) for arrays in zip(*rows, strict=True)]


def detection_loss(finder: Finder, batch: Sequence[np.ndarray]) -> Tensor:
    device = finder.whole.weight.device
    images, wanted, weight, counted = (torch.from_numpy(own).to(device) for own in batch)
    content = quick_content(finder, images.permute(0, 3, 1, 2) / 255)
    (logits, edges), inside = decoded(content), weight > 0
    misfit = generalized_box_iou_loss(edges.permute(0, 2, 3, 1)[inside], wanted[inside][:, :4])
    # Quality focal loss (Li et al. 2020): a cell's confidence should say how well its box fits.
    quality = torch.zeros_like(weight).masked_scatter(
        inside, (1 - misfit.detach()).clamp(0.1) ** 0.5
    )
    errors = functional.binary_cross_entropy_with_logits(logits[:, 0], quality, reduction="none")
    focal = (
        errors * (logits[:, 0].sigmoid() - quality).square() * torch.where(inside, weight, counted)
    )
    of_boxes = BOX_WEIGHT * misfit
    if content.shape[1] > 5:
        classes = content.permute(0, 2, 3, 1)[inside][:, 5:], wanted[inside][:, 4].long()
        of_boxes = of_boxes + CLASS_WEIGHT * functional.cross_entropy(*classes, reduction="none")
    return (focal.sum() + (of_boxes * weight[inside]).sum()) / weight.sum().clamp(min=8)


def _targets(scene: Scene, least_px: float) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each cell: its box's corners and class, its weight as that box's, and as background."""
    grid = [side // STRIDE_PX for side in scene.image.shape[:2]]
    wanted, weight = np.zeros((*grid, 5), np.float32), np.zeros(grid, np.float32)
    counted, sizes = np.ones_like(weight), scene.edges[:, 2:] - scene.edges[:, :2]

    def cells(reach: np.ndarray) -> list[tuple[slice, slice]]:
        """For each box, those whose centres lie within that reach of its own."""
        centres = scene.edges[:, :2] + sizes / 2
        ends = np.ceil(np.hstack([centres - reach, centres + reach]) / STRIDE_PX - 0.5)
        return [
            np.s_[top:end, left:right]
            for left, top, right, end in ends.clip(0).astype(int).tolist()
        ]

    under, around = cells(sizes / 2 + 2), cells(sizes / 2 + 4)
    near = cells(np.maximum(sizes * CENTRE_SHARE, STRIDE_PX * 0.75))
    labels = np.column_stack([scene.edges, np.zeros(len(sizes)) + scene.classes])
    is_left_out = scene.doubtful | (sizes.min(axis=1) < least_px)
    for at in np.argsort(-sizes.prod(axis=1)).tolist():
        if is_left_out[at]:
            counted[around[at]] = 0
        elif count := weight[near[at]].size:
            counted[under[at]], wanted[near[at]], weight[near[at]] = 0.1, labels[at], count**-0.5
    return wanted, weight, counted
