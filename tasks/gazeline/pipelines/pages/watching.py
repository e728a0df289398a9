"""The watches on each page, their rows, and what a run says of them."""

import json
import logging
from collections.abc import Collection, Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.errors import GazelineError, WatchError
from gazeline.pipelines.pages.baselines import redacted
from gazeline.pipelines.pages.missing import missing_pages
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pipeline import Request
from gazeline.redaction import redact_text
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_rows
from gazeline.store.run import Item, Run
from gazeline.store.store import BadFileError
from gazeline.store.tables.pages import DISCOVER, MISSING_PAGES, WATCHES
from gazeline.store.tables.runs import FAILURES
from gazeline.web.watches import Watch

_SCHEMA = WATCHES.empty().drop("run_id").schema
_REASONS = {
    "no_match": "nothing matches the selector",
    "hidden": "it is in the page, but cannot be seen",
    "bad_selector": "the selector is not valid CSS",
    "page_failed": "the page could not be captured",
    "page_missing": "the page was there before, and the sources no longer lead to it",
    "not_checked": "the stored capture was made without this watch",
    "no_page": "no page of this run fits its pattern",
}

logger = logging.getLogger(__name__)


def planned_watches(
    settings: PagesSettings, item: Item, from_catalogue: Watch | None = None
) -> str | None:
    """The item's column `watches`: a line of JSON for each."""
    address = item.get("address") or item["url"]
    own = [it for it in settings.watches if it.covers(address, item["viewport"])]
    return (
        "\n".join(
            it.model_copy(update={"url": redact_text(it.url)}).model_dump_json(
                exclude_defaults=True
            )
            for it in filter(None, [*own, from_catalogue])
        )
        or None
    )


def watches_of(item: Item) -> list[Watch]:
    return list(
        dict.fromkeys(
            map(Watch.model_validate_json, filter(None, (item.get("watches") or "").split("\n")))
        )
    )


def watch_rows(item: Item, outcomes: list[dict[str, Any]]) -> Rows:
    page = {name: item[name] for name in ("page_id", "url", "viewport")}
    rows = [
        _row(watch, number, page | outcome)
        for number, (watch, outcome) in enumerate(zip(watches_of(item), outcomes, strict=True), 1)
    ]
    return {WATCHES.name: pl.DataFrame(rows, _SCHEMA)} if rows else {}


def conclude(request: Request[PagesSettings]) -> Iterator[Rows]:
    """The missing pages, and the watches that have lost their pages or fit none."""
    earlier, missing = missing_pages(request.run, request.settings)
    yield {MISSING_PAGES.name: missing}
    if request.settings.retry_of:  # Its watches are for the whole job, of which this is a part.
        return
    watches, key = request.settings.watches, ["selector", "pattern"]
    used = {
        row
        for rows in (staged_rows(request.run, WATCHES.name) if watches else ())
        for row in rows[key].unique().rows()
    }
    names = [(watch.selector, redact_text(watch.url)) for watch in watches]
    if earlier and (watches or len(missing)):
        lost = _lost_watches(earlier, missing, watches, set(names) - used)
        used |= set(lost[key].unique().rows())
        yield {WATCHES.name: lost}
    # A pattern that has never fitted a page may be meant for another job, so it is only recorded.
    idle = [watch for watch, name in zip(watches, names, strict=True) if name not in used]
    rows = [_row(it, number, {"status": "no_page"}) for number, it in enumerate(idle, 1)]
    yield {WATCHES.name: pl.DataFrame(rows, _SCHEMA)}


def _lost_watches(
    earlier: Run, missing: pl.DataFrame, watches: list[Watch], idle: Collection[tuple[str, str]]
) -> pl.DataFrame:
    """Last night's watches on the missing pages. One that has no page left stays broken."""
    name = pl.concat_str("selector", "pattern", separator="\n")
    dropped = {
        f"{it['selector']}\n{it.get('url', '*')}"
        for it in json.loads((earlier.record() or {})["settings"])["watches"]
    } - {f"{it.selector}\n{redact_text(it.url)}" for it in watches}
    is_new = col("page_id").is_in(missing["page_id"].implode()) & ~name.is_in(list(dropped))
    is_lasting = (col("status") == "page_missing") & name.is_in(list(map("\n".join, idle)))
    try:
        rows = read_rows(earlier, WATCHES, is_new | is_lasting)
    except BadFileError as error:
        logger.warning("%s Watches that have lost their pages cannot be told.", error)
        rows = WATCHES.empty()
    return rows.select(
        *("page_id", "watch", "viewport", "name", "selector", "min_share", "max_rank"),
        *map(redacted, rows["url", "pattern"]),
        status=pl.lit("page_missing"),
        broken=True,
        reason=pl.lit(_REASONS["page_missing"]),
    )


def watches_in_trouble(run: Run) -> pl.DataFrame:
    return read_rows(run, WATCHES, col("status") != "ok")


def check(request: Request[PagesSettings]) -> None:
    """A lost sitemap is one row among the failures, but it may stand for most of the pages."""
    run = request.run
    lost = read_rows(run, FAILURES, col("stage") == DISCOVER)
    if len(lost) and request.settings.max_failure_rate < 1:
        more = f", nor {len(lost) - 1:,} more lists" if len(lost) > 1 else ""
        raise GazelineError(
            f"The pages of {lost['item'][0]} could not be listed{more}. The tables are published "
            "all the same."
        )
    if count := watches_in_trouble(run)["broken"].sum():
        raise WatchError(
            f"{count:,} {'watch is' if count == 1 else 'watches are'} broken. The tables are "
            "published all the same."
        )


def _row(watch: Watch, number: int, outcome: dict[str, Any]) -> dict[str, Any]:
    status = outcome["status"]
    if status == "low_share":
        reason = (
            f"it gets {outcome['attention_share']:.1%} of the attention, and should get "
            f"{watch.min_share:.1%}"
        )
    elif status == "low_rank":
        reason = (
            f"its rank is {outcome['rank'] or 'none'}, and should be {watch.max_rank} or better"
        )
    else:
        reason = _REASONS.get(status, "")
    return outcome | {
        "watch": number,
        "name": watch.name or watch.selector,
        "selector": watch.selector,
        "pattern": redact_text(watch.url),
        "min_share": watch.min_share,
        "max_rank": watch.max_rank,
        "broken": status not in ("ok", "no_page"),
        "reason": reason or None,
    }
