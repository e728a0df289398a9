"""The watches on each page, their rows, and what a run says of them."""

import functools
import json
import logging
import math
import re
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any

import polars as pl
from polars import col

from gazeline.elements.watches import Watch
from gazeline.engine.round import Request
from gazeline.errors import GazelineError, WatchError
from gazeline.network.patterns import matches
from gazeline.pipelines.pages.baselines import LOOK_BACK_RUNS, redacted
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.missing import planned_pages
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.summaries import VIEW, first_findings
from gazeline.pipelines.pages.tables import DISCOVER, WATCHES
from gazeline.redaction import redact_text
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_chunks, read_rows, run_records
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES
from gazeline.store.store import BadFileError
from gazeline.terminal import counted, shortened

_SCHEMA = WATCHES.empty().drop("run_id").schema
_HOST_OF_PATTERN = re.compile(r"(?:\w+://|\*+\.?)?((?:[\w-]+\.)+[\w-]+)(?::\d+)?[/*]")
_REASONS = {
    "no_match": "nothing matches the selector",
    "hidden": "it is in the page, but cannot be seen",
    "disabled": "it is disabled",
    "replaced": "its element has vanished, and the selector now matches another",
    "bad_selector": "the selector is not valid CSS",
    "page_failed": "the page could not be captured",
    "page_missing": "the page was there before, and the sources no longer lead to it",
    "not_checked": "the stored capture was made without this watch",
    "no_page": "no page of this run fits its pattern",
}

logger = logging.getLogger(__name__)


def watches_on(
    address: str,
    viewport: str,
    settings: PagesSettings,
    from_catalogue: Watch | None = None,
    is_journey: bool = False,
) -> tuple[Watch, ...]:
    """The page's watches, with no secret in their patterns. A journey may end anywhere."""
    if is_journey:
        own = [watch for watch in settings.watches if watch.viewport in (None, viewport)]
    else:
        own = [
            watch
            for watch in settings.watches
            if watch.covers(address, viewport) and not watch.state
        ]
    own += [from_catalogue] if from_catalogue else []
    return tuple(map(_without_secrets, own))


@functools.lru_cache(1000)
def _without_secrets(watch: Watch) -> Watch:
    return watch.model_copy(update={"url": redact_text(watch.url)})


def watch_rows(
    item: PageItem, outcome_of: Callable[[Watch], dict[str, Any]], final_url: str | None
) -> Rows:
    def is_for_it(watch: Watch) -> bool:
        places = [final_url or item.address, *([item.address] if watch.state else ())]
        return watch.state in (None, item.state) and any(matches(own, watch.url) for own in places)

    watches = filter(is_for_it, item.watches) if item.state else item.watches
    rows = [
        _row(watch, number, item.key_columns | outcome_of(watch))
        for number, watch in enumerate(dict.fromkeys(watches), 1)
    ]
    return {WATCHES.name: pl.DataFrame(rows, _SCHEMA)} if rows else {}


def watches_without_pages(
    request: Request[PagesSettings], earlier: Run | None, missing: pl.DataFrame
) -> pl.DataFrame:
    """Rows for the watches that have lost their pages, or fit none."""
    lost = _SCHEMA.to_frame()
    if request.settings.retry_of:  # Its watches are for the whole job, of which this is a part.
        return lost
    watches, key = request.settings.watches, ["selector", "pattern"]
    waves = request.run.waves() if watches else ()
    chunks = (rows for wave in waves for rows in staged_rows(wave, WATCHES.name))
    used = {row for rows in chunks for row in rows[key].unique().rows()}
    names = [(watch.selector, redact_text(watch.url)) for watch in watches]
    if earlier and (watches or len(missing)):
        lost = _lost_watches(earlier, missing, watches, set(names) - used)
        used |= set(lost[key].unique().rows())
    idle = [watch for watch, name in zip(watches, names, strict=True) if name not in used]
    rows = [_row(watch, number, {"status": "no_page"}) for number, watch in enumerate(idle, 1)]
    # One file may serve many jobs. But a run that should have checked something must not pass.
    if (
        rows
        and not used
        and (request.settings.baseline or not _are_for_other_jobs(idle, request.run))
    ):
        rows = [row | {"broken": True} for row in rows]
    return pl.concat([pl.DataFrame(rows, _SCHEMA), lost], how="diagonal_relaxed")


def _are_for_other_jobs(watches: list[Watch], run: Run) -> bool:
    """Whether each names a host that this run lacks, or has been checked by a recent run."""
    urls, left = planned_pages(run)["url"], set()
    for watch in watches:
        host = _HOST_OF_PATTERN.match(watch.url)
        if not host or urls.str.contains(host[1], literal=True).any():
            left.add((watch.selector, redact_text(watch.url)))
    for record in run_records(run.store, "pages")[:LOOK_BACK_RUNS]:
        with suppress(BadFileError):
            for rows in read_chunks(Run(run.store, record["run_id"]), WATCHES) if left else ():
                left -= set(rows.drop_nulls("page_id")["selector", "pattern"].unique().rows())
    return not left


def _lost_watches(
    earlier: Run, missing: pl.DataFrame, watches: list[Watch], idle: Collection[tuple[str, str]]
) -> pl.DataFrame:
    """Last night's watches on the missing pages. One that has no page left stays broken."""
    name = pl.concat_str("selector", "pattern", separator="\n")
    dropped = {
        f"{watch['selector']}\n{watch.get('url', '*')}"
        for watch in json.loads((earlier.record() or {})["settings"])["watches"]
    } - {f"{watch.selector}\n{redact_text(watch.url)}" for watch in watches}
    is_new = col("page_id").is_in(missing["page_id"].implode()) & ~name.is_in(list(dropped))
    is_lasting = (col("status") == "page_missing") & name.is_in(list(map("\n".join, idle)))
    try:
        rows = read_rows(earlier, WATCHES, is_new | is_lasting)
    except BadFileError as error:
        logger.warning("%s Watches that have lost their pages cannot be told.", error)
        rows = WATCHES.empty()
    return rows.select(
        *("page_id", "watch", "viewport", "name", "selector", "state"),
        *("min_share", "min_seen", "max_rank"),
        *map(redacted, rows["url", "pattern"]),
        status=pl.lit("page_missing"),
        broken=True,
        reason=pl.lit(_REASONS["page_missing"]),
    )


def watches_in_trouble(run: Run) -> pl.DataFrame:
    return read_rows(run, WATCHES, col("status") != "ok").with_columns(VIEW)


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
    if request.settings.fail_on_findings and (count := first_findings(run, 0)[1]["high"]):
        raise WatchError(
            f"The run has {counted(count, 'high finding')}. The tables are published all the same."
        )


def _row(watch: Watch, number: int, outcome: dict[str, Any]) -> dict[str, Any]:
    status = outcome["status"]
    if status == "low_share":
        reason = (
            f"it gets {outcome['attention_share']:.1%} of the attention, and should get "
            f"{watch.min_share:.1%}"
        )
    elif status == "low_seen":
        seen = math.floor(outcome["seen_probability"] * 1000) / 10  # Never rounded up to the limit.
        reason = (
            f"it is seen by {seen:g}% of viewers, and should be by {(watch.min_seen or 0) * 100:g}%"
        )
    elif status == "low_rank":
        reason = (
            f"its rank is {outcome['rank'] or 'none'}, and should be {watch.max_rank} or better"
        )
    elif status == "wrong_text":
        reason = f"it reads {shortened(outcome['text'])!r}, and should have {watch.text!r}"
    elif status == "low_contrast":
        contrast = outcome["contrast"] or 1
        reason = f"its contrast is {contrast:.2f}, and should be {watch.min_contrast:g} or more"
    else:
        reason = _REASONS.get(status, "")
    return outcome | {
        "watch": number,
        "name": watch.name or watch.selector,
        "selector": watch.selector,
        "pattern": redact_text(watch.url),
        "min_share": watch.min_share,
        "min_seen": watch.min_seen,
        "max_rank": watch.max_rank,
        "broken": status not in ("ok", "no_page"),
        "reason": reason or None,
    }
