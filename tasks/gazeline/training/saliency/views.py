"""New pictures for the teacher to label: parts of the given ones, recombined and recoloured."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from gazeline.inputs.images import Rgb
from gazeline.saliency.runtime import shrunk, size_for

AREA_PX = 576 * 320  # at which the student sees a picture
SHAPES = {
    "web": (0.5625, 0.5625, 0.5625, 0.5625, 0.625, 0.703, 0.703, 0.75, 1.78, 2.16),
    "road": (0.5625, 0.5625, 0.75, 0.8),
}
"""Height over width, each as often as it should be drawn."""
PIECES = {"web": (0, 0, 0, 2, 4, 6), "road": (0,)}

AnyPicture = Callable[[Generator, bool], Rgb]
"""Draws a picture, for a view that is upright or not."""


def doubled(image: Rgb) -> Rgb:
    """At twice the student's size, from which a shift and a halving give what it sees in use."""
    return shrunk(image, *(2 * side for side in size_for(image, AREA_PX)))


def batch_of_views(any_picture: AnyPicture, kind: str, size: int, random: Generator) -> Rgb:
    """Of one shape, at twice the student's size."""
    shape = random.choice(SHAPES[kind])
    width, height = size_for(np.empty((round(1000 * shape), 1000, 0), np.uint8), AREA_PX)
    whole = np.empty((size, 2 * height, 2 * width, 3), np.uint8)
    for view in whole:
        view[:] = shrunk(_part(any_picture(random, shape > 1), shape, 0.65, random), *_size(view))
        for _ in range(random.choice(PIECES[kind])):
            patch = _patch(view, 0.12, 0.55, random)
            least = len(patch) / len(view) if random.random() < 0.5 else 0.8
            piece = _part(any_picture(random, False), len(patch) / patch.shape[1], least, random)
            patch[:] = shrunk(piece, *_size(patch))
        _recolour(view, kind, random)
    return whole


def _size(image: Rgb) -> tuple[int, int]:
    return image.shape[1], len(image)


def _patch(view: Rgb, least: float, most: float, random: Generator) -> Rgb:
    width, height = (np.array(_size(view)) * random.uniform(least, most, 2)).astype(int)
    x, y = random.integers([view.shape[1] - width, len(view) - height])
    return view[y : y + height, x : x + width]


def _part(image: Rgb, shape: float, least: float, random: Generator) -> Rgb:
    """A crop of that shape, from the largest that fits down to `least` of its sides."""
    share = min(1, random.uniform(least, 1.1))
    width = max(1, round(min(image.shape[1], len(image) / shape) * share))
    height = max(1, min(len(image), round(width * shape)))
    x, y = random.integers([image.shape[1] - width + 1, len(image) - height + 1])
    return image[y : y + height, x : x + width]


def _recolour(view: Rgb, kind: str, random: Generator) -> None:
    """Pages also get other hues and dark themes; roads are mirrored and get other light."""
    mix = np.eye(3, 4)
    if kind == "road":
        if random.random() < 0.5:
            cv2.flip(view, 1, view)
        mix[:, :3] += (1 / 3 - np.eye(3)) * random.uniform(-0.3, 0.7)
        mix *= random.normal(1, 0.06, (3, 1)) * random.uniform(0.65, 1.2)
    elif (draw := random.random()) < 0.15:
        mix = random.permutation(mix)
    elif draw < 0.25:  # Light and dark change places, and hues stay.
        mix = np.column_stack([np.eye(3) - 1.9 / 3, np.full(3, 245)])
    else:
        return
    cv2.transform(view, mix, view)
