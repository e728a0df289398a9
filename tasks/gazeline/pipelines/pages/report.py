"""A pages run's `report.html`."""

from collections.abc import Iterable
from typing import Any

import polars as pl

from gazeline.drawing.region_map import TOP
from gazeline.pipelines.pages.summaries import biggest_changes, first_missing
from gazeline.pipelines.pages.watching import watches_in_trouble
from gazeline.pipelines.reports import render
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.tables.declaration import Table
from gazeline.store.tables.pages import ELEMENTS, PAGES, SCANPATHS

MOST_PAGES, MOST_CHANGES = 200, 25


def render_report(run: Run, record: dict[str, Any]) -> str:
    changes, change_count = biggest_changes(run, MOST_CHANGES)
    missing, missing_count = first_missing(run, MOST_PAGES)
    return render(
        "pages.html.j2",
        run,
        record,
        pages=first_pages(run, MOST_PAGES),
        changes=changes.to_dicts(),
        change_count=change_count,
        missing=missing.to_dicts(),
        missing_count=missing_count,
        watches=watches_in_trouble(run).head(MOST_PAGES).to_dicts(),
    )


def first_pages(run: Run, most: int) -> list[dict[str, Any]]:
    """Rows of `pages` that are ok, each with its `top` elements and its `fixations`."""
    pages: dict[str, dict[str, Any]] = {}
    for chunk in read_chunks(
        run, PAGES, [name for name in PAGES.arrow_schema.names if name != "text"]
    ):
        for page in (
            chunk.filter(pl.col("status") == "ok").head(most - len(pages)).iter_rows(named=True)
        ):
            pages[page["page_id"]] = page | {"top": [], "fixations": []}
        if len(pages) == most:
            break
    for element in _rows_of(run, ELEMENTS, list(pages), pl.col("rank") <= TOP):
        pages[element["page_id"]]["top"].append(element)
    for fixation in _rows_of(run, SCANPATHS, list(pages), pl.lit(True)):
        pages[fixation["page_id"]]["fixations"].append(fixation)
    for page in pages.values():
        page["top"].sort(key=lambda element: (element["screen"], element["rank"]))
    return list(pages.values())


def _rows_of(
    run: Run, table: Table, page_ids: list[str], wanted: pl.Expr
) -> Iterable[dict[str, Any]]:
    for chunk in read_chunks(run, table):
        ours = chunk.filter(pl.col("page_id").is_in(page_ids))
        yield from ours.filter(wanted).iter_rows(named=True)
        if len(ours) < len(chunk):  # All tables are in the order of the plan.
            return
