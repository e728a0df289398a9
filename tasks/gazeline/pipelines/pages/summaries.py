"""What the report, the terminal and the dashboard show of a run's changes."""

import polars as pl
from polars import col

from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.tables.pages import ELEMENT_CHANGES, PAGES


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
