"""Where people look whatever is shown: one map for wide pictures, and one for upright ones."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from gazeline.metrics.baselines import fitted_prior
from gazeline.training.pyramid import DEVICE
from gazeline.training.saliency.examples import Example

CELLS = 32
WIDE_UP_TO, UPRIGHT_FROM = 0.9, 1.7  # height over width; between them the two maps are blended
# What an earlier map counts for. Fixations on a few stimuli, however many, show only where those
# have their content.
WORTH_STIMULI = 25


def is_upright(example: Example) -> bool:
    return bool(len(example.image) / example.image.shape[1] > (WIDE_UP_TO + UPRIGHT_FROM) / 2)


def log_priors(examples: Sequence[Example], earlier: Tensor | None = None) -> Tensor:
    """Shape (1, 2, CELLS, CELLS), with a mean of 0. A shape that no example has keeps the earlier
    map, or else gets the other shape's."""
    groups: tuple[list[Example], list[Example]] = [], []
    for example in examples:
        groups[is_upright(example)].append(example)
    maps = []
    for index, own in enumerate(groups):
        fractions = np.concatenate(
            [example.points / example.image.shape[1::-1] for example in own or examples]
        )
        density = torch.from_numpy(fitted_prior(fractions, CELLS, CELLS))
        if earlier is not None:
            before = earlier[0, index].exp().cpu()
            density = len(own) * density + WORTH_STIMULI * before / before.sum()
        maps.append(density.log())
    stacked = torch.stack(maps)[None].to(DEVICE)
    return stacked - stacked.mean((2, 3), keepdim=True)


def with_position(content: Tensor, priors: Tensor) -> Tensor:
    """The log density from what the content draws, of the shape (n, 1, height, width)."""
    both = functional.interpolate(priors, content.shape[2:], mode="bilinear")
    ones = torch.ones_like(both[0, 0])  # Sums, so that the shape stays free in an ONNX graph.
    shape = ones[:, 0].sum() / ones[0].sum()
    upright = ((shape - WIDE_UP_TO) / (UPRIGHT_FROM - WIDE_UP_TO)).clamp(0, 1)
    logits = content + both[:, :1] * (1 - upright) + both[:, 1:] * upright
    return logits - logits.logsumexp((2, 3), keepdim=True)
