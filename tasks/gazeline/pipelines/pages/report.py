"""How a run of `pages` is shown."""

from typing import Any

import polars as pl
from polars import col

from gazeline.drawing.region_map import TOP
from gazeline.engine.reports import Names, Report
from gazeline.engine.views import View
from gazeline.pipelines.pages import sections
from gazeline.pipelines.pages.ci_files import files_for_ci
from gazeline.pipelines.pages.printing import print_summary
from gazeline.pipelines.pages.report_pictures import MOST_PAGES
from gazeline.pipelines.pages.summaries import alerts, headlines, warnings
from gazeline.pipelines.pages.tables import ELEMENTS, PAGES
from gazeline.pipelines.pages.watching import check
from gazeline.pipelines.pages.webhook import send_findings
from gazeline.store.run import Run
from gazeline.store.selecting import select_rows

MOST_ROWS, MOST_CHANGES, MOST_FINDINGS, MOST_TEMPLATES = 500, 25, 50, 8
PREVIEWED = ["rank", "attention_share", "seen_probability", "role", "text"]


def report_values(run: Run) -> dict[str, Any]:
    view = View(run)
    values = sections.findings_section(view, MOST_FINDINGS)
    values |= sections.templates_section(view, MOST_TEMPLATES)
    is_drawn = col("heatmap_path").is_not_null()
    drawn = select_rows(run, PAGES, is_drawn, most=MOST_PAGES, columns=["page_id"])[0]["page_id"]
    found = sections.pages_by_id(run, [*values["findings"].column("page_id"), *drawn]).items()
    shown = dict([(own, page) for own, page in found if page["heatmap_path"]][:MOST_PAGES])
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
    drawn = select_rows(run, PAGES, col("heatmap_path").is_not_null(), most=1)[0]
    first = sections.pages_by_id(run, drawn["page_id"].to_list())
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
