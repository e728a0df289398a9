"""How a run of `pages` is shown."""

from typing import Any

import polars as pl

from gazeline.engine.reports import Report
from gazeline.pipelines.pages.printing import print_summary
from gazeline.pipelines.pages.summaries import biggest_changes, first_missing, first_pages, gaps
from gazeline.pipelines.pages.tables import ELEMENTS
from gazeline.pipelines.pages.watching import check, watches_in_trouble
from gazeline.store.run import Run

MOST_PAGES, MOST_CHANGES = 200, 25
PREVIEWED = ["rank", "attention_share", "role", "text"]


def report_values(run: Run) -> dict[str, Any]:
    changes, change_count = biggest_changes(run, MOST_CHANGES)
    missing, missing_count = first_missing(run, MOST_PAGES)
    return {
        "pages": first_pages(run, MOST_PAGES),
        "changes": changes.to_dicts(),
        "change_count": change_count,
        "missing": missing.to_dicts(),
        "missing_count": missing_count,
        "watches": watches_in_trouble(run).head(MOST_PAGES).to_dicts(),
    }


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    for page in first_pages(run, 1):
        return page["heatmap_path"], pl.DataFrame(page["top"], ELEMENTS.empty().schema)[PREVIEWED]
    return None, pl.DataFrame()


REPORT = Report(report_values, print_summary, preview, gaps, check)
