"""Every run: its status, its time in each stage, and its failures."""

import functools
import json
import re
import time
from datetime import datetime
from typing import Any

import flask

from gazeline.dashboard.live import PACKAGE, VIEWS, LiveView, live_view, render
from gazeline.drawing.charts import bar_chart
from gazeline.engine.reports import base_values
from gazeline.engine.views import Excerpt, start_of
from gazeline.errors import GazelineError
from gazeline.layout import RUN_ID, STAGING
from gazeline.pipelines import PIPELINES
from gazeline.store.approvals import claimed_ids
from gazeline.store.lease import RENEW_EVERY_S
from gazeline.store.records import read_records
from gazeline.store.run import Run
from gazeline.store.store import Store

MOST_RUNS = 15
SILENT_AFTER_S = 3 * RENEW_EVERY_S


def first_view(store: Store, run_id: str | None) -> str:
    """That of the named run, or else the first that has something to show."""
    records = read_records(store)[0]
    pipelines = {own["pipeline"] for own in records if run_id in (None, own["run_id"])}
    return next((name for name, pipeline in VIEWS.items() if pipeline in pipelines), "runs")


def show(store: Store) -> str:
    records, damaged, _ = read_records(store)
    finished = {record["run_id"] for record in records}
    staged = [name for name in store.names(STAGING) if re.fullmatch(RUN_ID, name)]
    unfinished = [_progress(Run(store, name)) for name in staged if name not in finished]
    values: dict[str, Any] = {"unfinished": unfinished, "damaged": damaged, "view": None}
    if records or not (unfinished or damaged):
        view = live_view(store, None)
        values |= _details(view) | {"runs": _listed(view), "approved": claimed_ids(store)}
    return render("runs.html.j2", PACKAGE, **values)


def _listed(view: LiveView) -> Excerpt:
    start = start_of("runs", view.state)
    if "runs_from" not in flask.request.args:
        start = view.others.index(view.record) // MOST_RUNS * MOST_RUNS

    def with_alerts(record: dict[str, Any]) -> dict[str, Any]:
        run = Run(view.run.store, record["run_id"])
        try:
            return record | {"alerts": _alerts(run, record["pipeline"], record["finished_at"])}
        except GazelineError:
            return record | {"alerts": ["damaged files"]}

    rows = view.run.store.map(with_alerts, view.others[start : start + MOST_RUNS])
    return Excerpt("runs", rows, len(view.others), start, MOST_RUNS)


@functools.lru_cache(1000)
def _alerts(run: Run, pipeline: str, finished_at: datetime) -> list[str]:
    return PIPELINES[pipeline].report.alerts(run)


def _details(view: LiveView) -> dict[str, Any]:
    record = view.record
    stages = {stage["stage"]: stage["seconds"] for stage in record["stage_seconds"]}
    given = {"sources": record["sources"]} | json.loads(record["settings"])
    values = {
        "stages": bar_chart("Time in each stage", stages, "{:,.1f} s"),
        "given": json.dumps(given, indent=2, ensure_ascii=False),
        "has_view": record["pipeline"] in VIEWS,
    }
    try:
        return values | base_values(PIPELINES[record["pipeline"]].report, view, record)
    except GazelineError as error:
        return values | {"view": view, "run": record, "warnings": [str(error)], "failures": None}


def _progress(run: Run) -> dict[str, Any]:
    """Of its last planned round. A run at work renews its lease all the time."""
    entries = run.store.entries(run.staging, deep=False)
    leases = (own for name, own in entries.items() if name.startswith(f"{run.staging}/working"))
    is_running = any(time.time() - lease.modified < SILENT_AFTER_S for lease in leases)
    row = {
        "run_id": run.id,
        "is_running": is_running,
        "pipeline": "",
        "progress": "Not planned yet",
    }
    try:
        while manifest := run.manifest():
            done = f"{len(run.staged()):,} of {manifest.batches:,} batches done"
            done += f" in round {run.round + 1}" * bool(run.round)
            row |= {"pipeline": manifest.pipeline, "progress": done}
            run = run.in_round(run.round + 1)
    except GazelineError as error:
        row["progress"] = str(error)
    return row
