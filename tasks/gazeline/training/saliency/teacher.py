"""The teacher: several small read-outs on two large frozen networks, too slow to ship.

With about a hundred stimuli, so few free weights predict better than any network trained on them.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import timm
import torch
from numpy.random import Generator
from torch import Tensor, nn
from torch.nn import functional

from gazeline.inputs.images import Rgb
from gazeline.metrics.fixation_maps import on_image
from gazeline.training.pyramid import DEVICE, STRIDE_PX, normalised, quickly
from gazeline.training.saliency.examples import Example
from gazeline.training.saliency.position import with_position
from gazeline.training.saliency.samples import Samples, as_tensor, content_of, measured_density
from gazeline.training.saliency.views import doubled

# Middle layers tell more about gaze than the last ones do.
VIT, VIT_LAYERS, VIT_PATCH_PX = "vit_base_patch14_dinov2.lvd142m", [4, 7], 14
RESNET, RESNET_STAGE, RESNET_STRIDE_PX = "resnet50.a1_in1k", 3, 16
CELLS = 40 * 23
READ_OUTS, WIDTH = 6, 24
LINEAR_READ_OUTS = 1  # Without context, a read-out carries over better to other kinds of picture.
DROPOUT, WEIGHT_DECAY, RATE = 0.3, 0.5, 1e-3
STEPS, BATCH = 400, 4
PRIOR_STRENGTH = 0.7
NSS_WEIGHT = 0.5
SHARPNESS = {"web": 25 / 16, "road": 25 / 12}
"""The targets are so much less blurred than the maps that models are scored against."""
FULL_WEIGHT_FIXATIONS = 100
VARIANTS, LEAST_CROP = 2, 0.88


class Backbones:
    """The frozen networks."""

    def __init__(self) -> None:
        options = {"pretrained": True, "features_only": True}
        vit = timm.create_model(VIT, out_indices=VIT_LAYERS, dynamic_img_size=True, **options)
        resnet = timm.create_model(RESNET, out_indices=[RESNET_STAGE], **options)
        self._vit = vit.eval().to(DEVICE)
        self._resnet = resnet.eval().to(DEVICE, memory_format=torch.channels_last)

    @torch.no_grad()
    def __call__(self, images: Tensor) -> Tensor:
        """Features of the shape (n, rows, columns, channels), for images as in `Samples`."""
        cell_px = (images[0, 0].numel() / CELLS) ** 0.5
        cells, pixels = [round(side / cell_px) for side in images.shape[2:]], images / 255

        def scaled(step: int) -> Tensor:
            size = [count * step for count in cells]
            return normalised(functional.interpolate(pixels, size, mode="bilinear", antialias=True))

        for_vit, for_resnet = scaled(VIT_PATCH_PX), scaled(RESNET_STRIDE_PX)
        with quickly(DEVICE):
            layers, maps = self._vit(for_vit), self._resnet(for_resnet)[0]
        tokens = (
            functional.layer_norm(own.permute(0, 2, 3, 1).float(), own.shape[1:2]) for own in layers
        )
        return torch.cat([*tokens, maps.permute(0, 2, 3, 1).float()], dim=3)


class Teacher(nn.Module):
    """Each read-out is one group of the convolutions, so they learn side by side but apart."""

    def __init__(self, sample: Tensor, priors: Tensor) -> None:
        """`sample` has the features of some cells, for their mean and spread."""
        super().__init__()

        def convolution(inputs: int, outputs: int, size: int = 1, gap: int = 1) -> nn.Conv2d:
            sides = inputs * READ_OUTS, outputs * READ_OUTS
            margin = size // 2 * gap
            return nn.Conv2d(*sides, size, 1, margin, gap, READ_OUTS, padding_mode="replicate")

        self.priors, self.mean = priors * PRIOR_STRENGTH, sample.mean(0)
        self.spread = sample.std(0) + 0.1 * sample.std(0).mean()
        self.project = nn.Linear(sample.shape[1], WIDTH * READ_OUTS)
        self.near, self.whole = convolution(WIDTH + 2, WIDTH, 3), convolution(WIDTH, WIDTH)
        self.far = convolution(WIDTH, WIDTH, 3, gap=3)
        self.direct, self.in_context = convolution(WIDTH, 1), convolution(WIDTH, 1)
        for last in (self.direct, self.in_context):
            nn.init.zeros_(last.weight)
        self.to(DEVICE)

    def forward(self, features: Tensor, grid: Sequence[int]) -> Tensor:
        """Each read-out's log density, of the shape (n, READ_OUTS, *grid)."""
        count, rows, columns, channels = features.shape
        kept = functional.dropout(
            features.new_ones(count, READ_OUTS, channels), DROPOUT, self.training
        )
        weights = self.project.weight * kept.repeat_interleave(WIDTH, 1) / self.spread
        own = (
            weights @ features.flatten(1, 2).mT
            + (self.project.bias - weights @ self.mean)[..., None]
        )
        own = own.unflatten(2, (rows, columns))
        axes = (torch.linspace(-1, 1, side, device=DEVICE) for side in (rows, columns))
        places = torch.stack(torch.meshgrid(*axes, indexing="ij")).expand(
            count, READ_OUTS, -1, -1, -1
        )
        placed = torch.cat([functional.gelu(own).unflatten(1, (READ_OUTS, WIDTH)), places], 2)
        x = functional.gelu(self.near(placed.flatten(1, 2)))
        x = x + self.whole(x.mean((2, 3), keepdim=True))
        sees_context = (torch.arange(READ_OUTS, device=DEVICE) >= LINEAR_READ_OUTS).view(-1, 1, 1)
        logits = self.direct(own) + self.in_context(x + functional.gelu(self.far(x))) * sees_context
        return with_position(functional.interpolate(logits, grid, mode="bicubic"), self.priors)

    @torch.no_grad()
    def density(self, features: Tensor, grid: Sequence[int]) -> Tensor:
        """The mean of the read-outs."""
        return self.forward(features.float(), grid).exp().mean(1, keepdim=True)

    def label(self, views: Rgb, backbones: Backbones) -> Samples:
        images = as_tensor(views)
        grid = [side // (2 * STRIDE_PX) for side in images.shape[2:]]
        return Samples(images, content_of(self.density(backbones(images), grid).log(), self.priors))


@dataclass(frozen=True)
class Lesson:
    """A stimulus as the read-outs learn it."""

    features: Tensor
    target: Tensor
    weight: float


def lessons_of(example: Example, backbones: Backbones, kind: str) -> Iterator[Lesson]:
    """The whole stimulus, and parts of it. A road is also mirrored, which a page cannot be."""
    random = np.random.default_rng(int(example.fingerprint, 16))
    size = np.array(example.image.shape[1::-1])
    for number in range(VARIANTS):
        sides = (size * random.uniform(LEAST_CROP if number else 1, 1)).round().astype(int)
        corner = random.integers(size - sides + 1)
        (left, top), (right, bottom) = corner, corner + sides
        image, points = example.image[top:bottom, left:right], example.points - corner
        if kind == "road" and number % 2:
            image, points = image[:, ::-1], np.c_[sides[0] - points[:, 0], points[:, 1]]
        if len(points := points[on_image(points, *sides)]):
            part = replace(example, image=np.ascontiguousarray(image), points=points)
            yield Lesson(
                backbones(as_tensor(doubled(part.image)[None])).half(),
                measured_density(part, SHARPNESS[kind]),
                min(1, len(points) / FULL_WEIGHT_FIXATIONS),
            )


def fit_teacher(lessons: Sequence[Lesson], priors: Tensor, random: Generator) -> Teacher:
    """By the likelihood of the fixations, and by their NSS."""
    teacher = Teacher(
        torch.cat([own.features.flatten(0, 2)[::53] for own in lessons]).float(), priors
    )
    optimiser = torch.optim.AdamW(teacher.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, STEPS, pct_start=0.1, anneal_strategy="linear"
    )
    weights = np.array([lesson.weight for lesson in lessons], float)
    for _ in range(STEPS):
        shape = lessons[int(random.choice(len(lessons), p=weights / weights.sum()))].target.shape
        alike = weights * [lesson.target.shape == shape for lesson in lessons]
        batch = [
            lessons[int(at)] for at in random.choice(len(lessons), BATCH, p=alike / alike.sum())
        ]
        predicted = teacher(torch.cat([lesson.features for lesson in batch]).float(), shape[2:])
        spread, mean = torch.std_mean(predicted.exp(), (2, 3), keepdim=True)
        gain = predicted + NSS_WEIGHT * (predicted.exp() - mean) / spread
        optimiser.zero_grad()
        (-(torch.cat([lesson.target for lesson in batch]) * gain).sum() / BATCH).backward()
        optimiser.step()
        schedule.step()
    teacher.eval()
    return teacher
