"""A run's `report.html`: one file that needs no server, beside the pictures in the store."""

import base64
import functools
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import jinja2
import polars as pl

from gazeline.engine.pipeline import Pipeline
from gazeline.engine.round import Request
from gazeline.inputs.locations import is_http
from gazeline.store.reading import first_failures
from gazeline.store.run import Run

MOST_FAILURES, NOTEBOOK_ROWS = 200, 10
STORE_FROM_REPORT = "../../"


def _number(value: float | None, form: str = ",.0f", unit: str = "") -> str:
    return "\u2013" if value is None else f"{value:{form}}{unit}"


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
    """Sentences on what the run lacks, though no item of it failed."""
    check: Callable[[Request[Any]], None] = lambda request: None
    """Raises if the tables hold bad news."""
    headlines: Callable[[Run], list[str]] = lambda run: []
    """What a log or a notebook says first."""
    files: Callable[[Run, dict[str, Any]], dict[str, bytes]] = lambda run, record: {}
    """Further files for the report's folder. Each needs a name in `layout` and a proof."""
    announce: Callable[[Request[Any]], None] = lambda request: None
    """Sends the run's news elsewhere, once. Raises `GazelineError` if it cannot."""


def render_report(pipeline: Pipeline, run: Run, record: dict[str, Any]) -> bytes:
    failures, causes = first_failures(run, MOST_FAILURES)
    template = templates(pipeline.package).get_template("report.html.j2")
    values = {"run": record, "settings": json.loads(record["settings"]), "store": STORE_FROM_REPORT}
    values |= {"failures": failures, "causes": causes.most_common(), "is_http": is_http}
    html = template.render(values | pipeline.report.values(run))
    return html.encode()


def notebook_html(lines: Sequence[str], jpeg: bytes | None, rows: pl.DataFrame) -> str:
    """A result as a notebook shows it: a heading with notes, a picture and a table."""
    picture = jpeg and base64.b64encode(jpeg).decode()
    template = templates("gazeline.engine").get_template("notebook.html.j2")
    return template.render(lines=lines, picture=picture, rows=rows.head(NOTEBOOK_ROWS))


@functools.cache
def templates(package: str) -> jinja2.Environment:
    loaders = [jinja2.PackageLoader(package, "."), jinja2.PackageLoader("gazeline.engine")]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["number"] = _number
    return environment
