"""A terms run's `report.html`."""

from collections import Counter
from typing import Any

import polars as pl
from polars import col

from gazeline.drawing.space import space_chart
from gazeline.pipelines.reports import render
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.tables.terms import (
    PAGE_TERMS,
    RELATED_TERMS,
    TERM_BACKGROUND,
    TERM_PAGES,
    TERM_VECTORS,
)
from gazeline.terms.background import choose_background

MOST_PAGES = 100


def render_report(run: Run, record: dict[str, Any]) -> str:
    pages, statuses = first_pages(run, MOST_PAGES)
    ours = col("page_id").is_in([page["page_id"] for page in pages])
    vectors, related, background = (
        read_rows(run, it, ours) for it in (TERM_VECTORS, RELATED_TERMS, TERM_BACKGROUND)
    )
    for page in pages:
        own = {"page_id": page["page_id"], "term": page["principal_term"]}
        page["vectors"] = {
            it["term"]: it for it in vectors.filter(page_id=page["page_id"]).to_dicts()
        }
        page["background"] = choose_background(background.filter(**own)).to_dicts()
        page["chart"] = word_chart(vectors.filter(**own), related.filter(**own))
    return render("terms.html.j2", run, record, pages=pages, statuses=statuses)


def first_pages(run: Run, most: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    """Rows of `term_pages` that are ok, each with its `terms`, and the count of all by status."""
    pages: list[dict[str, Any]] = []
    statuses: Counter[str] = Counter()
    for chunk in read_chunks(run, TERM_PAGES):
        pages += chunk.filter(status="ok").head(most - len(pages)).to_dicts()
        statuses.update(chunk["status"])
    terms = read_rows(run, PAGE_TERMS, col("page_id").is_in([page["page_id"] for page in pages]))
    return [
        it | {"terms": terms.filter(page_id=it["page_id"]).to_dicts()} for it in pages
    ], statuses


def word_chart(vector: pl.DataFrame, related: pl.DataFrame) -> str | None:
    """From one word's rows of `term_vectors` and `related_terms`."""
    if related.is_empty():
        return None
    word, *values = vector["term", "v1", "v2", "v3"].row(0)
    return space_chart(word, values, plotted_terms(related))


def plotted_terms(related: pl.DataFrame) -> pl.DataFrame:
    """A term of two kinds is drawn once, as the rarer kind."""
    return related.unique("related_term", keep="last", maintain_order=True)
