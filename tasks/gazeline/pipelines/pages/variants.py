"""Variants of one design, and the attention that each named area gets in each."""

import string
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from polars import col

from gazeline.elements.changes import Comparison
from gazeline.elements.detecting import DETECTED
from gazeline.elements.views import View
from gazeline.errors import InputError
from gazeline.pipelines.pages.comparing import Scored
from gazeline.pipelines.pages.items import IMAGE_VIEWPORT
from gazeline.pipelines.pages.screenfuls import (
    first_screen_scores,
    predict_maps,
    score_stimulus,
    screenfuls,
)
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.stimulus import Stimulus, from_store
from gazeline.pipelines.pages.tables import PAGES
from gazeline.regions.boxes import BOX, boxes_of, score_boxes
from gazeline.regions.files import RegionFile
from gazeline.regions.hotspots import HOTSPOT
from gazeline.regions.seen import seen_probability
from gazeline.saliency.maps import Map
from gazeline.saliency.models import load_model
from gazeline.store.content import ContentFiles
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.store import Store
from gazeline.terminal import shortened

LABELS = string.ascii_uppercase
DEFAULT_AREAS = 5
AREA_SCHEMA = pl.Schema(
    {
        "area": pl.String(),
        "screen": pl.Int32(),
        **dict.fromkeys((*BOX, "attention_share"), pl.Float64()),
    }
)


@dataclass(frozen=True)
class Variant:
    label: str
    page: dict[str, Any]
    """Its row of `pages`."""
    scored: Scored

    @property
    def kind(self) -> str:
        """Where its elements come from."""
        if self.scored.stimulus.elements is not None:
            return "live"
        return DETECTED if DETECTED in self.scored.elements["tag"] else HOTSPOT

    def measure(self, boxes: pl.DataFrame) -> pl.DataFrame:
        return measure_areas(self.scored.stimulus, self.scored.maps, boxes)


def only_pages(run: Run) -> list[dict[str, Any]]:
    """The run's one address at each viewport. Nothing if it has several, or any has failed."""
    pages: list[dict[str, Any]] = []
    for chunk in read_chunks(run, PAGES):
        if chunk["url"].n_unique() > 1 or chunk["state"].count():
            return []
        pages += chunk.to_dicts()
    is_whole = all(page["status"] == "ok" and page["url"] == pages[0]["url"] for page in pages)
    return pages if is_whole else []


def variants_by_viewport(
    store: Store, sides: list[list[dict[str, Any]]], settings: PagesSettings
) -> dict[str, list[Variant]]:
    """A picture stands for any viewport. One that some side lacks is left out."""
    viewports = dict.fromkeys(page["viewport"] for pages in sides for page in pages)
    found = {}
    for viewport in [own for own in viewports if own != IMAGE_VIEWPORT] or [IMAGE_VIEWPORT]:
        fitting = [
            [page for page in pages if page["viewport"] in (viewport, IMAGE_VIEWPORT)]
            for pages in sides
        ]
        if all(fitting):
            found[viewport] = [
                _variant(LABELS[at], pages[0], store, settings) for at, pages in enumerate(fitting)
            ]
    return found


def _variant(label: str, page: dict[str, Any], store: Store, settings: PagesSettings) -> Variant:
    """One model scores all variants, even if an earlier run used another."""
    stimulus = from_store(ContentFiles(store), page["capture_path"]).unpack()
    model = load_model(settings.model, store.files)
    maps = predict_maps(model, stimulus).astype(np.float32)
    elements = score_stimulus(stimulus, maps, None, settings.method)[0]
    page = page | first_screen_scores(stimulus, maps, model) | {"model": model.version}
    return Variant(label, page, Scored(stimulus, maps, elements))


def measure_areas(stimulus: Stimulus, maps: Map, boxes: pl.DataFrame) -> pl.DataFrame:
    """For boxes with an `area` name, each on the screenful that has most of it.

    One that is off the picture gets no row.
    """
    rows, own = [], boxes_of(boxes)
    for screen in screenfuls(stimulus, maps):
        total = score_boxes(screen.saliency, own - (0, screen.window_top, 0, 0)).total
        shown = score_boxes(screen.new_saliency, own - (0, screen.top, 0, 0)).area_px
        rows.append(
            boxes.with_row_index().with_columns(
                screen=screen.number, attention_share=total.clip(0, 1), shown=shown
            )
        )
    best = pl.concat(rows).filter(col("shown") > 0).sort("index", -col("shown"), "screen")
    return (
        best.unique("index", keep="first", maintain_order=True)
        .select(AREA_SCHEMA.names())
        .cast(AREA_SCHEMA)
    )


def area_table(variants: Sequence[Variant], regions: RegionFile | None) -> pl.DataFrame:
    """A row for each area in each variant that has it. Without regions, the areas are the first
    variant's top elements."""
    if regions:
        boxes = [regions.on(variant.page["url"]) for variant in variants]
        if not any(boxes):
            raise InputError("No box in the regions file is for any of the variants.")
        schema = {"name": pl.String, **dict.fromkeys(BOX, pl.Float64)}
        each = [
            variant.measure(pl.DataFrame(map(vars, own), schema).rename({"name": "area"}))
            for variant, own in zip(variants, boxes, strict=True)
        ]
    else:
        top = _top_elements(variants[0])
        each = [_counterparts(top, variants[0], variant) for variant in variants]
    labelled = (
        own.with_columns(variant=pl.lit(variant.label))
        for variant, own in zip(variants, each, strict=True)
    )
    return pl.concat(labelled).with_columns(
        seen_probability=seen_probability(col("attention_share"))
    )


def _top_elements(variant: Variant) -> pl.DataFrame:
    ranked = variant.scored.elements.drop_nulls("rank").filter(screen=1).sort("rank")
    top = ranked.head(DEFAULT_AREAS)
    names = pl.Series(
        [shortened(text or role, 40) for text, role in top["text", "role"].rows()], dtype=pl.String
    )
    number = pl.int_range(1, pl.len() + 1).over("area")
    return top.with_columns(area=names).with_columns(
        area=pl.when(number > 1).then(pl.format("{} ({})", "area", number)).otherwise("area")
    )


def _counterparts(top: pl.DataFrame, first: Variant, variant: Variant) -> pl.DataFrame:
    """The same elements, wherever they lie. If one side's cannot be matched, the same places."""
    content = {name: f"content_{name}" for name in BOX}
    if not first.kind == variant.kind != HOTSPOT:
        zoom = variant.page["width"] / first.page["width"]
        boxes = top.select("area", **{name: col(own) * zoom for name, own in content.items()})
        return variant.measure(boxes)
    views = (View(own.scored.elements, own.scored.stimulus.image) for own in (first, variant))
    twins = {old["selector"]: new for old, new in Comparison(*views).pairs if new["is_seen"]}
    rows = [
        twin | {name: twin[own] for name, own in content.items()} | {"area": area}
        for area, selector in top["area", "selector"].rows()
        if (twin := twins.get(selector))
    ]
    return pl.DataFrame([{name: row[name] for name in AREA_SCHEMA} for row in rows], AREA_SCHEMA)
