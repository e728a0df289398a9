"""Train the detector of elements on captures, and score it on sites that it has not seen."""

import functools
from collections.abc import Callable, Sequence

import cv2
import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.nn import functional

from gazeline.elements.detecting import AREA_PX, ROLES, ElementDetector
from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import corners, iou
from gazeline.saliency.runtime import shrunk, size_for
from gazeline.training.ahead import made_ahead
from gazeline.training.detector.centres import Finder, as_batch, decoded, detection_loss
from gazeline.training.detector.scenes import Scene
from gazeline.training.elements.screens import Screen
from gazeline.training.progress import Progress
from gazeline.training.pyramid import DEVICE, optimise, to_onnx

RATE = 4e-3
HELD_OUT_EVERY = 10
CROPS = ((1, 0.3), (0.55, 0.55), (0.55, 0.55), (1, 1))
"""Of a screenful's sides. Wide ones teach long lines, and whole ones large pictures."""
MOST_ZOOM = 1.35
THINNEST_PX = 4
SCREENS_KEPT = 3000  # in memory


class ElementFinder(Finder):
    def forward(self, image: Tensor) -> Tensor:
        """Shape (1, 6, cells): corner, size, confidence and role. Only peaks are confident."""
        content = self.content(image)
        logits, edges = decoded(content)
        confidence = logits.sigmoid() * (logits >= functional.max_pool2d(logits, 3, 1, 1))
        role = content[:, 5:].argmax(1, keepdim=True).float()
        return torch.cat([edges[:, :2], edges[:, 2:] - edges[:, :2], confidence, role], 1).flatten(
            2
        )


def train_elements(
    screens: Sequence[Screen], steps: int, batch: int, seed: int, progress: Progress
) -> tuple[bytes, float, int]:
    """The ONNX file, the share of held-out screenfuls' top ten that it finds, and their count."""
    torch.manual_seed(seed)
    random = np.random.default_rng(seed)
    sites = random.permutation(sorted({screen.site for screen in screens}))
    if len(sites) < 2:
        raise InputError("Training needs captures of at least two sites.")
    held_out = set(sites[::HELD_OUT_EVERY])
    by_size: dict[tuple[int, int], list[Screen]] = {}
    for screen in (known := [screen for screen in screens if screen.site not in held_out]):
        by_size.setdefault(screen.size, []).append(screen)
    read = functools.lru_cache(SCREENS_KEPT)(lambda screen: screen.read())

    def make(own: Generator) -> list[np.ndarray]:
        alike = by_size[known[int(own.integers(len(known)))].size]
        shares, whole = own.choice(CROPS), size_for(read(alike[0]), AREA_PX)
        size = np.ceil(shares * whole / 32).astype(int) * 32
        chosen = own.integers(len(alike), size=max(1, round(batch / shares.prod())))
        return as_batch(
            [_view(alike[at], read, size, whole, own) for at in chosen.tolist()], THINNEST_PX
        )

    finder = ElementFinder(pretrained=True, classes=len(ROLES)).to(DEVICE)
    finder.freeze_first_layers()
    batches, advance = made_ahead(make, steps, random), progress("Training", steps)
    optimise(finder.train(), lambda: detection_loss(finder, next(batches)), steps, RATE, advance)
    model = to_onnx(finder, "boxes", [2], {"roles": ROLES})
    detector, unseen = ElementDetector(model), [own for own in screens if own.site in held_out]
    found = [
        iou(own.edges[:10, None], corners(detector.detect(own.read())[:, :4])).max(1, initial=0)
        for own in unseen
    ]
    return model, float(np.mean(np.concatenate(found) >= 0.5)), len(unseen)


def _view(
    screen: Screen,
    read: Callable[[Screen], Rgb],
    size: np.ndarray,
    whole: tuple[int, int],
    random: Generator,
) -> Scene:
    """A crop of that size, at about the scale at which the detector would see the screenful."""
    image, zoom = read(screen), MOST_ZOOM ** random.uniform(-1, 1)
    full = np.array(image.shape[1::-1])
    sides = np.minimum(size / whole * full / zoom * random.uniform(0.95, 1.05, 2), full).astype(int)
    left, top = corner = random.integers(full - sides + 1)
    view = shrunk(image[top : top + sides[1], left : left + sides[0]], *size.tolist())
    moved = (screen.edges * np.tile(full / screen.size, 2) - np.tile(corner, 2)) * np.tile(
        size / sides, 2
    )
    edges = moved.clip(0, np.tile(size, 2))
    kept = (edges[:, 2:] > edges[:, :2]).all(axis=1)
    return Scene(
        _restyled(view, random), edges[kept], np.zeros(kept.sum(), bool), screen.roles[kept]
    )


def _restyled(view: Rgb, random: Generator) -> Rgb:
    """Other colours, a dark theme, a grey wireframe, or the blocks of a JPEG."""
    mix = np.eye(3, 4)
    if random.random() < 0.5:
        mix = random.permutation(mix)
    if random.random() < 0.1:
        mix[:, :3] = 1 / 3
    if random.random() < 0.25:
        mix = np.column_stack([mix[:, :3] - 1.9 / 3, np.full(3, 245)])
    if random.random() < 0.4:
        mix *= (gain := random.uniform(0.65, 1, (3, 1)))
        mix[:, 3] += (1 - gain[:, 0]) * random.uniform(0, 255)
    view = np.asarray(cv2.transform(view, mix), np.uint8)
    if random.random() < 0.15:
        jpeg = cv2.imencode(".jpg", view, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 95))])[
            1
        ]
        view = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR), np.uint8)
    return view
