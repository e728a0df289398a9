"""How a run of `pages` is shown."""

from typing import Any

import polars as pl

from gazeline.engine.reports import Report
from gazeline.pipelines.pages.ci_files import files_for_ci
from gazeline.pipelines.pages.printing import print_summary
from gazeline.pipelines.pages.summaries import (
    biggest_changes,
    findings_heading,
    first_findings,
    first_missing,
    first_pages,
    gaps,
    headlines,
    scores_in_words,
)
from gazeline.pipelines.pages.tables import ELEMENTS
from gazeline.pipelines.pages.watching import check, watches_in_trouble
from gazeline.pipelines.pages.webhook import send_findings
from gazeline.regions.seen import seen_probability
from gazeline.store.run import Run

MOST_PAGES, MOST_CHANGES, MOST_FINDINGS = 200, 25, 50
PREVIEWED = ["rank", "attention_share", "seen_probability", "role", "text"]


def report_values(run: Run) -> dict[str, Any]:
    changes, change_count = biggest_changes(run, MOST_CHANGES)
    missing, missing_count = first_missing(run, MOST_PAGES)
    findings, counts = first_findings(run, MOST_FINDINGS)
    return {
        "seen_probability": seen_probability,
        "scores_in_words": scores_in_words,
        "findings": findings.to_dicts(),
        "findings_heading": findings_heading(counts, len(findings)),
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


REPORT = Report(
    report_values, print_summary, preview, gaps, check, headlines, files_for_ci, send_findings
)
