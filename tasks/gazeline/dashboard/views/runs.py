"""Every run: its status, its time in each stage, and its failures."""

import json

import polars as pl
import streamlit as st
from polars import col

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import scan
from gazeline.drawing.charts import bar_chart
from gazeline.layout import STAGING
from gazeline.store.reading import run_records
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES, RUNS
from gazeline.store.store import Store

COLUMNS: widgets.Columns = {
    "started": "Started (UTC)",
    "pipeline": "Pipeline",
    "run_id": "Run",
    "status": "Status",
    "items": ("Items", "localized"),
    "items_failed": ("Failed", "localized"),
    "seconds": ("Time", "%.0f s"),
}


def show(store: Store) -> None:
    st.title("Runs", anchor=False)
    runs = pl.DataFrame(run_records(store), RUNS.empty().schema).with_columns(
        started=col("started_at").dt.to_string("%Y-%m-%d %H:%M"),
        status=pl.when(col("items_failed") == 0)
        .then(pl.lit("done"))
        .otherwise(pl.format("{}% failed", (col("failure_rate") * 100).round(1))),
        seconds=(col("finished_at") - col("started_at")).dt.total_milliseconds() / 1000,
    )
    if waiting := [
        name for name in store.names(STAGING) if name[0].isalnum() and name not in runs["run_id"]
    ]:
        widgets.note(f"Running, or stopped before the end: {', '.join(waiting)}")
    if runs.is_empty():
        widgets.empty_state("No run has finished yet.", "pages https://example.com", store)
        return
    record = runs.row(widgets.table(runs, COLUMNS, "runs") or 0, named=True)
    widgets.download("runs", lambda: runs.drop("stage_seconds", "started"))
    widgets.title(f"{record['pipeline']} · {record['run_id']}")
    left, right = st.columns(2, gap="large")
    with left:
        st.subheader("Time in each stage, over all items", anchor=False)
        stages = {stage["stage"]: stage["seconds"] for stage in record["stage_seconds"]}
        widgets.chart(bar_chart("Time in each stage", stages, "{:,.1f} s"), "stages", 600)
    failures = scan(Run(store, record["run_id"]), FAILURES).collect()
    with right:
        st.subheader("Failures by cause", anchor=False)
        counts = failures["status"].value_counts(sort=True)
        if counts.is_empty():
            widgets.note("Nothing failed.")
        else:
            widgets.chart(bar_chart("Failures", dict(counts.rows()), "{:,}"), "failures", 600)
    if len(failures):
        widgets.table(
            failures, {"item": "Item", "stage": "Stage", "status": "Status", "cause": "Cause"}
        )
        widgets.download("failures", lambda: failures)
    with st.expander("Sources and settings"):
        st.json({"sources": record["sources"][:100]} | json.loads(record["settings"]))
