"""A run's templates: where attention goes on a typical page of each, and which pages stray."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl
from polars import col

from gazeline.engine.views import Excerpt, View
from gazeline.metrics.page_scores import GRID_CELLS
from gazeline.pipelines.pages.tables import PAGES
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run

KEY = ["template", "site", "viewport"]
FEWEST_TO_STRAY, MOST_STRAYS = 4, 3
STRAY_FROM, TIMES_THE_USUAL = 0.2, 2
"""A page strays if so much of its attention lies elsewhere, and so many times the median."""
_PLACES = [
    *("the top left", "the top", "the top right", "the left", "the middle", "the right"),
    *("the bottom left", "the bottom", "the bottom right"),
]


def page_templates(view: View, most: int) -> tuple[Excerpt, int]:
    """The largest templates, and how many pages share theirs with no other."""
    names = pl.concat(_chunks(view.run, [])).drop_nulls()
    counts = names.group_by(KEY, maintain_order=True).len("pages")
    shared = counts.filter(col("pages") > 1).sort("pages", descending=True, maintain_order=True)
    shown = view.excerpt_of("templates", shared, most)
    if shown:
        members = _members(view.run, shared.slice(shown.start, most))
        for row in shown:
            row |= _summary(members.filter(**{name: row[name] for name in KEY}))
    return shown, len(counts) - len(shared)


def _chunks(run: Run, columns: list[str]) -> Iterator[pl.DataFrame]:
    """Plain pages of two sites may be built alike, and still have nothing to do with each other."""
    names = ["template", "url", "viewport", *columns]
    site = col("url").str.extract(r"^https?://([^/?#]+)").fill_null("")
    for chunk in itertools.chain([PAGES.empty()[names]], read_chunks(run, PAGES, names)):
        yield chunk.with_columns(site=site).drop("url")


def _members(run: Run, templates: pl.DataFrame) -> pl.DataFrame:
    grid = col("attention_grid").cast(pl.Array(pl.Int16, GRID_CELLS**2))
    chunks = _chunks(run, ["page_id", "focus", "clutter", "attention_grid"])
    return pl.concat(
        chunk.join(templates, KEY, "semi", maintain_order="left").with_columns(grid)
        for chunk in chunks
    )


def _summary(pages: pl.DataFrame) -> dict[str, Any]:
    """The typical page is the one nearest to the median of each cell."""
    summary: dict[str, Any] = {name: pages[name].median() for name in ("focus", "clutter")}
    if pages["attention_grid"].has_nulls():
        return summary | {
            "page_id": pages["page_id"][0],
            "grid": [],
            "strays": [],
            "stray_count": None,
        }
    grids = pages["attention_grid"].to_numpy()
    usual = np.median(grids[:: len(grids) // 5000 + 1], axis=0).astype(np.int16)
    summary["grid"], excess = (usual.reshape(GRID_CELLS, -1) / 1000).tolist(), grids - usual
    elsewhere = np.abs(excess).sum(axis=1) / 2000
    summary["spread"] = float(np.median(elsewhere))
    limit = max(STRAY_FROM, TIMES_THE_USUAL * summary["spread"])
    count = int((elsewhere > limit).sum()) if len(pages) >= FEWEST_TO_STRAY else 0
    strays = [
        {"page_id": pages["page_id"][at], "elsewhere": elsewhere[at], "place": _place(excess[at])}
        for at in np.argsort(-elsewhere, kind="stable")[: min(count, MOST_STRAYS)].tolist()
    ]
    typical = pages["page_id"][int(elsewhere.argmin())]
    summary["can_stray"] = len(pages) >= FEWEST_TO_STRAY
    return summary | {"page_id": typical, "strays": strays, "stray_count": count}


def _place(excess: np.ndarray) -> str:
    side = GRID_CELLS // 3
    return _PLACES[int(excess.reshape(3, side, 3, side).sum(axis=(1, 3)).argmax())]
