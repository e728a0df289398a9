"""The dashboard's queries over the large tables, which read only what they need."""

import json
from typing import Any

import polars as pl
from polars import col

from gazeline.elements.matching import match_elements, once_each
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
    is_described = col("described").fill_null(False)
    words = pl.when(is_described).then(pl.lit("")).otherwise("text")
    return latest.join(elements.collect().with_columns(words=words), "run_id", how="left")


def element_history(history: pl.DataFrame, element: dict[str, Any]) -> pl.DataFrame:
    """One row for each night, with a null share where the element was not there.

    It is followed from night to night, so it may change a little on each.
    """
    nights = history.select("run_id", "night", "model").unique().sort("night")
    ids = nights["run_id"].to_list()
    seen = {own: once_each(history.filter(run_id=own).drop_nulls("selector")) for own in ids}
    start = ids.index(element["run_id"]) if element["run_id"] in ids else len(ids) - 1
    found = [pl.DataFrame(schema=history.schema)]
    for way in (ids[start::-1], ids[start:]) if ids else ():
        known = seen[ids[start]]
        at = known["selector"].index_of(element["selector"])
        for run_id in way:
            old, new = match_elements(known, seen[run_id])
            if at in old:
                known, at = seen[run_id], int(new[old == at][0])
                found.append(known[at])
    shares = pl.concat(found).unique("run_id")["run_id", "attention_share", "rank"]
    return nights.join(shares, "run_id", how="left", maintain_order="left")
