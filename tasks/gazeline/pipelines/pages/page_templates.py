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
FEWEST_TO_STRAY, MOST_STRAYS, SAMPLE_PAGES = 4, 3, 5000
STRAY_FROM, TIMES_THE_USUAL = 0.2, 2
"""A page strays if so much of its attention lies elsewhere, and so many times the median."""
_PLACES = [
    *("the top left", "the top", "the top right", "the left", "the middle", "the right"),
    *("the bottom left", "the bottom", "the bottom right"),
]


def page_templates(view: View, most: int) -> tuple[Excerpt, int]:
    """The largest templates, and how many pages share theirs with no other."""
    each = (
        chunk.group_by(KEY, maintain_order=True).len("pages") for chunk in _chunks(view.run, [])
    )
    counts = pl.concat(each).drop_nulls().group_by(KEY, maintain_order=True).sum()
    shared = counts.filter(col("pages") > 1).sort("pages", descending=True, maintain_order=True)
    shown = view.excerpt_of("templates", shared, most)
    if shown:
        wanted = shared.slice(shown.start, most).with_row_index("number")
        samples = _samples(view.run, wanted)
        grids = list(map(_usual_grid, samples))
        distances = _distances(view.run, wanted, grids)
        for row, sample, usual, own in zip(shown, samples, grids, distances, strict=True):
            row |= _summary(sample, usual, own)
    return shown, len(counts) - len(shared)


def _chunks(run: Run, columns: list[str]) -> Iterator[pl.DataFrame]:
    """Plain pages of two sites may be built alike, and still have nothing to do with each other."""
    names = ["template", "url", "viewport", *columns]
    site = col("url").str.extract(r"^https?://([^/?#]+)").fill_null("")
    for chunk in itertools.chain([PAGES.empty()[names]], read_chunks(run, PAGES, names)):
        yield chunk.with_columns(site=site).drop("url")


def _members(run: Run, templates: pl.DataFrame) -> Iterator[tuple[int, pl.DataFrame]]:
    """A few pages at a time, with the `number` of their template."""
    for chunk in _chunks(run, ["page_id", "focus", "clutter", "attention_grid"]):
        for own in chunk.join(templates, KEY, maintain_order="left").partition_by("number"):
            yield own["number"][0], own


def _samples(run: Run, templates: pl.DataFrame) -> list[pl.DataFrame]:
    """Of each template, its pages or an even sample of them, from which the medians are taken."""
    pieces: list[list[pl.DataFrame]] = [[] for _ in range(len(templates))]
    for number, pages in _members(run, templates):
        pieces[number].append(_copied(pages.gather_every(pages["pages"][0] // SAMPLE_PAGES + 1)))
    return [pl.concat(own) for own in pieces]


def _copied(rows: pl.DataFrame) -> pl.DataFrame:
    """Rows that are picked from a chunk would keep all of it in memory."""
    return pl.read_ipc(rows.write_ipc(None).getvalue())


def _grids(pages: pl.DataFrame) -> np.ndarray:
    return pages["attention_grid"].cast(pl.Array(pl.Int16, GRID_CELLS**2)).to_numpy()


def _usual_grid(sample: pl.DataFrame) -> np.ndarray | None:
    """None for a run from before pages had one."""
    if sample["attention_grid"].has_nulls():
        return None
    return np.asarray(np.median(_grids(sample), axis=0), np.int16)


def _distances(
    run: Run, templates: pl.DataFrame, usual: list[np.ndarray | None]
) -> list[pl.DataFrame]:
    """For each page: the share of its attention that lies `elsewhere`, and its main `place`."""
    pieces: list[list[pl.DataFrame]] = [[] for _ in usual]
    side = GRID_CELLS // 3
    for number, pages in _members(run, templates):
        if (grid := usual[number]) is not None:
            excess = _grids(pages) - grid
            place = excess.reshape(-1, 3, side, 3, side).sum(axis=(2, 4)).reshape(-1, 9).argmax(1)
            elsewhere = np.abs(excess).sum(axis=1) / 2000
            pieces[number].append(
                _copied(pages.select("page_id", elsewhere=elsewhere, place=place.astype(np.uint8)))
            )
    return [pl.concat(own or [pl.DataFrame()]) for own in pieces]


def _summary(
    sample: pl.DataFrame, usual: np.ndarray | None, distances: pl.DataFrame
) -> dict[str, Any]:
    """The typical page is the one nearest to the median of each cell."""
    summary: dict[str, Any] = {name: sample[name].median() for name in ("focus", "clutter")}
    if usual is None:
        unknown: dict[str, Any] = {"grid": [], "strays": [], "stray_count": None}
        return summary | unknown | {"page_id": sample["page_id"][0]}
    spread, can_stray = float(np.median(distances["elsewhere"])), len(distances) >= FEWEST_TO_STRAY
    strays = distances.filter(
        can_stray, col("elsewhere") > max(STRAY_FROM, TIMES_THE_USUAL * spread)
    )
    worst = strays.sort("elsewhere", descending=True, maintain_order=True).head(MOST_STRAYS)
    return summary | {
        "page_id": distances["page_id"][distances["elsewhere"].arg_min() or 0],
        "grid": (usual.reshape(GRID_CELLS, -1) / 1000).tolist(),
        "spread": spread,
        "can_stray": can_stray,
        "strays": [row | {"place": _PLACES[row["place"]]} for row in worst.to_dicts()],
        "stray_count": len(strays),
    }
