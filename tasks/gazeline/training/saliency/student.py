"""The saliency network that ships, and how it learns its samples."""

import math
from collections.abc import Callable, Iterator
from dataclasses import asdict

import torch
from torch import Tensor, nn
from torch.nn import functional

from gazeline.saliency.network import ModelCard
from gazeline.training.pyramid import DEVICE, Pyramid, optimise, quick_content, to_onnx
from gazeline.training.saliency.position import CELLS, with_position
from gazeline.training.saliency.samples import Samples, moved, random_moves, spliced

CONTEXT_BLOCKS, HEADS = 3, 4
ZOOM, SHIFT = 0.05, 0.03
LOGIT_WEIGHT = 0.1
NUDGE = 10 / 1280  # of the longer side: the furthest that a picture's twin is moved
TWINNED_SHARE, STEADINESS_WEIGHT = 0.25, 2.0


class Attention(nn.Module):
    """A transformer block, by which each place is weighed against the rest of the picture."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.place = nn.Conv2d(width, width, 3, padding=1, groups=width)
        self.asks = nn.Sequential(nn.BatchNorm2d(width), nn.Conv2d(width, 3 * width, 1))
        self.answers = nn.Conv2d(width, width, 1)
        narrow = nn.Conv2d(3 * width, width, 1)
        self.mlp = nn.Sequential(
            nn.BatchNorm2d(width), nn.Conv2d(width, 3 * width, 1), nn.ReLU(), narrow
        )
        for last in (self.place, self.answers, narrow):
            for parameter in last.parameters():
                nn.init.zeros_(parameter)

    def forward(self, x: Tensor) -> Tensor:
        x = x + self.place(x)
        parts = self.asks(x).flatten(2).unflatten(1, (3 * HEADS, -1)).transpose(2, 3)
        query, key, value = parts.contiguous().chunk(3, 1)
        found = functional.scaled_dot_product_attention(query, key, value)
        x = x + self.answers(found.transpose(2, 3).reshape(x.shape))
        return torch.as_tensor(x + self.mlp(x))


class Student(Pyramid):
    priors: Tensor

    def __init__(self, pretrained: bool) -> None:
        super().__init__(1, pretrained)
        self.context.extend(Attention(self.whole.in_channels) for _ in range(CONTEXT_BLOCKS))
        self.register_buffer("priors", torch.zeros(1, 2, CELLS, CELLS))
        self.freeze_first_layers()
        self.to(DEVICE)

    def forward(self, image: Tensor) -> Tensor:
        return with_position(self.content(image), self.priors).exp()

    def as_onnx(self, card: ModelCard) -> bytes:
        return to_onnx(self, "density", [2, 3], asdict(card))


def fit(
    student: Student,
    batches: Iterator[Samples],
    steps: int,
    rate: float,
    on_step: Callable[[], None],
    *,
    from_teacher: bool,
) -> None:
    """Measured samples are few and noisy, so with them the batch statistics stay as they are.

    Some pictures have a twin that is moved by a few pixels, whose map must move with it.
    """

    def loss() -> Tensor:
        batch = spliced(next(batches)) if from_teacher else next(batches)
        count, _, height, width = batch.images.shape
        twins = math.ceil(count * TWINNED_SHARE)
        moves, nudges = random_moves(count, ZOOM, SHIFT), random_moves(twins, 0, 0)
        for axis, side in enumerate((width, height)):
            nudges[:, axis, 2].uniform_(-1, 1).mul_(2 * NUDGE * max(width, height) / side)
        moves = torch.cat([moves, moves[:twins]])
        moves[count:, :, 2:] += moves[count:, :, :2] @ nudges[:, :, 2:]
        pixels, wanted = (torch.cat([own, own[:twins]]) for own in (batch.images, batch.content))
        images = functional.avg_pool2d(moved(pixels.float(), moves), 2) / 255
        content = quick_content(student, images.contiguous(memory_format=torch.channels_last))
        wanted = moved(wanted, moves, "bicubic")
        target, predicted = (with_position(logits, student.priors) for logits in (wanted, content))
        expected = with_position(moved(content[:twins], nudges, "bicubic"), student.priors)
        twin = predicted[count:]
        return (
            (target.exp() * (target - predicted)).sum() / len(moves)
            + STEADINESS_WEIGHT * ((expected.exp() - twin.exp()) * (expected - twin)).sum() / twins
            # A teacher's logits are worth learning also where the prior leaves little.
            + from_teacher * LOGIT_WEIGHT * (content - wanted).var((2, 3)).mean()
        )

    optimise(student.train(from_teacher), loss, steps, rate, on_step)
