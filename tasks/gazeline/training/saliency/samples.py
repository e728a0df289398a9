"""Pictures with what draws the eye in them, and batches of varied views of those.

A sample's logits are free of position, so they move with the content when it is shifted, mirrored
or pasted. The position prior is added afterwards, and stays where it is.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from gazeline.inputs.images import Rgb
from gazeline.metrics.fixation_maps import Map, fixation_map
from gazeline.saliency.runtime import shrunk, size_for
from gazeline.training.pyramid import STRIDE_PX
from gazeline.training.saliency.examples import Example
from gazeline.training.saliency.position import with_position

AREA_PX = 512 * 288  # at which the student sees a picture
UNSEEN_SHARE = 0.1  # of the prior, which stands in for the viewers that a study did not have


@dataclass(frozen=True)
class Sample:
    image: Rgb
    """At the student's size."""
    content: Map

    @classmethod
    def of(cls, image: Rgb, content: Tensor) -> Sample:
        return cls(shrunk(image, *size_for(image, AREA_PX)), content[0, 0].numpy())


def measured_density(example: Example) -> Tensor:
    """On the student's grid, of the shape (1, 1, rows, columns)."""
    height, width = example.image.shape[:2]
    grid = [side // STRIDE_PX for side in size_for(example.image, AREA_PX)]
    blurred = fixation_map(example.points, width, height, example.sigma_px)
    cells = torch.from_numpy(cv2.resize(blurred, grid, interpolation=cv2.INTER_AREA))
    return (cells / cells.sum())[None, None]


def measured_sample(example: Example, priors: Tensor) -> Sample:
    density = measured_density(example)
    position = with_position(torch.zeros_like(density), priors)
    return Sample.of(example.image, (density / position.exp() + UNSEEN_SHARE).log())


def view_of(image: Rgb, pieces: Sequence[Rgb], random: Generator) -> Rgb:
    """A new picture for the teacher: a part of this one, with parts of the others set into it."""
    shape = (
        random.choice([0.5625, 0.5625, 0.703, 0.75]) if image.shape[1] > min(500, len(image)) else 2
    )
    view = _part(image, shape, random.uniform(0.7, 1), random)
    view = shrunk(view, *size_for(view, 3 * AREA_PX))
    for piece in pieces:
        width, height = (np.array(view.shape[1::-1]) * random.uniform(0.12, 0.55, 2)).astype(int)
        x, y = random.integers([view.shape[1] - width, view.shape[0] - height])
        least = min(1, width / view.shape[1] * 0.8)
        part = _part(
            piece, height / width, random.choice([random.uniform(least, 1), least]), random
        )
        view[y : y + height, x : x + width] = shrunk(part, width, height)
    return view


def _part(image: Rgb, shape: float, share: float, random: Generator) -> Rgb:
    width = max(1, round(min(image.shape[1], len(image) / shape) * share))
    height = max(1, min(len(image), round(width * shape)))
    x, y = random.integers([image.shape[1] - width + 1, len(image) - height + 1])
    return image[y : y + height, x : x + width]


def batch_of(
    samples: Sequence[Sample], size: int, cut_and_paste: bool, random: Generator
) -> tuple[Tensor, Tensor]:
    """Images from 0 to 1 and their content logits, all of one shape."""
    shape = samples[int(random.integers(len(samples)))].image.shape
    alike = [sample for sample in samples if sample.image.shape == shape]
    images, contents = [], []
    for first, second in random.integers(len(alike), size=(size, 2)):
        image, content = _moved(alike[first], random)
        if cut_and_paste and random.random() < 0.4:
            other, its_content = _moved(alike[second], random)
            axis, edge = random.integers(2), random.uniform(0.25, 0.75)
            cut = round(content.shape[axis] * edge)
            image.swapaxes(0, axis)[cut * STRIDE_PX :] = other.swapaxes(0, axis)[cut * STRIDE_PX :]
            content.swapaxes(0, axis)[cut:] = its_content.swapaxes(0, axis)[cut:]
        images.append(image)
        contents.append(content)
    pixels = torch.from_numpy(np.stack(images)).permute(0, 3, 1, 2) / 255
    gain, lift = (
        torch.from_numpy(random.normal(mean, 0.04, (size, 3, 1, 1))).float() for mean in (1, 0)
    )
    return (pixels * gain + lift).clamp(0, 1), torch.from_numpy(np.stack(contents))[:, None]


def _moved(sample: Sample, random: Generator) -> tuple[Rgb, Map]:
    """Shifted and zoomed a little, and sometimes mirrored, with the edges reflected."""
    zoom = np.exp(random.normal(0, 0.07)) * np.array([random.choice([1, 1, 1, -1]), 1])
    shift = random.normal(0, 0.04, 2)
    moved = []
    for array in (sample.image, sample.content):
        size = np.array(array.shape[1::-1])
        matrix = np.column_stack([np.diag(zoom), (size - 1) / 2 * (1 - zoom) + shift * size])
        moved.append(
            np.asarray(cv2.warpAffine(array, matrix, size.tolist(), borderMode=cv2.BORDER_REFLECT))
        )
    return moved[0].astype(np.uint8), moved[1].astype(np.float32)
