"""An element's share over the captures of its page."""

import functools
import json
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl
from polars import col

from gazeline.elements.matching import match_elements, once_each
from gazeline.pipelines.pages.baselines import LOOKS
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.store.reading import scan_run
from gazeline.store.run import Run
from gazeline.store.store import BadFileError
from gazeline.terminal import counted

MOST_RUNS = 60
_LEFT_OUT = {
    "failed": "in which the page failed",
    "unlike": "at another size, colour scheme, locale or setting of --full-page",
    "damaged": "with damaged files",
    "older": f"beyond the latest {MOST_RUNS}",
}


@dataclass(frozen=True)
class Night:
    run_id: str
    page: dict[str, Any]
    elements: pl.DataFrame


def element_history(
    run: Run, records: list[dict[str, Any]], page_id: str, screen: int, selector: str
) -> tuple[pl.DataFrame, list[str]]:
    """A row for each like capture, with a null share where the element was not on that screenful;
    and sentences on the runs that are left out.

    `records` are the store's pages runs, the latest first.
    """
    nights, left_out = _like_nights(run, records, page_id)
    start = next(at for at, night in enumerate(nights) if night.run_id == run.id)
    selectors = {run.id: selector}
    for way in (nights[start::-1], nights[start:]):
        selectors |= _followed(way, selector)
    rows = []
    for night in nights:
        own = night.elements.filter(col("selector") == selectors.get(night.run_id, ""))
        own = own.filter(col("visible_share").fill_null(1) > 0, col("attention_share") > 0)
        here = own.filter(screen=screen)
        rows.append(
            {"run_id": night.run_id, "night": night.page["captured_at"]}
            | {"model": night.page["model"], "selector": selectors.get(night.run_id)}
            | {name: here[name].first() for name in ("attention_share", "rank")}
            | {"screen": screen if len(here) else own["screen"].first()}
        )
    told = (f"{counted(count, 'run')} {_LEFT_OUT[why]}" for why, count in left_out.items() if count)
    history = pl.DataFrame(
        rows, schema_overrides={"attention_share": pl.Float64}, infer_schema_length=None
    )
    return history, [f"Left out: {words}." for words in told]


def _like_nights(
    run: Run, records: list[dict[str, Any]], page_id: str
) -> tuple[list[Night], Counter[str]]:
    """In the order of time. A run that scored captures again stands only for itself."""
    settings = {record["run_id"]: json.loads(record["settings"]) for record in records}

    def looks(night: Night) -> list[Any]:
        own = settings.get(settings[night.run_id]["from_run"], settings[night.run_id])
        size = [night.page["width"], night.page["screen_height"]]
        return [*size, *(own.get(name, usual) for name, usual in LOOKS.items())]

    def read(record: dict[str, Any]) -> Night | str | None:
        try:
            return _night(Run(run.store, record["run_id"]), record["finished_at"], page_id)
        except BadFileError:
            return "damaged"

    [own] = (record for record in records if record["run_id"] == run.id)
    first, skipped = (
        _night(run, own["finished_at"], page_id),
        (run.id, settings[run.id]["from_run"]),
    )
    assert isinstance(first, Night)
    others = [
        record
        for record in records
        if not (record["run_id"] in skipped or settings[record["run_id"]]["from_run"])
    ]
    found = [
        "unlike" if isinstance(night, Night) and looks(night) != looks(first) else night
        for night in run.store.map(read, others[:MOST_RUNS])
    ]
    left_out = Counter(why for why in found if isinstance(why, str))
    left_out["older"] = len(others[MOST_RUNS:])
    nights = [first, *(night for night in found if isinstance(night, Night))]
    return sorted(nights, key=lambda night: night.page["captured_at"]), left_out


@functools.lru_cache(20 * MOST_RUNS)
def _night(run: Run, finished_at: datetime, page_id: str) -> Night | str | None:
    """The time tells a run from an earlier one that had its id."""
    columns = ["status", "captured_at", "model", "width", "screen_height"]
    pages = scan_run(run, PAGES).filter(page_id=page_id).select(columns).collect()
    if pages["status"].first() != "ok":
        return "failed" if len(pages) else None
    words = pl.when(col("described").fill_null(False)).then(pl.lit("")).otherwise("text")
    elements = scan_run(run, ELEMENTS).filter(page_id=page_id).collect()
    return Night(run.id, pages.row(0, named=True), elements.with_columns(words=words))


def _followed(nights: list[Night], selector: str) -> dict[str, str]:
    """Its selector in each run that has it. It may change a little from each night to the next."""
    known, found = once_each(nights[0].elements), {}
    if (at := known["selector"].index_of(selector)) is None:
        return {}
    for night in nights[1:]:
        now = once_each(night.elements)
        if not now["selector", "words"].equals(known["selector", "words"]):
            old, new = match_elements(known, now)
            if at not in old:
                continue
            at = int(new[old == at][0])
        known, found[night.run_id] = now, now["selector"][at]
    return found
