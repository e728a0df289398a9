"""Labelled pictures, and the varied views of them that a detector trains on."""

import functools
import re
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from gazeline.inputs.files import Files
from gazeline.inputs.images import Rgb, decode_image
from gazeline.regions.boxes import Boxes, Mask, corners
from gazeline.road.labels import Labels

Pictures = Sequence[tuple[str, Labels]]

LONGEST_SIDE_PX = 1280
ROTATION_DEG, BRIGHTNESS = 10, 0.1  # as in the paper
HELD_OUT_EVERY = 4


@dataclass(frozen=True)
class Scene:
    image: Rgb
    edges: Boxes
    """The corners of each box."""
    doubtful: Mask
    classes: np.ndarray | int = 0
    look_alikes: Boxes | None = None
    """Corners, too."""


def split(pictures: Pictures) -> tuple[Pictures, Pictures]:
    """Those to train on and those held out: by the set's own folders, or else every fourth."""
    held = [
        bool(re.search(r"/(val|valid|validation|test)\d*/(images/)?[^/]+$", path))
        for path, _ in pictures
    ]
    if all(held) or not any(held):
        held = [number % HELD_OUT_EVERY == 1 for number in range(len(pictures))]
    pairs = list(zip(pictures, held, strict=True))
    return [picture for picture, out in pairs if not out], [
        picture for picture, out in pairs if out
    ]


class Scenes:
    """Sets of pictures. A small set is drawn from more often than its size alone would have it."""

    def __init__(self, files: Files, sets: Sequence[Pictures]) -> None:
        self._files, self._pictures = files, [picture for own in sets for picture in own]
        weights = np.concatenate([[len(own) ** -0.5] * len(own) for own in sets if own])
        self._chances = np.cumsum(weights / weights.sum())
        self.read = functools.lru_cache(1400)(self._read)
        bare = [all(all(labels.doubtful) for _, labels in own) for own in sets]
        self.is_background = np.repeat(bare, list(map(len, sets)))
        """For each picture, whether its whole set has no board."""
        self.with_boards = [
            n for n, (_, labels) in enumerate(self._pictures) if not all(labels.doubtful)
        ]

    def __len__(self) -> int:
        return len(self._pictures)

    def any(self, random: Generator) -> Scene:
        return self.read(min(int(self._chances.searchsorted(random.random())), len(self) - 1))

    def _read(self, number: int) -> Scene:
        path, labels = self._pictures[number]
        image = decode_image(self._files.read(path), path)
        edges = corners(labels.in_pixels(image.shape[1], image.shape[0])[:, :4])
        zoom = min(1, LONGEST_SIDE_PX / max(image.shape))
        small = cv2.resize(image, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        alike = corners(np.array(labels.look_alikes)[:, :4]) * zoom if labels.look_alikes else None
        doubtful = np.array(labels.doubtful, bool)
        return Scene(np.asarray(small, np.uint8), edges * zoom, doubtful, look_alikes=alike)


def cropped(
    scene: Scene, centre: Sequence[float], zoom: float, size: tuple[int, int], random: Generator
) -> Scene:
    """A view of that size around a point, sometimes turned. A box mostly cut off is doubtful."""
    image, shrink = scene.image, 1
    while zoom * shrink < 0.6 and min(image.shape[:2]) > 3:
        half = cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        image, shrink = np.asarray(half, np.uint8), shrink * 2
    angle = np.deg2rad(random.uniform(-ROTATION_DEG, ROTATION_DEG) * (random.random() < 0.25))
    stretch = np.exp(random.normal(0, 0.12)) ** np.array([1, -1]) * [random.choice([1, 1, -1]), 1]
    linear = (
        zoom * stretch[:, None] * [[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]]
    )
    offset = np.array(size) / 2 - linear @ centre
    view = cv2.warpAffine(
        image, np.column_stack([linear * shrink, offset]), size, borderValue=(114, 114, 114)
    )
    points = scene.edges[:, [0, 1, 2, 1, 2, 3, 0, 3]].reshape(-1, 4, 2) @ linear.T + offset
    whole = np.hstack([points.min(axis=1), points.max(axis=1)])
    edges = whole.clip(0, size * 2)
    shown = (edges[:, 2:] - edges[:, :2]).prod(axis=1) / (whole[:, 2:] - whole[:, :2]).prod(axis=1)
    kept = shown > 0
    return Scene(np.asarray(view, np.uint8), edges[kept], (scene.doubtful | (shown < 0.45))[kept])


def augmented(image: Rgb, random: Generator) -> Rgb:
    """Another day and another camera: brightness, haze, a colour cast, blur and noise."""
    saturation = random.uniform(0.45, 1.2)
    colour = saturation * np.eye(3) + (1 - saturation) / 3
    contrast = random.uniform(0.45, 1) if random.random() < 0.4 else 1
    gain = random.uniform(1 - BRIGHTNESS, 1 + BRIGHTNESS) * np.exp(random.normal(0, 0.04, (3, 1)))
    haze = np.full(3, (1 - contrast) * random.uniform(0, 190))
    view = cv2.transform(image, np.column_stack([colour * contrast * gain, haze]))
    if random.random() < 0.2:
        view = cv2.GaussianBlur(view, (3, 3), random.uniform(0.4, 1))
    if random.random() < 0.25:
        noise = random.standard_normal(view.shape, np.float32) * random.uniform(1, 7)
        view = cv2.add(view, noise, dtype=cv2.CV_8U)
    return np.asarray(view, np.uint8)
