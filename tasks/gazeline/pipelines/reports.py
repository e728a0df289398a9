"""A run's `report.html`: one file that needs no server, beside the pictures in the store."""

import json
from typing import Any

import jinja2

from gazeline.store.reading import first_failures
from gazeline.store.run import Run
from gazeline.web.urls import is_http

MOST_FAILURES = 200
STORE_FROM_REPORT = "../../"


def _number(value: float | None, form: str = ",.0f", unit: str = "") -> str:
    return "\u2013" if value is None else f"{value:{form}}{unit}"


_TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("gazeline.pipelines"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.filters["number"] = _number


def render(template: str, run: Run, record: dict[str, Any], /, **values: Any) -> str:
    failures, causes = first_failures(run, MOST_FAILURES)
    return _TEMPLATES.get_template(template).render(
        run=record,
        settings=json.loads(record["settings"]),
        failures=failures,
        causes=causes.most_common(),
        store=STORE_FROM_REPORT,
        is_http=is_http,
        **values,
    )
