"""The run and the state that an address names, and the page around a view."""

import shlex
from dataclasses import dataclass, field
from typing import Any

import flask

from gazeline.engine.reports import base_values, templates
from gazeline.engine.views import View, address
from gazeline.errors import InputError
from gazeline.pipelines import PIPELINES
from gazeline.store.reading import read_chunks
from gazeline.store.records import Record, read_records
from gazeline.store.run import Run
from gazeline.store.store import Store

PACKAGE = "gazeline.dashboard"
VIEWS = {"pages": "pages", "changes": "pages", "gaze": "gaze", "drives": "drives", "terms": "terms"}
"""In the navigation's order, each with the pipeline whose runs it shows."""
CARRIED = [*(f"{pipeline}_run" for pipeline in PIPELINES), "areas"]
"""Links hand these on, so that the way back to a view leads to the same run."""
FIRST_TABLES = {"pages": "pages", "gaze": "recordings", "drives": "drives", "terms": "term_pages"}
FIRST_COMMANDS = {
    "pages": "pages https://example.com",
    "gaze": "gaze EXPORTS --stimuli PICTURES",
    "drives": "drives VIDEO",
    "terms": "terms",
}


class RedirectError(Exception):
    """The address names no run. Its message is one that does, and so will always show the same."""


@dataclass(frozen=True)
class LiveView(View):
    is_live = True

    record: Record = field(default_factory=dict)
    others: list[Record] = field(default_factory=list)
    """The runs that may be chosen in its place, the latest first."""

    def file(self, path: str) -> str:
        return f"/store/{path}"

    def link(self, path: str, anchor: str = "", **state: Any) -> str:
        return link(path, self.record, anchor, **state)

    def here(self, **changes: Any) -> str:
        return address(flask.request.path[1:], {**self.state, **changes})

    def render(self, template: str, **values: Any) -> str:
        pipeline = PIPELINES[self.record["pipeline"]]
        values |= base_values(pipeline.report, self, self.record)
        return render(template, pipeline.package, **values)


def link(path: str, record: Record | None, anchor: str = "", **state: Any) -> str:
    """From a view of that run, or of none."""
    carried = {name: flask.request.args.get(name) for name in CARRIED}
    if record:
        carried[f"{record['pipeline']}_run"] = record["run_id"]
    own = carried.pop(f"{VIEWS[path]}_run") if path in VIEWS else record and record["run_id"]
    return address(path, {"run": own} | state | carried, anchor)


def live_view(store: Store, pipeline: str | None) -> LiveView:
    """Of the run that the address names. Without a pipeline, it may be a run of any."""
    state = {name: value for name, value in flask.request.args.items() if value}
    records = [own for own in read_records(store)[0] if pipeline in (None, own["pipeline"])]
    kind = f"{pipeline} run" if pipeline else "run"
    if wanted := state.get("run"):
        for record in records:
            if record["run_id"] == wanted:
                if pipeline:
                    _check_tables(Run(store, wanted), record)
                return LiveView(Run(store, wanted), state, record, records)
        raise InputError(f"This store has no finished {kind} {wanted!r}. It may have been pruned.")
    if not records:
        command = f"gazeline {FIRST_COMMANDS[pipeline or 'pages']} --out {shlex.quote(store.url)}"
        flask.abort(flask.make_response(message_page(f"This store has no {kind} yet.", command)))
    raise RedirectError(address(flask.request.path[1:], {"run": records[0]["run_id"]} | state))


def _check_tables(run: Run, record: Record) -> None:
    """A table that has been deleted must not pass for an empty one."""
    name = FIRST_TABLES[record["pipeline"]]
    next(
        read_chunks(run, PIPELINES[record["pipeline"]].tables[name], ["run_id"], must_exist=True),
        None,
    )


def render(template: str, package: str, view: LiveView | None, **values: Any) -> str:
    path = flask.request.path[1:]
    navigation = {
        "links": {name: link(name, view.record if view else None) for name in (*VIEWS, "runs")},
        "current": {"areas": "pages"}.get(path, path),
        "runs": view.others if view and path != "runs" else [],
    }
    page = templates(package, PACKAGE).get_template(template)
    return page.render(values, view=view, navigation=navigation)


def message_page(message: str, command: str | None = None) -> str:
    return render("message.html.j2", PACKAGE, None, message=message, command=command)
