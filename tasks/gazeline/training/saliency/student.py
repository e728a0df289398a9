"""The saliency network that ships, and how it learns its samples."""

from collections.abc import Callable, Sequence
from dataclasses import asdict

import torch
from numpy.random import Generator
from torch import Tensor

from gazeline.saliency.network import ModelCard
from gazeline.training.pyramid import Pyramid, optimise, quick_content, to_onnx
from gazeline.training.saliency.position import CELLS, with_position
from gazeline.training.saliency.samples import Sample, batch_of

BATCH = 8
LOGIT_WEIGHT = 0.15


class Student(Pyramid):
    priors: Tensor

    def __init__(self, pretrained: bool) -> None:
        super().__init__(1, pretrained)
        self.register_buffer("priors", torch.zeros(1, 2, CELLS, CELLS))

    def forward(self, image: Tensor) -> Tensor:
        return with_position(self.content(image), self.priors).exp()

    def as_onnx(self, card: ModelCard) -> bytes:
        return to_onnx(self, "density", [2, 3], asdict(card))


def fit(
    student: Student,
    samples: Sequence[Sample],
    steps: int,
    rate: float,
    random: Generator,
    on_step: Callable[[], None],
    *,
    from_teacher: bool,
) -> None:
    """Measured samples are few and noisy, so with them the batch statistics stay as they are."""

    def loss() -> Tensor:
        images, wanted = batch_of(samples, BATCH, from_teacher, random)
        content = quick_content(student, images)
        target, predicted = (with_position(logits, student.priors) for logits in (wanted, content))
        divergence = (target.exp() * (target - predicted)).sum() / BATCH
        # A teacher's logits are worth learning also where the prior leaves little.
        return divergence + from_teacher * LOGIT_WEIGHT * (content - wanted).var((2, 3)).mean()

    optimise(student.train(from_teacher), loss, steps, rate, on_step)
