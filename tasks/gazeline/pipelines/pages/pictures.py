"""The three pictures of a page. One that the store already has is not drawn again."""

import functools
import re
from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import UNWRITABLE, encode_small_jpeg
from gazeline.drawing.region_map import TOP, region_map
from gazeline.drawing.summary_map import summary_map
from gazeline.elements.backdrops import PICTURES
from gazeline.errors import InputError
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.screenfuls import read_maps, screenfuls
from gazeline.pipelines.pages.stimulus import Stimulus, from_store
from gazeline.regions.boxes import BOX
from gazeline.regions.seen import share_in_words
from gazeline.saliency.maps import Map
from gazeline.store.content import ContentFiles, content_name, digest
from gazeline.store.store import Store

STYLE = "2"  # Changes whenever the pictures do, so that stored ones are not reused.
NAMES = ("screenshot", "heatmap", "region_map", "summary_map")

Page = dict[str, Any]
"""A row of `pages`."""


class Pictures:
    def __init__(
        self, stimulus: Stimulus, maps: Map, scored: pl.DataFrame, url: str, method: str
    ) -> None:
        self._stimulus, self._maps, self._image = stimulus, maps, stimulus.image
        self._ranked = _ranked_boxes(scored, method, len(maps))
        self._title = _title(stimulus.facts.get("title"), url)

    def draw(self, name: str) -> Rgb:
        if name not in NAMES:
            raise InputError(f"There is no picture {name!r}. Choose from {', '.join(NAMES)}.")
        picture: Rgb = getattr(self, name)()
        return picture

    def screenshot(self) -> Rgb:
        return self._image

    def heatmap(self) -> Rgb:
        canvas = np.empty_like(self._image)
        for screen in screenfuls(self._stimulus, self._maps):
            window = heatmap(self._image[screen.window_top : screen.bottom], screen.saliency)
            canvas[screen.top : screen.bottom] = window[screen.top - screen.window_top :]
        return canvas

    def region_map(self) -> Rgb:
        canvas = np.empty_like(self._image)
        for screen in screenfuls(self._stimulus, self._maps):
            boxes = self._ranked.filter(screen=screen.number).with_columns(pl.col("y") - screen.top)
            rows = slice(screen.top, screen.bottom)
            canvas[rows] = region_map(self._image[rows], screen.new_saliency, boxes)
        return canvas

    def summary_map(self) -> Rgb:
        # The best of each screenful comes before the second best of any.
        best = self._ranked.sort("rank", "screen").filter(pl.col("selector").is_first_distinct())
        overview = (0, 0, self._image.shape[1], self._stimulus.facts["screen_height"])
        return summary_map(
            self._image, best.head(TOP).sort("screen", "rank"), self._title, overview
        )

    def save(self, files: ContentFiles, page: Page) -> dict[str, str]:
        """Columns of `pages`."""
        return _keep(files, page, self._ranked, lambda: self)


def stored_pictures(store: Store, page: Page, elements: pl.DataFrame) -> Pictures:
    """From a row of `pages` and its rows of `elements`. Raises `BadFileError`."""
    stimulus = from_store(ContentFiles(store), page["capture_path"]).unpack()
    return Pictures(
        stimulus, read_maps(store, page["saliency_path"]), elements, page["url"], page["method"]
    )


def save_stored(store: Store, page: Page, elements: pl.DataFrame) -> dict[str, str]:
    """As `Pictures.save`. The capture is read only if a picture has to be drawn."""
    ranked = _ranked_boxes(elements, page["method"], page["screens"])
    pictures = functools.cache(lambda: stored_pictures(store, page, elements))
    return _keep(ContentFiles(store), page, ranked, pictures)


def _keep(
    files: ContentFiles, page: Page, ranked: pl.DataFrame, pictures: Callable[[], Pictures]
) -> dict[str, str]:
    boxes, title = ranked.drop("selector").write_csv(), _title(page.get("title"), page["url"])
    made_from = {"heatmap": (), "region_map": (boxes,), "summary_map": (boxes, title)}

    def drawn(kind: str) -> bytes:
        return encode_small_jpeg(pictures().draw(kind))

    names = {
        kind: content_name(digest(STYLE, page["saliency_path"], kind, *own), ".jpg")
        for kind, own in made_from.items()
    }
    files.keep_all({name: functools.partial(drawn, kind) for kind, name in names.items()})
    return {f"{kind}_path": name for kind, name in names.items()}


def _title(title: str | None, url: str) -> str:
    return (
        title if title and not re.search(UNWRITABLE, title) else re.sub(r"^\w+://|^/.*/", "", url)
    )


def _ranked_boxes(scored: pl.DataFrame, method: str, screens: int) -> pl.DataFrame:
    """Each method's picture shows the boxes that it ranks by."""
    prefix = "" if method == "inagaki" else "content_"
    is_region = pl.col("role") == "region"
    named = is_region & ~pl.col("text").str.contains(UNWRITABLE)
    label = pl.when(named).then("text").otherwise("role")
    shares = pl.Series(map(share_in_words, scored["attention_share"]), dtype=pl.String)
    caption = pl.format("{} · {}", label, "shares")
    if screens > 1:
        caption = pl.format("{} · screen {}", caption, "screen")
    has_area = pl.col("content_width") * pl.col("content_height") > 0
    box = (pl.col(prefix + name).alias(name) for name in BOX)
    is_picture = pl.col("role").is_in(PICTURES) | is_region
    ranked = scored.with_columns(shares=shares).drop_nulls("rank").filter(has_area)
    return ranked.select(
        *box, "screen", "selector", "score", "rank", is_picture=is_picture, caption=caption
    )
