"""The three pictures of a page. One that the store already has is not drawn again."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import UNWRITABLE, encode_jpeg
from gazeline.drawing.region_map import TOP, region_map
from gazeline.drawing.summary_map import summary_map
from gazeline.elements.backdrops import PICTURES
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.screenfuls import screenfuls
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.regions.boxes import BOX
from gazeline.regions.seen import share_in_words
from gazeline.saliency.maps import Map
from gazeline.store.content import ContentFiles, content_name, digest

STYLE = "1"  # Changes whenever the pictures do, so that stored ones are not reused.


class Pictures:
    def __init__(
        self, stimulus: Stimulus, maps: Map, scored: pl.DataFrame, url: str, method: str
    ) -> None:
        self._stimulus, self._maps, self._image = stimulus, maps, stimulus.image
        self._ranked, title = _ranked_boxes(scored, method, len(maps)), stimulus.facts.get("title")
        address = re.sub(r"^\w+://|^/.*/", "", url)
        self._title: str = title if title and not re.search(UNWRITABLE, title) else address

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

    def save(self, files: ContentFiles) -> dict[str, str]:
        """Columns of `pages`."""
        source = STYLE, self._stimulus.facts["screenshot_path"], self._maps.tobytes()

        def keep(draw: Callable[[], Rgb], *made_from: str) -> str:
            name = content_name(digest(*source, *made_from), ".jpg")
            return files.keep(name, lambda: encode_jpeg(draw()))

        boxes = self._ranked.drop("selector").write_csv()
        return {
            "heatmap_path": keep(self.heatmap, "heat"),
            "region_map_path": keep(self.region_map, "regions", boxes),
            "summary_map_path": keep(self.summary_map, "summary", boxes, self._title),
        }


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
