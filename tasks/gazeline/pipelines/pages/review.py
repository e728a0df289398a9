"""A design review as the terminal, a client and a spreadsheet get it."""

import base64
import itertools
import logging
import re
from dataclasses import dataclass
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from rich.table import Table

from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import encode_jpeg
from gazeline.engine.reports import templates
from gazeline.inputs.locations import is_http
from gazeline.pipelines.pages.screenfuls import screenfuls
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.summaries import scores_in_words
from gazeline.pipelines.pages.variants import Variant, area_table, only_pages, variants_by_viewport
from gazeline.pipelines.pages.verdicts import Verdict, verdicts
from gazeline.regions.files import RegionFile, read_regions
from gazeline.regions.seen import share_in_words
from gazeline.saliency.runtime import shrunk
from gazeline.store.run import Run
from gazeline.store.store import BadFileError
from gazeline.terminal import out, plain, say

PICTURE_WIDTH_PX = 1280
COLUMNS = ["viewport", "area", "variant", "url", "screen", "x", "y", "width", "height"]
COLUMNS += ["attention_share", "seen_probability", "wins", "verdict"]

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Review:
    """Of the variants at one viewport."""

    viewport: str
    variants: list[Variant]
    verdicts: list[Verdict]

    @classmethod
    def of(cls, viewport: str, variants: list[Variant], regions: RegionFile | None) -> Review:
        labels = [variant.label for variant in variants]
        return cls(viewport, variants, verdicts(area_table(variants, regions), labels))


def reviews_of(runs: list[Run], settings: PagesSettings) -> list[Review]:
    """One for each viewport that all the runs have. Each run must be of one address."""
    store, sides = runs[0].store, list(map(only_pages, runs))
    if not all(sides):
        return []
    regions = read_regions(store.files, settings.regions) if settings.regions else None
    try:
        by_viewport = variants_by_viewport(store, sides, settings)
    except BadFileError as error:
        logger.warning("The variants cannot be reviewed. %s", error)
        return []
    if regions and len(by_viewport) > 1:
        viewport = next(iter(by_viewport))
        logger.warning("Boxes fit one viewport, so the areas are measured at %s alone.", viewport)
        by_viewport = {viewport: by_viewport[viewport]}
    return [Review.of(viewport, variants, regions) for viewport, variants in by_viewport.items()]


def print_review(review: Review) -> None:
    for variant in review.variants:
        say(f"{variant.label}: {variant.page['url']} ({variant.page['viewport']})", "bold")
    labels = [variant.label for variant in review.variants]
    table = Table("Area", *labels, box=None, header_style="dim")
    for verdict in review.verdicts:
        rows = (verdict.rows.get(label) for label in labels)
        cells = (share_in_words(row["attention_share"]) if row else "\u2013" for row in rows)
        table.add_row(plain(verdict.area), *cells)
    out.print(table)
    for verdict in review.verdicts:
        say(f"{verdict.area}: {verdict.sentence}")
    say()


def review_table(reviews: list[Review]) -> pl.DataFrame:
    rows = [
        row
        | {"viewport": review.viewport, "url": variant.page["url"], "verdict": verdict.sentence}
        | {"wins": variant.label == verdict.winner}
        for review in reviews
        for verdict in review.verdicts
        for variant in review.variants
        if (row := verdict.rows.get(variant.label))
    ]
    return pl.DataFrame([{name: row[name] for name in COLUMNS} for row in rows], COLUMNS)


def review_html(reviews: list[Review], title: str) -> str:
    """One file that needs nothing else."""
    template = templates("gazeline.pipelines.pages").get_template("review.html.j2")
    values = {"reviews": reviews, "title": title, "today": date.today()}
    return template.render(values, shown=_shown, scores_in_words=scores_in_words)


def _shown(variant: Variant, review: Review) -> dict[str, Any]:
    """The screenfuls down to the last that has an area, in each variant alike."""
    last = max((row["screen"] for own in review.verdicts for row in own.rows.values()), default=1)
    image, maps = variant.scored.stimulus.image, variant.scored.maps
    windows = [
        heatmap(image[screen.window_top : screen.bottom], screen.saliency)[
            screen.top - screen.window_top :
        ]
        for screen in itertools.islice(screenfuls(variant.scored.stimulus, maps), last)
    ]
    heat = np.vstack(windows)
    height, width = heat.shape[:2]
    zoom = min(1, PICTURE_WIDTH_PX / width)
    plain_jpeg, heat_jpeg = (
        base64.b64encode(
            encode_jpeg(shrunk(own, round(width * zoom), max(1, round(height * zoom))))
        ).decode()
        for own in (image[:height], heat)
    )
    faint = variant.scored.elements.filter("fails_contrast").sort("screen", "rank")
    return {
        "name": re.sub(r"^\w+://", "", url)
        if is_http(url := variant.page["url"])
        else url.rpartition("/")[2].replace("#page=", ", page "),
        "width": width,
        "height": height,
        "design": plain_jpeg,
        "heat": heat_jpeg,
        "faint": faint["text", "contrast"].head(3).rows(),
    }
