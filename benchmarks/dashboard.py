"""Each view of the dashboard in Chromium, on 30 runs of 10,000 pages with 100 elements each."""

import tempfile
import time
from collections.abc import Callable
from datetime import timedelta

import numpy as np
import polars as pl
from polars import col

from benchmarks.measure import GAZELINE, figure, quietly
from gazeline.pipelines.pages import PIPELINE, tables
from gazeline.store.parts import Part
from gazeline.store.publish import publish_tables, write_record
from gazeline.store.reading import latest_run, read_rows
from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.dashboard import Dashboard, chromium

RUNS, PAGES, ELEMENTS, AT_ONCE = 30, 10_000, 100, 1000


def fill(store: Store) -> None:
    """Copies of the demo's shop page, each with its own address, texts and shares."""
    demo, random = latest_run(store, "pages"), np.random.default_rng(0)
    page_id = read_rows(demo, tables.ELEMENT_CHANGES)["page_id"][0]
    own = {
        it.name: read_rows(demo, it).filter(page_id=page_id).drop("run_id", "page_id")
        for it in PIPELINE.tables.values()
        if it.name != "failures"
    }
    own["elements"] = (
        own["elements"]
        .sample(ELEMENTS, with_replacement=True, seed=0)
        .with_columns(
            selector=col("selector") + pl.format(":nth-of-type({})", pl.int_range(ELEMENTS)),
            rank=pl.int_range(ELEMENTS) + 1,
        )
    )

    def part(run: Run, start: int, night: int) -> Part:
        ids = pl.select(page_id=pl.int_range(start, start + AT_ONCE).hash().cast(pl.String))
        rows = {name: ids.join(it, how="cross") for name, it in own.items()}
        rows["pages"] = rows["pages"].with_columns(
            col("captured_at") + timedelta(night), url="https://example.com/" + col("page_id")
        )
        rows["elements"] = rows["elements"].with_columns(
            col("text") + " " + col("page_id").str.tail(6),
            attention_share=random.random(AT_ONCE * ELEMENTS) / 50,
        )
        return Part.of(run.id, PIPELINE.tables, rows, AT_ONCE)

    for night in range(1, RUNS + 1):
        run, record = Run(store, f"night-{night}"), demo.record() or {}
        publish_tables(
            run, PIPELINE.tables.values(), (part(run, it, night) for it in range(0, PAGES, AT_ONCE))
        )
        times = {it: record[it] + timedelta(night) for it in ("started_at", "finished_at")}
        write_record(run, record | times | {"run_id": run.id, "items": PAGES})


def visit(dashboard: Dashboard) -> None:
    page = dashboard.page

    def timed(name: str, action: Callable[[], object], last_text: str) -> None:
        started = time.perf_counter()
        action()
        page.wait_for_function(
            "text => document.body.innerText.includes(text) && "
            "document.querySelector('[data-test-script-state=notRunning]')",
            arg=last_text,
        )
        seconds = time.perf_counter() - started
        figure(f"Dashboard: {name}", f"{seconds:.2f} s", "about 1 s", seconds < 1.5)

    views = {
        "Runs": "Sources and",
        "Changes": "element changes",
        "Gaze": "Download metrics",
        "Drives": "billboard tracks",
        "Terms": "page terms",
        "Pages": "of 10,000",
    }
    for view, text in views.items():  # The browser fetches each view's scripts once.
        dashboard.open(view, *[text] * (view != "Pages"))
    for view, text in (views | {"Pages": "Download pages"}).items():
        timed(view, page.get_by_role("link", name=view, exact=True).click, text)
    timed(
        "a page, with an element's 30 nights",
        page.get_by_role("button", name="Open (").first.click,
        "Download elements",
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        quietly([*GAZELINE, "demo", "--out", folder])
        fill(Store.at(folder))
        with chromium() as browser, Dashboard(browser, folder) as opened:
            visit(opened)
