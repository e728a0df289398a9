"""The three pictures of a page. One that the store already has is not drawn again."""

import re
from collections.abc import Callable

import numpy as np
import polars as pl

from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import UNWRITABLE, encode_jpeg
from gazeline.drawing.region_map import TOP, region_map
from gazeline.drawing.summary_map import summary_map
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.scores import Screenful, screenfuls
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.regions.boxes import BOX
from gazeline.saliency.maps import Map
from gazeline.store.content import ContentFiles, content_name, digest
from gazeline.web.ranking import PICTURES

STYLE = "1"  # Changes whenever the pictures do, so that stored ones are not reused.


def draw_pictures(
    stimulus: Stimulus,
    coarse_maps: Map,
    scored: pl.DataFrame,
    url: str,
    method: str,
    files: ContentFiles,
) -> dict[str, str]:
    image = stimulus.image
    ranked = _ranked_boxes(scored, method, len(coarse_maps))
    title = stimulus.facts.get("title") or ""
    title = (
        title if title and not re.search(UNWRITABLE, title) else re.sub(r"^\w+://|^/.*/", "", url)
    )

    def by_screen(draw: Callable[[Screenful], Rgb]) -> Rgb:
        canvas = np.empty_like(image)
        for screen in screenfuls(stimulus, coarse_maps):
            canvas[screen.top : screen.bottom] = draw(screen)
        return canvas

    def heat(screen: Screenful) -> Rgb:
        whole = heatmap(image[screen.window_top : screen.bottom], screen.saliency)
        return whole[screen.top - screen.window_top :]

    def regions(screen: Screenful) -> Rgb:
        boxes = ranked.filter(pl.col("screen") == screen.number).with_columns(
            pl.col("y") - screen.top
        )
        return region_map(
            image[screen.top : screen.bottom],
            screen.saliency[screen.top - screen.window_top :],
            boxes,
        )

    def summary() -> Rgb:
        # The best of each screenful comes before the second best of any.
        best = (
            ranked.sort("rank", "screen")
            .unique("selector", keep="first", maintain_order=True)
            .head(TOP)
        )
        overview = (0, 0, image.shape[1], stimulus.facts["screen_height"])
        return summary_map(image, best.sort("screen", "rank"), title, overview)

    def keep(draw: Callable[[], Rgb], *made_from: str | bytes) -> str:
        key = digest(STYLE, stimulus.facts["screenshot_path"], coarse_maps.tobytes(), *made_from)
        return files.keep(content_name(key, ".jpg"), lambda: encode_jpeg(draw()))

    boxes = ranked.drop("selector").write_csv()
    return {
        "heatmap_path": keep(lambda: by_screen(heat), "heat"),
        "region_map_path": keep(lambda: by_screen(regions), "regions", boxes),
        "summary_map_path": keep(summary, "summary", boxes, title),
    }


def _ranked_boxes(scored: pl.DataFrame, method: str, screens: int) -> pl.DataFrame:
    """Each method's picture shows the boxes that it ranks by."""
    prefix = "" if method == "inagaki" else "content_"
    is_region = pl.col("role") == "region"
    named = is_region & ~pl.col("text").str.contains(UNWRITABLE)
    caption = pl.format(
        "{} · {}%",
        pl.when(named).then("text").otherwise("role"),
        (pl.col("attention_share") * 100).round(1),
    )
    if screens > 1:
        caption = pl.format("{} · screen {}", caption, "screen")
    return scored.filter(
        pl.col("rank").is_not_null(), pl.col("content_width") * pl.col("content_height") > 0
    ).select(
        *(pl.col(prefix + name).alias(name) for name in BOX),
        "screen",
        "selector",
        "score",
        "rank",
        is_picture=pl.col("role").is_in(PICTURES) | is_region,
        caption=caption,
    )
