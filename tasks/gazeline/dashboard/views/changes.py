"""The findings, the watches, and what changed since the baseline."""

import polars as pl
import streamlit as st
from polars import col

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import scan
from gazeline.pipelines.pages.summaries import (
    VIEW,
    biggest_changes,
    findings_heading,
    first_findings,
    gaps,
)
from gazeline.pipelines.pages.tables import ELEMENT_CHANGES, FINDINGS, PAGES, WATCHES
from gazeline.store.run import Run
from gazeline.store.store import Store

MOST_CHANGES = 500
CHANGES: widgets.Columns = {
    "change": "Change",
    "name": "Element",
    "share_before": ("Before", "percent"),
    "share_after": ("After", "percent"),
    "seen_before": ("Seen before", "whole percent"),
    "seen_after": ("Seen after", "whole percent"),
    "page": "Page",
    "viewport": "Viewport",
}
WATCH_COLUMNS: widgets.Columns = {
    "state": "State",
    "name": "Watch",
    "reason": "What is wrong",
    "attention_share": ("Attention", "percent"),
    "seen_probability": ("Seen by", "whole percent"),
    "rank": "Rank",
    "viewport": "Viewport",
    "url": "Page",
}


def _show_findings(run: Run) -> None:
    findings, counts = first_findings(run, MOST_CHANGES)
    if len(findings):
        st.header(findings_heading(counts, len(findings)), anchor=False)
        columns = {"severity": "Severity", "summary": "Finding", "url": "Example page"}
        picked = widgets.table(
            findings, columns, f"findings-{run.id}", height=min(36 * len(findings) + 38, 250)
        )
        widgets.note(findings["summary"][picked or 0])
        widgets.picture(run.store, findings["picture_path"][picked or 0])
        widgets.download("findings", scan(run, FINDINGS).collect)


def show(store: Store) -> None:
    if (run := widgets.choose_run(store, "pages", "Changes", "pages https://example.com")) is None:
        return
    _show_findings(run)
    changes, count = biggest_changes(run, MOST_CHANGES)
    compared, changed = (
        scan(run, PAGES).select(col("compared_run_id", "change_map_path").count()).collect().row(0)
    )
    trouble_first = ~col("broken"), col("status") == "ok"
    watches = scan(run, WATCHES).collect().sort(trouble_first, maintain_order=True)
    counts = {"Pages compared": compared, "Pages changed": changed, "Elements changed": count}
    widgets.figures({"Broken watches": watches["broken"].sum(), **counts})
    for line in gaps(run):
        widgets.note(line)
    st.header("Watches", anchor=False)
    if len(watches):
        unbroken = col("status").replace_strict({"ok": "✓ ok"}, default="unused")
        state = pl.when("broken").then(pl.lit("✗ broken")).otherwise(unbroken)
        widgets.table(watches.with_columns(VIEW, state=state), WATCH_COLUMNS)
        widgets.download("watches", lambda: watches)
    else:
        widgets.note(
            "None are set. Name the elements that matter in [[watches]] tables of gazeline.toml."
        )
    st.header("The biggest changes", anchor=False)
    if not compared:
        widgets.empty_state(
            "These pages had not been captured before.", "pages SAME_SOURCES", store
        )
    elif not count:
        widgets.note("No element has changed.")
    else:
        named = changes.with_columns(
            name=pl.when(col("text") != "").then("text").otherwise("role"),
            page=pl.coalesce(col("title").replace("", None), "url"),
        )
        picked = widgets.table(
            named, CHANGES, f"changes-{run.id}", height=min(36 * len(named) + 38, 250)
        )
        widgets.picture(store, named["change_map_path"][picked or 0])
        widgets.download("element_changes", scan(run, ELEMENT_CHANGES).collect)
