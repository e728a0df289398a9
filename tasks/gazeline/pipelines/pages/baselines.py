"""The earlier capture that each planned page is to be compared with."""

import json

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.store.reading import finished_run, read_chunks, run_records
from gazeline.store.run import Run
from gazeline.store.store import Store
from gazeline.store.tables.pages import PAGES

LOOK_BACK_RUNS = 30
"""Runs that have none of the pages are not counted."""


def with_baselines(items: pl.DataFrame, store: Store, settings: PagesSettings) -> pl.DataFrame:
    """Add `before_run`, `before_url` and `before_capture`, where there is one."""
    found = (
        _named(items, finished_run(store, settings.baseline, "pages"))
        if settings.baseline
        else _latest(items, store, settings)
    )
    if found.is_empty():
        return items.with_columns(before_run=None, before_url=None, before_capture=None)
    return items.join(found.drop("viewport"), "page_id", how="left", maintain_order="left")


def _latest(items: pl.DataFrame, store: Store, settings: PagesSettings) -> pl.DataFrame:
    """Each page's last good capture. Scoring a capture again does not make it a new one."""
    missing, found = items.select("page_id"), list[pl.DataFrame]()
    for record in () if settings.from_run else run_records(store, "pages"):
        earlier = json.loads(record["settings"])
        if not earlier["from_run"] and earlier["full_page"] == settings.full_page:
            own = _captures(Run(store, record["run_id"]))
            if own["page_id"].is_in(items["page_id"].implode()).any():
                found.append(own.join(missing, "page_id", "semi"))
                missing = missing.join(own, "page_id", "anti")
        if missing.is_empty() or len(found) == LOOK_BACK_RUNS:
            break
    return pl.concat(found) if found else pl.DataFrame()


def _named(items: pl.DataFrame, run: Run) -> pl.DataFrame:
    """Two runs of one address each are compared even if the addresses differ."""
    own = _captures(run)
    if own["before_url"].n_unique() == items["url"].n_unique() == 1:
        pairs = items.select("page_id", wanted="viewport").join(own.drop("page_id"), how="cross")
        own = (
            pairs.sort(col("wanted") != col("viewport"), maintain_order=True)
            .unique("page_id", keep="first")
            .drop("wanted")
        )
    if own.join(items, "page_id", "semi").is_empty():
        raise InputError(f"Run {run.id} has captured none of these pages.")
    return own


def _captures(run: Run) -> pl.DataFrame:
    columns = ["page_id", "viewport", "url", "capture_path"]
    rows = pl.concat([PAGES.empty()[columns], *read_chunks(run, PAGES, columns)]).drop_nulls()
    return rows.rename({"url": "before_url", "capture_path": "before_capture"}).with_columns(
        before_run=pl.lit(run.id)
    )
