"""Pictures with what draws the eye in them, and the moved copies that a student learns from.

A sample's logits are free of position, so they move with the content when it is shifted. The
position prior is added afterwards, and stays where it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazeline.inputs.images import Rgb
from gazeline.metrics.fixation_maps import fixation_map
from gazeline.saliency.runtime import size_for
from gazeline.training.pyramid import DEVICE, STRIDE_PX
from gazeline.training.saliency.examples import Example
from gazeline.training.saliency.position import with_position
from gazeline.training.saliency.views import AREA_PX, doubled

UNSEEN_SHARE = 0.1  # of the prior, which stands in for the viewers that a study did not have
SPLICED_SHARE = 0.4


@dataclass(frozen=True)
class Samples:
    """Some of one shape."""

    images: Tensor
    """Bytes of the shape (n, 3, height, width), at twice the student's size."""
    content: Tensor
    """Logits on the student's grid."""

    @classmethod
    def joined(cls, parts: Sequence[Samples]) -> Samples:
        return cls(
            torch.cat([part.images for part in parts]), torch.cat([part.content for part in parts])
        )


def as_tensor(images: Rgb) -> Tensor:
    """From the shape (n, height, width, 3)."""
    return torch.from_numpy(images).to(DEVICE).permute(0, 3, 1, 2)


def content_of(log_density: Tensor, priors: Tensor) -> Tensor:
    return log_density - with_position(torch.zeros_like(log_density), priors)


def measured_density(example: Example, sharpness: float = 1) -> Tensor:
    """On the student's grid, of the shape (1, 1, rows, columns). Sharpness divides the blur."""
    height, width = example.image.shape[:2]
    grid = [side // STRIDE_PX for side in size_for(example.image, AREA_PX)]
    blurred = fixation_map(example.points, width, height, example.sigma_px / sharpness)
    cells = torch.from_numpy(cv2.resize(blurred, grid, interpolation=cv2.INTER_AREA))
    return (cells / cells.sum())[None, None].to(DEVICE)


def measured_sample(example: Example, priors: Tensor) -> Samples:
    content = content_of(measured_density(example).log(), priors)
    floor = content.new_tensor(np.log(UNSEEN_SHARE))
    return Samples(as_tensor(doubled(example.image)[None]), content.logaddexp(floor))


def spliced(batch: Samples) -> Samples:
    """Some get the right or lower part of their neighbour in the batch."""
    images, content = batch.images.clone(), batch.content.clone()
    for at, (chance, axis, edge) in enumerate(torch.rand(len(images), 3).tolist()):
        if chance < SPLICED_SHARE:
            side = 1 + round(axis)
            cut = round(content[at].shape[side] * (0.25 + edge / 2))
            for own, source, scale in (
                (images, batch.images, 2 * STRIDE_PX),
                (content, batch.content, 1),
            ):
                rest = slice(cut * scale, None)
                own[at].swapaxes(0, side)[rest] = source[at - 1].swapaxes(0, side)[rest]
    return Samples(images, content)


def random_moves(count: int, zoom: float, shift: float) -> Tensor:
    """Affine maps of the shape (count, 2, 3). Both spreads are shares of a side."""
    scale = (torch.randn(count, 1, 1, device=DEVICE) * zoom).exp() * torch.eye(2, device=DEVICE)
    return torch.cat([scale, torch.randn(count, 2, 1, device=DEVICE) * 2 * shift], 2)


def moved(values: Tensor, moves: Tensor, mode: str = "bilinear") -> Tensor:
    """The edges are drawn out over what comes into view."""
    grid = functional.affine_grid(moves, list(values.shape), align_corners=False)
    return functional.grid_sample(values, grid, mode, "border", align_corners=False)
