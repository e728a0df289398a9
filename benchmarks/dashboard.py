"""Each view of the dashboard in Chromium, on large runs that are copies of the demo's.

There are 30 runs of 10,000 pages with 100 elements each; 2,000 recordings on 700 stimuli; 1,000
drives; and the terms of 10,000 pages.
"""

import json
import tempfile
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
import polars as pl
from polars import col

from benchmarks.measure import GAZELINE, figure, quietly
from benchmarks.terms import load
from gazeline.pipelines import PIPELINES
from gazeline.pipelines.pages import tables
from gazeline.store.parts import Part, Rows
from gazeline.store.publish import publish_tables, write_record
from gazeline.store.reading import latest_run, read_rows
from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.dashboard import Dashboard, chromium

RUNS, PAGES, ELEMENTS, AT_ONCE = 30, 10_000, 100, 1000


def publish(demo: Run, run_id: str, days: int, items: int, pieces: Iterator[Rows]) -> None:
    record, run = demo.record() or {}, Run(demo.store, run_id)
    own = PIPELINES[record["pipeline"]].tables
    publish_tables(run, own.values(), (Part.of(run_id, own, rows) for rows in pieces))
    times = {name: record[name] + timedelta(days) for name in ("started_at", "finished_at")}
    write_record(run, record | times | {"run_id": run_id, "items": items})


def fill_pages(store: Store) -> None:
    """The demo's shop page, each time with its own address, texts and shares."""
    demo, random = latest_run(store, "pages"), np.random.default_rng(0)
    page_id = read_rows(demo, tables.ELEMENT_CHANGES)["page_id"][0]
    own = {
        table.name: read_rows(demo, table).filter(page_id=page_id).drop("run_id", "page_id")
        for table in (tables.PAGES, tables.ELEMENTS, tables.ELEMENT_CHANGES, tables.WATCHES)
    }
    own["elements"] = (
        own["elements"]
        .sample(ELEMENTS, with_replacement=True, seed=0)
        .with_columns(
            selector=col("selector") + pl.format(":nth-of-type({})", pl.int_range(ELEMENTS)),
            rank=pl.int_range(ELEMENTS) + 1,
        )
    )

    def piece(start: int, night: int) -> Rows:
        ids = pl.select(page_id=pl.int_range(start, start + AT_ONCE).hash().cast(pl.String))
        rows = {name: ids.join(frame, how="cross") for name, frame in own.items()}
        rows["pages"] = rows["pages"].with_columns(
            col("captured_at") + timedelta(night),
            url="https://example.com/" + col("page_id"),
            template=col("page_id").str.tail(1),
        )
        rows["elements"] = rows["elements"].with_columns(
            col("text") + " " + col("page_id").str.tail(6),
            attention_share=random.random(AT_ONCE * ELEMENTS) / 50,
        )
        return rows

    for night in range(1, RUNS + 1):
        pieces = (piece(start, night) for start in range(0, PAGES, AT_ONCE))
        publish(demo, f"night-{night}", night, PAGES, pieces)


def fill_copies(store: Store, pipeline: str, copies: dict[str, int]) -> None:
    """Each table is repeated as often as the first of these columns that it has."""
    demo, rows = latest_run(store, pipeline), {}
    for table in PIPELINES[pipeline].tables.values():
        rows[table.name] = own = read_rows(demo, table).drop("run_id")
        if key := next((name for name in copies if name in own), None):
            named = own.drop_nulls(key)
            each = (named.with_columns(col(key) + f" {n}") for n in range(1, copies[key]))
            rows[table.name] = pl.concat([own, *each])
    publish(demo, f"large-{pipeline}", 1, 1, iter([rows]))


def fill_terms(store: Store) -> None:
    """Abstracts, joined in pairs so that no two pages are alike."""
    texts = [row["text"] for row in load("keyphrases/inspec")]
    pairs = np.random.default_rng(0).integers(len(texts), size=(PAGES, 2))
    lines = (
        json.dumps({"id": n, "text": f"{texts[a]} {texts[b]}"}) for n, (a, b) in enumerate(pairs)
    )
    (path := Path(store.url, "texts.jsonl")).write_text("\n".join(lines))
    quietly([*GAZELINE, "terms", path, "--out", store.url])


def visit(dashboard: Dashboard) -> None:
    """Only the first visit to a view is timed, once the server has answered another."""

    def timed(name: str, address: str) -> None:
        started = time.perf_counter()
        assert dashboard.go(address) == 200
        seconds = time.perf_counter() - started
        figure(f"Dashboard: {name}", f"{seconds:.2f} s", "about 1 s", seconds < 1.5)

    dashboard.go("nothing")
    for view in ("pages", "changes", "gaze", "drives", "terms", "runs"):
        timed(view.capitalize(), view)
    for word in ("network", "fuzzy control"):
        timed(f"explaining {word!r}", f"terms?word={word}")
    timed("pages, searched and sorted", "pages?q=shop&sort=seen&pages_from=5000")
    link = dashboard.page.locator(".listing tbody a").first.get_attribute("href")[1:]
    timed("a page, with an element's 30 nights", link)
    element = dashboard.page.locator(".ranks tr").last.get_attribute("data-value")
    timed("another of its elements", f"{link}&{urlencode({'element': element})}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        quietly([*GAZELINE, "demo", "--out", folder])
        opened = Store.at(folder)
        fill_pages(opened)
        fill_copies(opened, "gaze", {"recording_id": 250, "stimulus": 100})
        fill_copies(opened, "drives", {"drive": 1000})
        fill_terms(opened)
        with chromium() as browser, Dashboard(browser, folder) as dashboard:
            visit(dashboard)
