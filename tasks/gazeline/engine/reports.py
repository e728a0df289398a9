"""A run's `report.html`: one file that needs no server, beside the pictures in the store."""

import base64
import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import polars as pl

from gazeline.drawing import svg
from gazeline.engine.pipeline import Pipeline
from gazeline.engine.round import Request
from gazeline.engine.views import View
from gazeline.inputs.locations import is_http
from gazeline.store.reading import failed_item, first_failures
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES
from gazeline.terminal import counted

MOST_FAILURES, NOTEBOOK_ROWS = 200, 10


def _number(value: float | None, form: str = ",.0f", unit: str = "") -> str:
    return "\u2013" if value is None else f"{value:{form}}{unit}"


@dataclass(frozen=True)
class Names:
    """For downloads: a table that has the `key` gets the other columns of these rows."""

    key: Sequence[str]
    rows: Callable[[Run], pl.DataFrame]


@dataclass(frozen=True)
class Report:
    """How a pipeline shows a published run."""

    values: Callable[[Run], dict[str, Any]]
    """For the package's `report.html.j2`, which extends `base.html.j2`."""
    print_summary: Callable[[Run], None]
    """For the terminal."""
    preview: Callable[[Run], tuple[str | None, pl.DataFrame]]
    """For a notebook: the path of a JPEG in the store, and a few rows."""
    warnings: Callable[[Run], list[str]] = lambda run: []
    """Sentences on what was excluded, cut off or assumed. They stand wherever the totals do."""
    check: Callable[[Request[Any]], None] = lambda request: None
    """Raises if the tables hold bad news."""
    headlines: Callable[[Run], list[str]] = lambda run: []
    """What a log or a notebook says first."""
    files: Callable[[Run, dict[str, Any]], dict[str, bytes]] = lambda run, record: {}
    """Further files for the report's folder. Each needs a name in `layout` and a proof."""
    announce: Callable[[Request[Any]], None] = lambda request: None
    """Sends the run's news elsewhere, once. Raises `GazelineError` if it cannot."""
    alerts: Callable[[Run], list[str]] = lambda run: []
    """A few words on each kind of bad news, for the list of runs."""
    names: Sequence[Names] = ()


def render_report(pipeline: Pipeline, run: Run, record: dict[str, Any]) -> bytes:
    template = templates(pipeline.package).get_template("report.html.j2")
    values = base_values(pipeline.report, View(run), record) | pipeline.report.values(run)
    return template.render(values).encode()


def base_values(report: Report, view: View, record: dict[str, Any]) -> dict[str, Any]:
    """For `base.html.j2`, which puts all that a run lacks beside its totals."""
    return {
        "view": view,
        "run": record,
        "settings": json.loads(record["settings"]),
        "warnings": report.warnings(view.run),
        "failures": view.excerpt("failures", FAILURES, MOST_FAILURES),
        "causes": first_failures(view.run, 0)[1].most_common(),
        "failed_item": failed_item,
    }


def notebook_html(lines: Sequence[str], jpeg: bytes | None, rows: pl.DataFrame) -> str:
    """A result as a notebook shows it: a heading with notes, a picture and a table."""
    picture = jpeg and base64.b64encode(jpeg).decode()
    template = templates("gazeline.engine").get_template("notebook.html.j2")
    return template.render(lines=lines, picture=picture, rows=rows.head(NOTEBOOK_ROWS))


@functools.cache
def templates(package: str, *others: str) -> jinja2.Environment:
    """Those beside a package's modules, and those in the others' folders `templates`."""
    loaders = [jinja2.PackageLoader(package, ".")]
    loaders += map(jinja2.PackageLoader, (*others, "gazeline.engine"))
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    environment.globals |= {"is_http": is_http, "counted": counted, "palette": svg}
    return environment
