"""What the report, the terminal and the dashboard show of a run."""

import itertools
from collections import Counter
from collections.abc import Iterable
from typing import Any

import polars as pl
from polars import col

from gazeline.browser.camera import ELEMENTS_CUT, PAGE_CUT
from gazeline.drawing.region_map import TOP
from gazeline.pipelines.pages.tables import (
    ELEMENT_CHANGES,
    ELEMENTS,
    FINDINGS,
    MISSING_PAGES,
    PAGES,
    SCANPATHS,
)
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.table import Table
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


def biggest_changes(run: Run, most: int) -> tuple[pl.DataFrame, int]:
    """The largest rows of `element_changes` with their pages, and how many rows there are."""
    best, count = ELEMENT_CHANGES.empty(), 0
    for chunk in read_chunks(run, ELEMENT_CHANGES):
        best = pl.concat([best, chunk]).sort(-col("share_change").abs(), maintain_order=True)
        best, count = best.head(most), count + len(chunk)
    is_among_best = col("page_id").is_in(best["page_id"].to_list())
    pages = read_rows(run, PAGES, is_among_best) if count else PAGES.empty()
    about = pages.select("page_id", "url", "title", VIEW, "compared_run_id", "change_map_path")
    return best.join(about, "page_id", maintain_order="left"), count


def first_missing(run: Run, most: int) -> tuple[pl.DataFrame, int]:
    """The first rows of `missing_pages`, and how many there are."""
    first, count = MISSING_PAGES.empty(), 0
    for chunk in read_chunks(run, MISSING_PAGES):
        first, count = pl.concat([first, chunk]).head(most), count + len(chunk)
    return first, count


def gaps(run: Run) -> list[str]:
    """Sentences on the pages that were captured before, and are missing or not compared."""
    chunks = itertools.chain(
        [PAGES.empty()], read_chunks(run, PAGES, ["url", "notes", "compared_run_id"])
    )
    note, is_compared = col("notes"), col("compared_run_id").is_not_null()
    is_cut = is_compared & ((note == ELEMENTS_CUT) | note.str.starts_with(PAGE_CUT))
    is_gap = is_cut | note.str.starts_with(NOT_COMPARED) | note.str.starts_with(PARTLY_COMPARED)
    pages = pl.concat(
        own.explode("notes", empty_as_null=False).filter(is_gap)["url", "notes"] for own in chunks
    )
    lines, (missing, count) = [], first_missing(run, MOST_NAMED)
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


def first_pages(run: Run, most: int) -> list[dict[str, Any]]:
    """Rows of `pages` that are ok, each with its `top` elements and its `fixations`."""
    pages: dict[str, dict[str, Any]] = {}
    for chunk in read_chunks(
        run, PAGES, [name for name in PAGES.arrow_schema.names if name != "text"]
    ):
        for page in (
            chunk.with_columns(VIEW)
            .filter(pl.col("status") == "ok")
            .head(most - len(pages))
            .iter_rows(named=True)
        ):
            pages[page["page_id"]] = page | {"top": [], "fixations": []}
        if len(pages) == most:
            break
    for element in _rows_of(run, ELEMENTS, list(pages), pl.col("rank") <= TOP):
        pages[element["page_id"]]["top"].append(element)
    for fixation in _rows_of(run, SCANPATHS, list(pages), pl.lit(True)):
        pages[fixation["page_id"]]["fixations"].append(fixation)
    for page in pages.values():
        page["top"].sort(key=lambda element: (element["screen"], element["rank"]))
    return list(pages.values())


def _rows_of(
    run: Run, table: Table, page_ids: list[str], wanted: pl.Expr
) -> Iterable[dict[str, Any]]:
    for chunk in read_chunks(run, table):
        ours = chunk.filter(pl.col("page_id").is_in(page_ids))
        yield from ours.filter(wanted).iter_rows(named=True)
        if len(ours) < len(chunk):  # All tables are in the order of the plan.
            return
