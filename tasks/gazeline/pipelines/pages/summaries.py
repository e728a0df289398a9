"""What the report, the terminal and the dashboard show of a run's changes."""

import itertools

import polars as pl
from polars import col

from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.tables.pages import ELEMENT_CHANGES, MISSING_PAGES, PAGES

NOT_COMPARED = "Not compared with its last capture:"
MOST_NAMED = 5


def biggest_changes(run: Run, most: int) -> tuple[pl.DataFrame, int]:
    """The largest rows of `element_changes` with their pages, and how many rows there are."""
    best, count = ELEMENT_CHANGES.empty(), 0
    for chunk in read_chunks(run, ELEMENT_CHANGES):
        best, count = (
            pl.concat([best, chunk])
            .sort(-col("share_change").abs(), maintain_order=True)
            .head(most),
            count + len(chunk),
        )
    pages = (
        read_rows(run, PAGES, col("page_id").is_in(best["page_id"].to_list()))
        if count
        else PAGES.empty()
    )
    about = pages["page_id", "url", "title", "viewport", "compared_run_id", "change_map_path"]
    return best.join(about, "page_id", maintain_order="left"), count


def first_missing(run: Run, most: int) -> tuple[pl.DataFrame, int]:
    """The first rows of `missing_pages`, and how many there are."""
    first, count = MISSING_PAGES.empty(), 0
    for chunk in read_chunks(run, MISSING_PAGES):
        first, count = pl.concat([first, chunk]).head(most), count + len(chunk)
    return first, count


def gaps(run: Run) -> list[str]:
    """Sentences on the pages that were captured before, and are missing or not compared."""
    pages = pl.concat(
        chunk.select("url", note=col("notes").list.last()).filter(
            col("note").str.starts_with(NOT_COMPARED)
        )
        for chunk in itertools.chain([PAGES.empty()], read_chunks(run, PAGES, ["url", "notes"]))
    )
    lines, (missing, count) = [], first_missing(run, MOST_NAMED)
    if count:
        were = "page of run {} is" if count == 1 else "pages of run {} are"
        names = ", ".join(dict.fromkeys(missing["url"])) + (", …" if count > MOST_NAMED else "")
        lines.append(f"{count:,} {were.format(missing['last_run_id'][0])} missing: {names}")
    lines += [f"{url}: {note}" for url, note in pages.head(MOST_NAMED).rows()]
    if len(pages) > MOST_NAMED:
        lines.append(f"In all, {len(pages):,} pages were not compared. See `pages.notes`.")
    return lines
