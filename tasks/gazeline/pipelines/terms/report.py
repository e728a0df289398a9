"""How a run of `terms` is shown."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl
from polars import col

from gazeline.drawing.space import space_chart
from gazeline.engine.reports import Report
from gazeline.pipelines.terms.tables import (
    PAGE_TERMS,
    RELATED_TERMS,
    TERM_BACKGROUND,
    TERM_PAGES,
    TERM_VECTORS,
)
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.terminal import say
from gazeline.terms.background import choose_background

MOST_PAGES, PAGES_SHOWN = 100, 6


def report_values(run: Run) -> dict[str, Any]:
    pages, statuses = first_pages(run, MOST_PAGES)
    ours = col("page_id").is_in([page["page_id"] for page in pages])
    vectors, related, background = (
        read_rows(run, table, ours) for table in (TERM_VECTORS, RELATED_TERMS, TERM_BACKGROUND)
    )
    for page in pages:
        own = {"page_id": page["page_id"], "term": page["principal_term"]}
        page["vectors"] = {
            row["term"]: row for row in vectors.filter(page_id=page["page_id"]).to_dicts()
        }
        page["background"] = choose_background(background.filter(**own)).to_dicts()
        page["chart"] = word_chart(vectors.filter(**own), related.filter(**own))
    return {"pages": pages, "statuses": statuses}


def first_pages(run: Run, most: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    """Rows of `term_pages` that are ok, each with its `terms`, and the count of all by status."""
    pages: list[dict[str, Any]] = []
    statuses: Counter[str] = Counter()
    for chunk in read_chunks(run, TERM_PAGES):
        pages += chunk.filter(status="ok").head(most - len(pages)).to_dicts()
        statuses.update(chunk["status"])
    terms = read_rows(run, PAGE_TERMS, col("page_id").is_in([page["page_id"] for page in pages]))
    return [
        page | {"terms": terms.filter(page_id=page["page_id"]).to_dicts()} for page in pages
    ], statuses


def word_chart(
    vector: pl.DataFrame, related: pl.DataFrame, wanted: Sequence[float] = ()
) -> str | None:
    """From one word's rows. A term of two kinds is drawn once, as the rarer kind."""
    if related.is_empty():
        return None
    word, *values = vector["term", "v1", "v2", "v3"].row(0)
    return space_chart(word, values, related.filter(col("related_term").is_last_distinct()), wanted)


def print_summary(run: Run) -> None:
    pages, statuses = first_pages(run, PAGES_SHOWN)
    for page in pages if statuses["ok"] <= PAGES_SHOWN else ():
        say(page["title"] or page["url"], "bold")
        shares = (term["attention_share"] for term in page["terms"])
        marks = ("" if share is None else f" ({share:.0%})" for share in shares)
        say(", ".join(term["term"] + mark for term, mark in zip(page["terms"], marks, strict=True)))
        say(page["extract"], "dim")
        say()
    say("Pages: " + ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()))


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    for page in first_pages(run, 1)[0]:
        terms = pl.DataFrame(page["terms"])["rank", "term", "count", "attention_share"]
        return page["summary_map_path"], terms
    return None, pl.DataFrame()


REPORT = Report(report_values, print_summary, preview)
