"""How a run of `terms` is shown."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import polars as pl
from polars import col

from gazeline.drawing.space import space_chart
from gazeline.engine.reports import Names, Report
from gazeline.engine.views import View
from gazeline.pipelines.terms.tables import (
    PAGE_TERMS,
    RELATED_TERMS,
    TERM_BACKGROUND,
    TERM_PAGES,
    TERM_VECTORS,
)
from gazeline.store.parts import Rows
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.selecting import among, select_rows
from gazeline.terminal import counted, say
from gazeline.terms.background import choose_background

MOST_PAGES, PAGES_SHOWN = 100, 6
IS_OK = col("status") == "ok"
WORD_TABLES = TERM_VECTORS, RELATED_TERMS, TERM_BACKGROUND
_LEFT_OUT = {
    "no_text": "without text",
    "other_language": "in a language other than English or Japanese",
}


def report_values(run: Run) -> dict[str, Any]:
    pages = View(run).excerpt("pages", TERM_PAGES, MOST_PAGES, IS_OK)
    ours = among("page_id", pages.column("page_id"))
    rows = {table.name: select_rows(run, table, ours)[0] for table in WORD_TABLES}
    for page in with_terms(run, pages.rows):
        own = {"page_id": page["page_id"], "term": page["principal_term"]}
        page["word"] = word_values({name: frame.filter(**own) for name, frame in rows.items()})
    return {"pages": pages, "statuses": statuses_of(run)}


def statuses_of(run: Run) -> Counter[str]:
    chunks = read_chunks(run, TERM_PAGES, ["status"])
    return Counter(status for chunk in chunks for status in chunk["status"].to_list())


def with_terms(run: Run, pages: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Rows of `term_pages` get their `terms`, and the `vectors` that some of those have."""
    ours = among("page_id", [page["page_id"] for page in pages])
    terms, vectors = (select_rows(run, table, ours)[0] for table in (PAGE_TERMS, TERM_VECTORS))
    for page in pages:
        page["terms"] = terms.filter(page_id=page["page_id"]).to_dicts()
        own = vectors.filter(page_id=page["page_id"])
        page["vectors"] = own.rows_by_key("term", named=True, unique=True)
    return pages


def word_values(
    rows: Rows, wanted: Sequence[float] = (), turn_deg: float = 0
) -> dict[str, Any] | None:
    """For the macro `background`, from one word's rows of `WORD_TABLES`."""
    vector, related, background = (rows[table.name] for table in WORD_TABLES)
    if vector.is_empty():
        return None
    return vector.row(0, named=True) | {
        "chart": word_chart(vector, related, wanted, turn_deg),
        "background": choose_background(background, wanted or (1, 1, 1)).to_dicts(),
    }


def word_chart(
    vector: pl.DataFrame, related: pl.DataFrame, wanted: Sequence[float] = (), turn_deg: float = 0
) -> str | None:
    """From one word's rows. A term of two kinds is drawn once, as the rarer kind."""
    if related.is_empty():
        return None
    word, *values = vector["term", "v1", "v2", "v3"].row(0)
    terms = related.filter(col("related_term").is_last_distinct())
    return space_chart(word, values, terms, wanted, turn_deg)


def warnings(run: Run) -> list[str]:
    statuses = statuses_of(run)
    return [
        f"Left out: {counted(statuses[status], 'page')} {reason}."
        for status, reason in _LEFT_OUT.items()
        if statuses[status]
    ]


def _first_pages(run: Run, most: int) -> list[dict[str, Any]]:
    return with_terms(run, select_rows(run, TERM_PAGES, IS_OK, most=most)[0].to_dicts())


def _page_names(run: Run) -> pl.DataFrame:
    return select_rows(run, TERM_PAGES, columns=["page_id", "url", "title", "viewport"])[0]


def print_summary(run: Run) -> None:
    statuses = statuses_of(run)
    for page in _first_pages(run, PAGES_SHOWN) if statuses["ok"] <= PAGES_SHOWN else ():
        say(page["title"] or page["url"], "bold")
        shares = (term["attention_share"] for term in page["terms"])
        marks = ("" if share is None else f" ({share:.0%})" for share in shares)
        say(", ".join(term["term"] + mark for term, mark in zip(page["terms"], marks, strict=True)))
        say(page["extract"], "dim")
        say()
    say("Pages: " + ", ".join(f"{count:,} {status}" for status, count in statuses.most_common()))


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    for page in _first_pages(run, 1):
        terms = pl.DataFrame(page["terms"])["rank", "term", "count", "attention_share"]
        return page["summary_map_path"], terms
    return None, pl.DataFrame()


REPORT = Report(
    report_values, print_summary, preview, warnings, names=[Names(["page_id"], _page_names)]
)
