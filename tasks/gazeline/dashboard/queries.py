"""The dashboard's queries over the large tables, which read only what they need."""

import json
from typing import Any

import polars as pl
from polars import col

from gazeline.elements.changes import HAS_OWN_NAME
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.store.reading import run_records, scan_runs
from gazeline.store.run import Run
from gazeline.store.store import Store
from gazeline.store.table import Table

HISTORY_RUNS = 60


def scan(run: Run, table: Table) -> pl.LazyFrame:
    return scan_runs(run.store, [run.id], table)


def matching(rows: pl.LazyFrame, words: str, *columns: str) -> pl.LazyFrame:
    """The rows that have each of the words in one of the columns."""
    text = pl.concat_str(columns, separator=" ", ignore_nulls=True).str.to_lowercase()
    return rows.filter(
        True, *(text.str.contains(word, literal=True) for word in words.lower().split())
    )


def page_history(store: Store, page_id: str) -> pl.DataFrame:
    """The page's elements in the latest runs that captured it, each with its `night`."""
    records = [
        row for row in run_records(store, "pages") if not json.loads(row["settings"])["from_run"]
    ]
    pages = scan_runs(store, [record["run_id"] for record in records], PAGES)
    nights = pages.filter(page_id=page_id, status="ok").select(
        "run_id", "model", night="captured_at"
    )
    latest = nights.sort("night").tail(HISTORY_RUNS).collect()
    elements = scan_runs(store, latest["run_id"].to_list(), ELEMENTS).filter(page_id=page_id)
    own = elements.select(
        "run_id", "screen", "selector", "role", "text", "attention_share", "rank"
    ).collect()
    return latest.join(own, "run_id", how="left")


def element_history(history: pl.DataFrame, element: dict[str, Any]) -> pl.DataFrame:
    """One row for each night, with a null share where the element was not there."""
    same_selector, same_role = (
        col("selector") == element["selector"],
        col("role") == element["role"],
    )
    same_text = (col("text") == element["text"]) & same_role
    evidence = (
        4 * (same_selector & HAS_OWN_NAME)
        + 2 * (same_text & ((col("text") != "") | same_selector))
        + (same_selector & same_role)
    )
    found = history.filter(evidence > 0).sort(-evidence, "screen").unique("run_id", keep="first")
    nights = history.select("run_id", "night", "model").unique().sort("night")
    return nights.join(
        found["run_id", "attention_share", "rank"], "run_id", how="left", maintain_order="left"
    )
