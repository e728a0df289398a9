"""The teacher: a linear read-out on two large frozen networks, too slow to ship.

With a few dozen stimuli, so few free weights predict better than any network trained on them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import timm
import torch
from torch import Tensor
from torch.nn import functional

from gazeline.inputs.images import Rgb
from gazeline.saliency.runtime import as_input, size_for
from gazeline.training.pyramid import STRIDE_PX, has_bfloat16, normalised
from gazeline.training.saliency.examples import Example
from gazeline.training.saliency.position import log_priors, with_position
from gazeline.training.saliency.samples import AREA_PX, measured_density

# Middle layers tell more about gaze than the last ones do.
VIT, VIT_LAYER, VIT_PATCH_PX = "vit_base_patch14_dinov2.lvd142m", 7, 14
RESNET, RESNET_STAGE, RESNET_STRIDE_PX = "resnet50.a1_in1k", 3, 16
CELLS = 40 * 23
WEIGHT_DECAY = 4e-4
SURROUND_CELLS = 2.2
ITERATIONS = 25


class Backbones:
    """The frozen networks."""

    def __init__(self) -> None:
        options = {"pretrained": True, "features_only": True}
        self._type = torch.bfloat16 if has_bfloat16() else torch.float32
        vit = timm.create_model(VIT, out_indices=[VIT_LAYER], dynamic_img_size=True, **options)
        self._vit = vit.eval().to(self._type)
        self._resnet = (
            timm.create_model(RESNET, out_indices=[RESNET_STAGE], **options).eval().to(self._type)
        )

    @torch.no_grad()
    def __call__(self, image: Rgb) -> Tensor:
        """Features of the shape (rows, columns, channels)."""
        columns, rows = size_for(image, CELLS, 1)

        def scaled(step: int) -> Tensor:
            pixels = torch.from_numpy(as_input(image, columns * step, rows * step))
            return normalised(pixels).to(self._type)

        tokens = self._vit(scaled(VIT_PATCH_PX))[0][0]
        maps = self._resnet(scaled(RESNET_STRIDE_PX))[0][0]
        tokens = functional.layer_norm(tokens.float().permute(1, 2, 0), tokens.shape[:1])
        return torch.cat([tokens, maps.float().permute(1, 2, 0)], dim=2)


@dataclass(frozen=True)
class Teacher:
    weights: Tensor
    """Shape (channels, 2): for a cell itself, and for its surroundings."""
    priors: Tensor

    def content(self, features: Tensor, image: Rgb) -> Tensor:
        """How much each place draws the eye wherever it lies, as logits on the student's grid."""
        width, height = size_for(image, AREA_PX)
        return _content((features @ self.weights)[None], (height // STRIDE_PX, width // STRIDE_PX))


def fit_teacher(examples: Sequence[Example], features: Sequence[Tensor]) -> Teacher:
    """Maximum likelihood, in which each fixation counts the same."""
    sample = torch.cat([feature.flatten(0, 1)[::7] for feature in features])
    mean, spread = sample.mean(0), sample.std(0)
    scale = 1 / ((spread + 0.1 * spread.mean()) * len(spread) ** 0.5)
    priors, total = log_priors(examples), sum(len(example.points) for example in examples)
    by_shape: dict[tuple[int, ...], list[tuple[Tensor, Tensor]]] = {}
    for example, own in zip(examples, features, strict=True):
        target = measured_density(example) * len(example.points) / total
        by_shape.setdefault((*own.shape, *target.shape), []).append((own, target))
    pairs = (zip(*group, strict=True) for group in by_shape.values())
    groups = [((torch.stack(own) - mean) * scale, torch.cat(wanted)) for own, wanted in pairs]
    weights = torch.zeros(len(scale), 2, requires_grad=True)
    strength = torch.tensor(0.7, requires_grad=True)
    optimiser = torch.optim.LBFGS(
        [weights, strength], max_iter=ITERATIONS, line_search_fn="strong_wolfe"
    )

    def loss() -> Tensor:
        optimiser.zero_grad()
        value = WEIGHT_DECAY * weights.square().sum()
        for inputs, targets in groups:
            content = _content(inputs @ weights, targets.shape[2:])
            value = value - (targets * with_position(content, priors * strength)).sum()
        value.backward()
        return value

    optimiser.step(loss)
    return Teacher(weights.detach() * scale[:, None], priors * strength.detach())


def _content(read_out: Tensor, size: Sequence[int]) -> Tensor:
    own, around = read_out.permute(3, 0, 1, 2)
    down, across = (_blur_matrix(side) for side in own.shape[1:])
    logits = functional.interpolate(
        (own + down @ around @ across.T)[:, None], size, mode="bilinear"
    )
    return logits - logits.mean((2, 3), keepdim=True)


def _blur_matrix(length: int) -> Tensor:
    cells = np.arange(length)
    kernel = np.exp(-0.5 * ((cells[:, None] - cells) / SURROUND_CELLS) ** 2)
    return torch.from_numpy(kernel / kernel.sum(axis=1, keepdims=True)).float()
