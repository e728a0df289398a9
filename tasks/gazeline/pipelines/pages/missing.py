"""The pages that were there last night, and that tonight's run did not even plan."""

import json
import logging
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any

import polars as pl
from polars import col

from gazeline.crawl.sources import CATALOGUE_SUFFIXES
from gazeline.network.statuses import GONE_STATUSES
from gazeline.pipelines.pages.baselines import LOOK_BACK_RUNS, redacted
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import DISCOVER, MISSING_PAGES, PAGES
from gazeline.redaction import redact
from gazeline.store.approvals import approved_first
from gazeline.store.reading import read_chunks, read_rows, run_records
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES
from gazeline.store.store import BadFileError

_PAGE = ["page_id", "url", "viewport", "state"]

logger = logging.getLogger(__name__)


def missing_pages(run: Run, settings: PagesSettings) -> tuple[Run | None, pl.DataFrame]:
    """The run that counts as last night's, if any, and the rows of `missing_pages`.

    A page of the job's approved run stays missing until a run without it is approved.
    """
    planned, records = planned_pages(run), run_records(run.store, "pages")
    last, gone = _gone_since(_earlier_runs(run, settings, planned, records), planned)
    if approved := approved_first(run.store, records)[0]:
        more = _gone_since(_earlier_runs(run, settings, planned, approved), planned)[1]
        gone = pl.concat([gone, more], how="diagonal_relaxed").unique(
            "page_id", keep="first", maintain_order=True
        )
    return last, gone


def _gone_since(runs: Iterator[Run], planned: pl.DataFrame) -> tuple[Run | None, pl.DataFrame]:
    """The first of them that can be read."""
    for earlier in runs:
        try:
            # An address that is still planned at any viewport is not missing.
            gone = _had(earlier).join(planned, "page_id", "anti", maintain_order="left")
        except BadFileError as error:
            logger.warning("%s Missing pages are told from the run before it.", error)
            continue
        gone = gone.with_columns(redacted(gone["url"]))
        return earlier, gone.join(
            planned, ["url", "state"], "anti", nulls_equal=True, maintain_order="left"
        )
    return None, MISSING_PAGES.empty().drop("run_id")


def planned_pages(run: Run, waves: int | None = None) -> pl.DataFrame:
    """The `page_id`, `url` and `state` of each page of the run's waves, or of its first ones."""
    frames, columns = [PAGES.empty()["page_id", "url", "state"]], ["page_id", "url", "state"]
    for wave in run.waves()[:waves]:
        items = pl.DataFrame(wave.plan_file().read([*columns, "later", "links_only"]))
        frames.append(items.filter(~col("links_only").fill_null(False))[columns])
        if items["later"].dtype != pl.Null:
            later = items["url", "later"].explode("later", empty_as_null=False).drop_nulls()
            frames.append(later.unnest("later")[columns])
    return pl.concat(frames, how="vertical_relaxed")


def _earlier_runs(
    run: Run, settings: PagesSettings, planned: pl.DataFrame, records: list[dict[str, Any]]
) -> Iterator[Run]:
    """One store may serve many jobs. Those with the same sources come first, the latest first."""
    manifest = run.planned()
    if settings.retry_of or (settings.from_run and not settings.baseline):
        return
    started_at = datetime.fromisoformat(manifest.started_at)
    records = [row for row in records if row["finished_at"] <= started_at]
    if settings.baseline:
        records = [record for record in records if record["run_id"] == settings.baseline]
        if settings.from_run:  # Two runs are compared, whatever their sources.
            is_pair = records and records[0]["items"] == 1 and planned["url"].n_unique() == 1
            yield from (Run(run.store, record["run_id"]) for record in records if not is_pair)
            return
    whole = [record for record in records if not _is_partial(json.loads(record["settings"]))]
    jobs = [_job(row["sources"], json.loads(row["settings"])) for row in whole]
    tonight = _job(manifest.sources, manifest.settings)
    for parts in (3, 2):  # With the same filters, or else with others.
        same = (row for row, job in zip(whole, jobs, strict=True) if job[:parts] == tonight[:parts])
        yield from (Run(run.store, record["run_id"]) for record in same)
    # The sources have changed. Most of the pages must then be the same.
    alike = (row for row in whole if len(planned) / 2 <= row["items"] <= len(planned) * 2)
    others = [Run(run.store, record["run_id"]) for record in alike]
    for other in others[:LOOK_BACK_RUNS]:
        with suppress(BadFileError):
            ids = pl.concat([planned[:0, ["page_id"]], *read_chunks(other, PAGES, ["page_id"])])
            if 2 * len(ids.join(planned, "page_id", "semi")) >= max(len(ids), len(planned)):
                yield other


def _is_partial(settings: dict[str, Any]) -> bool:
    return bool(settings["from_run"] or settings.get("retry_of"))


def _job(sources: list[str], settings: dict[str, Any]) -> tuple[set[str], bool, list[Any]]:
    """Its sources without dates, whether it looks for further pages, and which ones it keeps."""
    undated = {
        re.sub(r"20\d\d([-_./]?)\d\d\1\d\d", "", name) if _is_list(name) else name
        for name in map(redact, sources)
    }
    filters = [settings[name] for name in ("include", "exclude", "max_pages", "depth", "viewports")]
    return undated, bool(settings["sitemaps"] or settings["depth"]), filters


def _is_list(source: str) -> bool:
    return source.lower().endswith((*CATALOGUE_SUFFIXES, ".xml", ".xml.gz"))


def _had(run: Run) -> pl.DataFrame:
    """Its pages, less those that were known to be gone or were never pages at all."""
    failures = read_rows(run, FAILURES, col("stage").is_in(["plan", DISCOVER]))
    is_there = ~col("http_status").is_in(GONE_STATUSES).fill_null(False)
    chunks = read_chunks(run, PAGES, [*_PAGE, "http_status"], must_exist=True)
    pages = pl.concat([PAGES.empty()[_PAGE], *(chunk.filter(is_there)[_PAGE] for chunk in chunks)])
    had = pages.filter(~col("page_id").is_in(failures["item_id"].implode()))
    had = had.with_columns(last_run_id=pl.lit(run.id))
    if DISCOVER not in failures["stage"]:
        return had
    # That night lost a list, so what it missed may well still be there.
    return pl.concat([had, read_rows(run, MISSING_PAGES)[had.columns]])
