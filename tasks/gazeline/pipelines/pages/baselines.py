"""The earlier capture that each planned page is to be compared with."""

import json
import logging

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.store.reading import finished_run, read_chunks, run_records
from gazeline.store.run import Run
from gazeline.store.store import BadFileError, Store
from gazeline.store.tables.pages import PAGES

LOOK_BACK_RUNS = 30
"""Only runs that planned nearly all of tonight's pages are counted."""
NEARLY_ALL = 0.9

logger = logging.getLogger(__name__)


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
    missing, found, counted = items.select("page_id"), list[pl.DataFrame](), 0
    for record in () if settings.from_run else run_records(store, "pages"):
        earlier = json.loads(record["settings"])
        if earlier["from_run"] or earlier["full_page"] != settings.full_page:
            continue
        try:
            own = _planned(Run(store, record["run_id"]))
        except BadFileError as error:
            logger.warning("%s No page is compared with run %s.", error, record["run_id"])
            continue
        if len(own) >= NEARLY_ALL * len(items):
            counted += own["page_id"].is_in(items["page_id"].implode()).sum() >= NEARLY_ALL * len(
                items
            )
        found.append(own.drop_nulls().join(missing, "page_id", "semi"))
        missing = missing.join(found[-1], "page_id", "anti")
        if missing.is_empty() or counted == LOOK_BACK_RUNS:
            break
    return pl.concat(found) if found else pl.DataFrame()


def _named(items: pl.DataFrame, run: Run) -> pl.DataFrame:
    """Two runs of one address each are compared even if the addresses differ."""
    own = _planned(run).drop_nulls()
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


def _planned(run: Run) -> pl.DataFrame:
    columns = ["page_id", "viewport", "url", "capture_path"]
    rows = pl.concat([PAGES.empty()[columns], *read_chunks(run, PAGES, columns, must_exist=True)])
    return rows.rename({"url": "before_url", "capture_path": "before_capture"}).with_columns(
        before_run=pl.lit(run.id)
    )
