"""A run in a few sentences, for the terminal, the report and the dashboard."""

import itertools
from collections import Counter
from typing import Any

import polars as pl
from polars import col

from gazeline.browser.camera import ELEMENTS_CUT, PAGE_CUT
from gazeline.pipelines.pages.tables import (
    FINDINGS,
    MISSING_PAGES,
    PAGES,
    WATCHES,
)
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.selecting import select_rows
from gazeline.terminal import counted

NOT_COMPARED = "Not compared with its last capture:"
PARTLY_COMPARED = "Compared by its words only:"
MOST_NAMED = 5
VIEW = pl.concat_str("viewport", "state", separator=", ", ignore_nulls=True)
"""The viewport as people are shown it, with any state of a journey."""


def first_findings(run: Run, most: int) -> tuple[pl.DataFrame, Counter[str]]:
    """The most urgent rows of `findings`, and the count of all by severity."""
    first, counts = FINDINGS.empty(), Counter[str]()
    for chunk in read_chunks(run, FINDINGS):
        first = pl.concat([first, chunk]).head(most)
        counts.update(chunk["severity"])
    return first, counts


def findings_heading(counts: Counter[str], shown: int) -> str:
    told = ", ".join(f"{counts[own]:,} {own}" for own in ("high", "low") if counts[own])
    first = f". These are the first {shown}" if shown < counts.total() else ""
    return f"{counted(counts.total(), 'finding')}: {told}{first}" if told else "No findings"


def headlines(run: Run, most: int = 10) -> list[str]:
    findings, counts = first_findings(run, most)
    lines = [f"{row['severity'].capitalize()}: {row['summary']}" for row in findings.to_dicts()]
    return [findings_heading(counts, len(lines)), *lines] if lines else []


def gaps(run: Run) -> list[str]:
    """Sentences on the pages that were captured before, and are missing or not compared."""
    chunks = itertools.chain(
        [PAGES.empty()], read_chunks(run, PAGES, ["url", "notes", "compared_run_id"])
    )
    note, is_compared = col("notes"), col("compared_run_id").is_not_null()
    is_cut = is_compared & _is_cut(note)
    is_gap = is_cut | note.str.starts_with(NOT_COMPARED) | note.str.starts_with(PARTLY_COMPARED)
    pages = pl.concat(
        own.explode("notes", empty_as_null=False).filter(is_gap)["url", "notes"] for own in chunks
    )
    lines, (missing, count) = [], select_rows(run, MISSING_PAGES, most=MOST_NAMED)
    if count:
        were = "page of run {} is" if count == 1 else "pages of run {} are"
        names = ", ".join(dict.fromkeys(missing["url"])) + (", …" if count > MOST_NAMED else "")
        lines.append(f"{count:,} {were.format(missing['last_run_id'][0])} missing: {names}")
    lines += [f"{url}: {note}" for url, note in pages.head(MOST_NAMED).rows()]
    if len(pages) > MOST_NAMED:
        lines.append(
            f"In all, {len(pages):,} pages were not compared, or only in part. See `pages.notes`."
        )
    return lines


def scores_in_words(page: dict[str, Any]) -> list[str]:
    """Of a row of `pages`."""
    ranks = {"focused": page["focus_percentile"], "cluttered": page["clutter_percentile"]}
    return [
        f"more {word} than {min(rank, 99):.0f}% of popular sites"
        if rank >= 50
        else f"less {word} than {min(100 - rank, 99):.0f}% of popular sites"
        for word, rank in ranks.items()
        if rank is not None
    ]


def warnings(run: Run) -> list[str]:
    """The gaps, and the pages that were cut off when first captured."""
    is_cut = (
        col("compared_run_id").is_null() & col("notes").list.eval(_is_cut(pl.element())).list.any()
    )
    pages, count = select_rows(run, PAGES, is_cut, most=MOST_NAMED, columns=["url", "notes"])
    notes = pages.explode("notes", empty_as_null=False).filter(_is_cut(col("notes")))
    lines = [f"{url}: {note}" for url, note in notes.unique(maintain_order=True).rows()]
    total = f"In all, {count:,} new pages were cut off. See `pages.notes`."
    return gaps(run) + lines + [total] * (count > MOST_NAMED)


def alerts(run: Run) -> list[str]:
    counts = {
        ("broken watch", "broken watches"): select_rows(run, WATCHES, col("broken"), most=0),
        ("high finding",): select_rows(run, FINDINGS, col("severity") == "high", most=0),
        ("missing page",): select_rows(run, MISSING_PAGES, most=0),
    }
    return [counted(count, *nouns) for nouns, (_, count) in counts.items() if count]


def _is_cut(note: pl.Expr) -> pl.Expr:
    return (note == ELEMENTS_CUT) | note.str.starts_with(PAGE_CUT)
