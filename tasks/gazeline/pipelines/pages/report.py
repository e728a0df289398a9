"""A run's `report.html`: one file that needs no server, beside the pictures in the store."""

import json
from collections.abc import Iterable
from typing import Any

import jinja2
import polars as pl

from gazeline.drawing.region_map import TOP
from gazeline.store.reading import first_failures, read_chunks
from gazeline.store.run import Run
from gazeline.store.tables import ELEMENTS, PAGES, SCANPATHS
from gazeline.store.tables.declaration import Table
from gazeline.web.urls import is_http

MOST_PAGES = 200
MOST_FAILURES = 200
STORE_FROM_REPORT = "../../"

_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gazeline.pipelines.pages", "."),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


def render_report(run: Run, record: dict[str, Any]) -> str:
    failures, causes = first_failures(run, MOST_FAILURES)
    return _TEMPLATES.get_template("report.html.j2").render(
        run=record,
        settings=json.loads(record["settings"]),
        pages=first_pages(run, MOST_PAGES),
        failures=failures,
        causes=causes.most_common(),
        store=STORE_FROM_REPORT,
        is_http=is_http,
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
