"""How a run of `pages` is shown."""

from typing import Any

import polars as pl

from gazeline.drawing.region_map import TOP
from gazeline.engine.reports import Names, Report
from gazeline.engine.views import View
from gazeline.pipelines.pages import sections
from gazeline.pipelines.pages.ci_files import files_for_ci
from gazeline.pipelines.pages.printing import print_summary
from gazeline.pipelines.pages.summaries import alerts, headlines, warnings
from gazeline.pipelines.pages.tables import ELEMENTS
from gazeline.pipelines.pages.watching import check
from gazeline.pipelines.pages.webhook import send_findings
from gazeline.store.run import Run

MOST_PAGES, MOST_ROWS, MOST_CHANGES, MOST_FINDINGS, MOST_TEMPLATES = 50, 500, 25, 50, 8
PREVIEWED = ["rank", "attention_share", "seen_probability", "role", "text"]


def report_values(run: Run) -> dict[str, Any]:
    view = View(run)
    values = sections.findings_section(view, MOST_FINDINGS)
    values |= sections.templates_section(view, MOST_TEMPLATES)
    strays = [stray["page_id"] for own in values["templates"] for stray in own["strays"]]
    first = sections.first_page_ids(run, MOST_PAGES)
    wanted = [
        *values["findings"].column("page_id"),
        *values["templates"].column("page_id"),
        *strays,
    ]
    found = sections.pages_by_id(run, wanted + first).items()
    shown = dict([(own, page) for own, page in found if page["status"] == "ok"][:MOST_PAGES])
    return (
        values
        | sections.FUNCTIONS
        | {
            "pages": sections.with_elements(run, shown, TOP),
            "shown_ids": set(shown),
            "table": sections.page_table(view, MOST_ROWS),
            "changes": sections.changes(view, MOST_CHANGES),
            "missing": sections.missing(view, MOST_ROWS),
            "watches": sections.watches(view, MOST_CHANGES),
        }
    )


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    first = sections.pages_by_id(run, sections.first_page_ids(run, 1))
    for page in sections.with_elements(run, first, TOP):
        return page["heatmap_path"], pl.DataFrame(page["elements"], ELEMENTS.empty().schema)[
            PREVIEWED
        ]
    return None, pl.DataFrame()


REPORT = Report(
    report_values,
    print_summary,
    preview,
    warnings,
    check,
    headlines,
    files_for_ci,
    send_findings,
    alerts,
    names=[Names(["page_id"], sections.page_names)],
)
