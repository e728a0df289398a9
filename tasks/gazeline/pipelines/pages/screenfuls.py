"""Score a stimulus, screenful by screenful."""

import io
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.elements.detecting import detect_elements
from gazeline.elements.scoring import score_elements
from gazeline.inputs.images import Rgb
from gazeline.metrics.page_scores import page_scores
from gazeline.pipelines.pages.stimulus import Stimulus, boxes_as_elements, shifted
from gazeline.regions.boxes import BOX, boxes_of, contains, corners
from gazeline.regions.hotspots import HOTSPOT, hotspots
from gazeline.saliency.maps import Map, density
from gazeline.saliency.models import Model
from gazeline.saliency.network import screen_height
from gazeline.saliency.scanpath import page_scanpath
from gazeline.store.store import Store


@dataclass(frozen=True)
class Screenful:
    number: int
    window_top: int
    top: int
    bottom: int
    saliency: Map
    """Over the whole window."""

    @property
    def new_saliency(self) -> Map:
        """Over the rows that the screenful before does not show."""
        return self.saliency[self.top - self.window_top :]


def screenfuls(stimulus: Stimulus, coarse_maps: Map) -> Iterator[Screenful]:
    width = stimulus.image.shape[1]
    for index, (window_top, top, bottom) in enumerate(stimulus.screens()):
        saliency = density(coarse_maps[index], width, bottom - window_top)
        yield Screenful(index + 1, window_top, top, bottom, saliency)


def _score_screen(
    stimulus: Stimulus, screen: Screenful, regions: pl.DataFrame | None, method: str
) -> pl.DataFrame:
    """The screenful's elements with their scores, in the page's coordinates."""
    found = _elements_on(stimulus, screen, regions)
    window = stimulus.image[screen.window_top : screen.bottom]
    scored = score_elements(shifted(found, -screen.window_top), screen.saliency, method, window)
    return scored.with_columns(found["y", "content_y"])


def _predict_fixations(screen: Screenful, scored: pl.DataFrame, count: int) -> pl.DataFrame:
    path = page_scanpath(screen.new_saliency, count)
    points = path.select("x", "y").to_numpy() + np.array([0, screen.top])
    ranked = scored.drop_nulls("rank").sort(pl.col("content_width") * pl.col("content_height"))
    hits = contains(corners(boxes_of(ranked, "content_")), np.tile(points, 2)[:, None])
    selectors = [ranked["selector"][int(hit.argmax())] if hit.any() else None for hit in hits]
    selector = pl.Series(selectors, dtype=pl.String)
    return path.with_columns(y=pl.Series(points[:, 1]), screen=screen.number, selector=selector)


def _elements_on(
    stimulus: Stimulus, screen: Screenful, regions: pl.DataFrame | None
) -> pl.DataFrame:
    if stimulus.elements is not None:
        return stimulus.elements.filter(pl.col("screen") == screen.number)
    height, width = stimulus.image.shape[:2]
    if regions is None:
        boxes = _found_on(stimulus, screen)
    else:
        # A box above or below the picture still gets its row, on the nearest screenful.
        starts_in_time = (pl.col("y") < screen.bottom) | (screen.bottom == height)
        ends_after = (pl.col("y") + pl.col("height") > screen.top) | (screen.top == 0)
        boxes = regions.filter(starts_in_time & ends_after)
    return boxes_as_elements(boxes, screen.number, screen.top, screen.bottom, width)


def _found_on(stimulus: Stimulus, screen: Screenful) -> pl.DataFrame:
    """A picture's detected elements. One that has none, such as a photo, gets its hotspots."""
    window, is_cut = stimulus.image[screen.window_top : screen.bottom], len(stimulus.screens()) > 1
    found = detect_elements(window, is_cut).with_columns(pl.col("y") + screen.window_top)
    found = found.filter(pl.col("y") + pl.col("height") / 2 >= screen.top)
    if (found["role"] == "image").all() and len(found) < 2:
        found = pl.DataFrame(hotspots(screen.new_saliency), BOX, orient="row").with_columns(
            pl.col("y") + screen.top,
            name=pl.format("hotspot {}", pl.int_range(pl.len()) + 1),
            tag=pl.lit(HOTSPOT),
        )
    suffix = f" of screen {screen.number}" if screen.number > 1 else ""
    return found.with_columns(pl.col("name") + suffix)


def predict_maps(model: Model, stimulus: Stimulus) -> NDArray[np.float16]:
    """A coarse map of each screenful, at the precision at which it is stored and so scored."""
    maps = np.stack([model.predict(stimulus.image[top:end]) for top, _, end in stimulus.screens()])
    peaks = np.maximum(maps.max(axis=(1, 2), keepdims=True), np.finfo(np.float32).tiny)
    return np.asarray(maps / peaks, np.float16)


def read_maps(store: Store, name: str) -> Map:
    """Raises `BadFileError`."""
    try:
        return np.asarray(np.load(io.BytesIO(store.get(name))), np.float32)
    except EOFError, ValueError:
        raise store.damaged(name) from None


def score_stimulus(
    stimulus: Stimulus, maps: Map, regions: pl.DataFrame | None, method: str, fixations: int = 0
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The scored elements of all screenfuls, and so many predicted fixations on each."""
    elements, scanpaths = [], []
    for screen in screenfuls(stimulus, maps):
        elements.append(_score_screen(stimulus, screen, regions, method))
        scanpaths.append(_predict_fixations(screen, elements[-1], fixations))
    return pl.concat(elements), pl.concat(scanpaths)


def first_screen(stimulus: Stimulus, maps: Map) -> tuple[Rgb, Map]:
    """A tall picture that is scored whole has a first screenful all the same."""
    whole = stimulus.image[: stimulus.facts["screen_height"]]
    height = screen_height(whole) if stimulus.elements is None else len(whole)
    return whole[:height], maps[0][: max(1, round(len(maps[0]) * height / len(whole)))]


def first_screen_scores(stimulus: Stimulus, maps: Map, model: Model) -> dict[str, float | None]:
    return page_scores(*first_screen(stimulus, maps), model.version)
