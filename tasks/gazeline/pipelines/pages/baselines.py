"""The earlier capture that each planned page is to be compared with."""

import json
import logging

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.pages.memory_budget import needed_mb
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import PAGES
from gazeline.redaction import redact
from gazeline.store.approvals import approved_first
from gazeline.store.reading import finished_run, read_chunks, run_records
from gazeline.store.run import Run
from gazeline.store.store import BadFileError, Store

LOOK_BACK_RUNS = 30
"""Only runs that planned nearly all of tonight's pages are counted."""
NEARLY_ALL = 0.9
LOOKS = {"full_page": False, "color_scheme": "light", "locale": "en-US"}
"""Runs that differ in these settings are not compared. A run without one had this value."""
_SIZE = ["width", "height", "screen_height"]

logger = logging.getLogger(__name__)


def with_baselines(items: pl.DataFrame, run: Run, settings: PagesSettings) -> pl.DataFrame:
    """Fill in the column `baseline`.

    An earlier release made a page's id from its secrets too, and not from its login. That id is
    in the column `former_id`, which is dropped here, so that it is never stored again.
    """
    former = items.select(pl.col("former_id").cast(pl.String), "page_id").drop_nulls()
    former = former.filter(
        col("former_id").is_unique(), ~col("former_id").is_in(items["page_id"].implode())
    )
    renamed, items = dict(former.iter_rows()), items.drop("former_id")
    if items.is_empty():
        return items
    if settings.baseline:
        earlier = finished_run(run.store, settings.baseline, "pages")
        is_whole = not (run.round or items["depth_left"].sum())
        found = (
            _named(items, earlier, renamed) if is_whole else _planned(earlier, renamed).drop_nulls()
        )
    else:
        found = _latest(items, run.store, settings, renamed)
    if found.is_empty():
        return items
    found = found.with_columns(redacted(found["before_url"]))
    baseline = pl.struct("run_id", "capture_path", "size_mb", url="before_url")
    found = found.select("page_id", baseline=baseline)
    return items.drop("baseline").join(found, "page_id", how="left", maintain_order="left")


def redacted(urls: pl.Series) -> pl.Series:
    """Stored addresses, which an earlier release may have left secrets in."""
    doubtful = urls.filter(urls.str.contains("[=@]|[A-Za-z0-9_-]{16}")).unique()
    changed = {url: clean for url in doubtful if (clean := redact(url)) != url}
    return urls.replace(changed) if changed else urls


def _latest(
    items: pl.DataFrame, store: Store, settings: PagesSettings, renamed: dict[str, str]
) -> pl.DataFrame:
    """Each page's approved capture, or else its last good one. One scored again is not new."""
    missing, found, counted = items.select("page_id"), list[pl.DataFrame](), 0
    records = [] if settings.from_run else run_records(store, "pages")
    given = {record["run_id"]: json.loads(record["settings"]) for record in records}
    approved, others = approved_first(store, records)
    for record in (*approved, *(own for own in others if not given[own["run_id"]]["from_run"])):
        earlier = given[record["run_id"]]
        earlier = given.get(earlier["from_run"], earlier)
        if any(
            earlier.get(name, usual) != getattr(settings, name) for name, usual in LOOKS.items()
        ):
            continue
        try:
            own = _planned(Run(store, record["run_id"]), renamed)
        except BadFileError as error:
            logger.warning("%s No page is compared with run %s.", error, record["run_id"])
            continue
        if len(own) >= NEARLY_ALL * len(items) and record not in approved:
            counted += own["page_id"].is_in(items["page_id"].implode()).sum() >= NEARLY_ALL * len(
                items
            )
        found.append(own.drop_nulls().join(missing, "page_id", "semi"))
        missing = missing.join(found[-1], "page_id", "anti")
        if missing.is_empty() or counted == LOOK_BACK_RUNS:
            break
    return pl.concat(found) if found else pl.DataFrame()


def _named(items: pl.DataFrame, run: Run, renamed: dict[str, str]) -> pl.DataFrame:
    """Two runs of one address each are compared even if the addresses differ."""
    own = _planned(run, renamed).drop_nulls()
    has_states = any(side["viewport"].is_duplicated().any() for side in (own, items))
    if own["before_url"].n_unique() == items["url"].n_unique() == 1 and not has_states:
        pairs = items.select("page_id", wanted="viewport").join(own.drop("page_id"), how="cross")
        best_first = pairs.sort(col("wanted") != col("viewport"), maintain_order=True)
        own = best_first.unique("page_id", keep="first").drop("wanted")
    if own.join(items, "page_id", "semi").is_empty():
        raise InputError(f"Run {run.id} has captured none of these pages.")
    return own


def _planned(run: Run, renamed: dict[str, str]) -> pl.DataFrame:
    columns = ["page_id", "viewport", "url", "capture_path", *_SIZE]
    rows = pl.concat([PAGES.empty()[columns], *read_chunks(run, PAGES, columns, must_exist=True)])
    size_mb = needed_mb(*(col(name).cast(pl.Float32) for name in _SIZE))
    rows = rows.with_columns(size_mb=size_mb).drop(_SIZE)
    if renamed:
        rows = rows.sort(col("page_id").is_in(list(renamed)), maintain_order=True)
        rows = rows.with_columns(col("page_id").replace(renamed)).unique(
            "page_id", keep="first", maintain_order=True
        )
    return rows.rename({"url": "before_url"}).with_columns(run_id=pl.lit(run.id))
