"""The watches on each page, their rows, and what a run says of them."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.errors import WatchError
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pipeline import Request
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_rows
from gazeline.store.run import Item, Run
from gazeline.store.tables.pages import WATCHES
from gazeline.web.watches import Watch

_SCHEMA = WATCHES.empty().drop("run_id").schema
_REASONS = {
    "no_match": "nothing matches the selector",
    "hidden": "it is in the page, but cannot be seen",
    "bad_selector": "the selector is not valid CSS",
    "page_failed": "the page could not be captured",
    "not_checked": "the stored capture was made without this watch",
    "no_page": "no page of this run fits its pattern",
}


def planned_watches(
    settings: PagesSettings, item: Item, from_catalogue: Watch | None = None
) -> str | None:
    """The item's column `watches`: a line of JSON for each."""
    address = item.get("address") or item["url"]
    own = [it for it in settings.watches if it.covers(address, item["viewport"])]
    return (
        "\n".join(
            it.model_dump_json(exclude_defaults=True) for it in filter(None, [*own, from_catalogue])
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


def unused_watches(request: Request[PagesSettings]) -> Iterator[Rows]:
    """A pattern that fits no page may be meant for another run, so it is only recorded."""
    if request.settings.watches:
        key = ["selector", "pattern"]
        used = {
            row
            for rows in staged_rows(request.run, WATCHES.name)
            for row in rows[key].unique().rows()
        }
        idle = [it for it in request.settings.watches if (it.selector, it.url) not in used]
        rows = [_row(it, number, {"status": "no_page"}) for number, it in enumerate(idle, 1)]
        yield {WATCHES.name: pl.DataFrame(rows, _SCHEMA)}


def watches_in_trouble(run: Run) -> pl.DataFrame:
    return read_rows(run, WATCHES, col("status") != "ok")


def check_watches(run: Run) -> None:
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
        "pattern": watch.url,
        "min_share": watch.min_share,
        "max_rank": watch.max_rank,
        "broken": status not in ("ok", "no_page"),
        "reason": reason or None,
    }
