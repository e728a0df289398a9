"""`gazeline.score_page`: one page in this process, with no store and no cluster."""

import atexit
import functools
import os
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl
from PIL import Image

from gazeline.browser.browser import Browser
from gazeline.browser.memory import DEFAULT_MEMORY_MB
from gazeline.browser.options import BrowserOptions, CaptureOptions
from gazeline.browser.visit import Capture
from gazeline.crawl.robots import RobotsCache
from gazeline.crawl.sites import PolitenessOptions
from gazeline.crawl.sources import parse_source
from gazeline.drawing.marks import encode_jpeg
from gazeline.engine.reports import notebook_html
from gazeline.engine.throttling import wait_and_request
from gazeline.errors import InputError, ItemError, PageError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import StrPath
from gazeline.pipelines.config import load_settings
from gazeline.pipelines.pages import PIPELINE
from gazeline.pipelines.pages.candidates import pages_of
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.pictures import Pictures
from gazeline.pipelines.pages.report import PREVIEWED
from gazeline.pipelines.pages.screenfuls import (
    first_screen_scores,
    predict_maps,
    score_stimulus,
    screenfuls,
)
from gazeline.pipelines.pages.settings import PagesSettings, ScoringOptions
from gazeline.pipelines.pages.stimulus import from_capture
from gazeline.pipelines.pages.tables import ELEMENTS, SCANPATHS
from gazeline.pipelines.pages.visits import Visitor
from gazeline.redaction import redact
from gazeline.regions.files import read_regions
from gazeline.saliency.maps import Map
from gazeline.saliency.models import load_model
from gazeline.store.table import Table

_GROUPS = (CaptureOptions, BrowserOptions, ScoringOptions, PolitenessOptions)
_SETTINGS = {"sites", *(name for group in _GROUPS for name in group.model_fields)}


@dataclass(frozen=True, eq=False)
class ScoredPage:
    """A page with its predicted attention. A notebook shows its heat map and its top elements.

    Attributes:
        url: The address or file as given, without secrets.
        title: The page's title. None for a picture.
        notes: What was amiss with the capture, such as a request that never ended.
        elements: The rows that the table `elements` would get, without the ids.
        scanpath: The predicted fixations, as in the table `scanpaths`.
        saliency: A float32 map of the screenshot's height and width. A whole screenful sums to 1.
        scores: `focus`, `clutter` and their percentiles, as in the table `pages`.
    """

    url: str
    title: str | None
    notes: list[str]
    elements: pl.DataFrame = field(repr=False)
    scanpath: pl.DataFrame = field(repr=False)
    saliency: Map = field(repr=False)
    scores: dict[str, float | None] = field(repr=False)
    _pictures: Pictures = field(repr=False)

    def picture(self, name: str = "heatmap") -> Image.Image:
        """Draw one of the page's pictures.

        Args:
            name: `screenshot`, `heatmap`, `region_map` or `summary_map`.

        Returns:
            A Pillow image, to show, to `save`, or to pass to `numpy.asarray`.

        Raises:
            InputError: There is no such picture.
        """
        return Image.fromarray(self._pictures.draw(name))

    def _repr_html_(self) -> str:
        ranked = self.elements.drop_nulls("rank").sort("screen", "rank")[PREVIEWED]
        lines = [*filter(None, [self.title, self.url]), *self.notes]
        return notebook_html(lines, encode_jpeg(self._pictures.heatmap()), ranked)


def score_page(
    source: StrPath,
    *,
    viewport: str | None = None,
    config: StrPath | None = None,
    **settings: Any,
) -> ScoredPage:
    """Capture one page, predict attention on it and rank its elements. Nothing is stored.

    The browser stays open for the next call, and ends with Python. The numbers are those that
    `gazeline pages` gives, and so are robots.txt, the limits for a host and the address rule.

    Args:
        source: A URL, an HTML file or a picture.
        viewport: A name such as `phone`, or `WIDTHxHEIGHT`. Without it, the first of `viewports`.
        config: A settings file. Without it, `GAZELINE_CONFIG` or `./gazeline.toml`.
        **settings: Those of `pages` for capturing and scoring, such as `full_page=True`.

    Returns:
        The page, with its `elements`, its `saliency` and its `picture`.

    Raises:
        InputError: The source or a setting is wrong.
        PageError: The page could not be captured. Its `status` says why.

    Example:
        >>> page = gazeline.score_page("shop.html", viewport="phone")
        >>> page.elements.filter(rank=1)["text"].item()
        'Paper lanterns'
        >>> page.picture("heatmap").size
        (390, 844)
    """
    given, files = settings | ({"viewports": viewport} if viewport else {}), Files()
    if idle := sorted(given.keys() & PagesSettings.model_fields.keys() - _SETTINGS):
        raise InputError(f"`{idle[0]}` is a setting for whole runs. Use gazeline.run for it.")
    own: PagesSettings = load_settings(PIPELINE, given, config)
    if "viewports" in given and len(own.viewports) > 1:
        raise InputError("score_page takes one viewport. Call it once for each.")
    found, credentials = parse_source(os.fspath(source).strip()), Credentials.read(own, files)
    if found.failure or found.kind == "sitemap":
        raise InputError(str(found.failure or f"{redact(found.given)} is a sitemap, not a page."))
    credentials.note_login(found)
    regions = read_regions(files, own.regions) if own.regions else None
    item = replace(next(pages_of(found, credentials, regions)), depth_left=0)
    if "regions" in given and not item.regions:
        raise InputError(f"No box in {own.regions} is for a picture called {item.url}.")
    model = load_model(own.model, files)
    browser = _browser(own.browser, own.sandbox, own.memory_mb or DEFAULT_MEMORY_MB)
    visitor = Visitor(credentials, files, browser, wait_and_request, _robots(own.offline))
    try:
        if item.kind == "image":
            stimulus = visitor.read_picture(item, _unsaved).unpack()
        else:
            [capture] = visitor.capture(item)
            assert isinstance(capture, Capture)
            stimulus = from_capture(capture, browser.version(), _unsaved).unpack()
    except ItemError as failure:
        raise PageError(f"{item.url} could not be captured: {failure}", failure.status) from None
    maps = predict_maps(model, stimulus).astype(np.float32)
    scored, scanpath = score_stimulus(stimulus, maps, item.boxes, own.method, own.fixations)
    return ScoredPage(
        item.url,
        stimulus.facts.get("title"),
        stimulus.facts.get("notes", []),
        _as_in(ELEMENTS, scored),
        _as_in(SCANPATHS, scanpath),
        np.vstack([screen.new_saliency for screen in screenfuls(stimulus, maps)]),
        first_screen_scores(stimulus, maps, model),
        Pictures(stimulus, maps, scored, item.url, own.method),
    )


def _unsaved(data: bytes, ending: str) -> str:
    return ""


def _as_in(table: Table, rows: pl.DataFrame) -> pl.DataFrame:
    own = table.select(rows).with_columns(run_id=pl.lit(""), page_id=pl.lit(""))
    return pl.DataFrame(table.conform(own)).drop("run_id", "page_id")


@functools.cache
def _browser(program: str | None, sandbox: bool, memory_mb: float) -> Browser:
    browser = Browser(program, sandbox, memory_mb)
    atexit.register(browser.close)
    return browser


_robots = functools.cache(lambda offline: RobotsCache())
