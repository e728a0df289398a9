"""What a saliency model learns from: the stimuli and fixations of `gaze` runs."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from polars import col

from gazeline.errors import InputError
from gazeline.inputs.images import Rgb, decode_image
from gazeline.metrics.fixation_maps import Points, on_image
from gazeline.pipelines.gaze.tables import FIXATIONS, STIMULI
from gazeline.saliency.network import fingerprint, screen_height
from gazeline.saliency.runtime import shrunk
from gazeline.store.reading import read_rows
from gazeline.store.run import Run

FEWEST_FIXATIONS = 5
LARGEST_AREA_PX = 1_400_000


@dataclass(frozen=True)
class Example:
    name: str
    image: Rgb
    points: Points
    sigma_px: float
    fingerprint: str

    @property
    def site(self) -> str:
        """A URL's host, or how a file name's first word begins, as `insta` and `instagram` do.

        One site is never on both sides of a split.
        """
        found = re.match(r"\w+://([^/]+)|(?:.*/)?([^\W\d_]{3,})(?![^\W_])", self.name)
        return (found[1] or found[2][:4] if found else self.name).lower()


def read_examples(run: Run, sigma_px: float) -> Iterator[Example]:
    """A tall page gives its first screenful. A large picture is made smaller, to fit in memory."""
    wanted = col("included") & col("on_stimulus")
    fixations = read_rows(run, FIXATIONS, wanted).partition_by("stimulus", as_dict=True)
    for name, path in read_rows(run, STIMULI)["stimulus", "picture_path"].drop_nulls().rows():
        if (name,) in fixations:
            whole = decode_image(run.store.get(path), name)
            image, points = whole[: screen_height(whole)], fixations[name,]["x", "y"].to_numpy()
            zoom = min(1, np.sqrt(LARGEST_AREA_PX * 3 / image.size))
            image = shrunk(image, *(round(side * zoom) for side in image.shape[1::-1]))
            points = points[on_image(points * zoom, image.shape[1], image.shape[0])] * zoom
            if len(points) >= FEWEST_FIXATIONS:
                yield Example(name, image, points, sigma_px * zoom, fingerprint(whole))


def folds(examples: Sequence[Example], count: int, seed: int) -> list[int]:
    """Each example's fold. Sites are dealt out in turn, in a seeded order within each shape."""
    groups = [example.site for example in examples]
    if len(set(groups)) < count:  # Names such as image_1 and image_2 do not tell a site.
        groups = [example.name for example in examples]
    if len(set(groups)) < count:
        raise InputError(f"Training needs at least {count} stimuli with fixations.")
    shapes = {
        key: round(len(example.image) / example.image.shape[1], 1)
        for key, example in zip(groups, examples, strict=True)
    }
    order = sorted(np.random.default_rng(seed).permutation(sorted(shapes)), key=shapes.__getitem__)
    fold_of = {group: number % count for number, group in enumerate(order)}
    return [fold_of[group] for group in groups]
