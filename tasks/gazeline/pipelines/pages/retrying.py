"""Narrow a plan to what an earlier run of the same sources failed to do."""

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.pages.baselines import redacted
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.tables.pages import DISCOVER, PAGES
from gazeline.store.tables.runs import FAILURES


def only_failed(items: pl.DataFrame, earlier: Run) -> pl.DataFrame:
    """Where a sitemap failed, that includes every page which the run did not get to know."""
    failures = read_rows(earlier, FAILURES).select("stage", page_id="item_id")
    lists = failures.filter(stage=DISCOVER)
    pages = pl.concat(read_chunks(earlier, PAGES, ["page_id", "url", "viewport"], must_exist=True))
    ids = [col("page_id"), col("former_id").cast(pl.String)]

    def among(rows: pl.DataFrame) -> pl.Expr:
        return pl.any_horizontal(it.is_in(rows["page_id"].implode()).fill_null(False) for it in ids)

    wanted = among(failures) | (col("stage").cast(pl.String) == DISCOVER).fill_null(False)
    again = items.filter(wanted | ~among(pages) if len(lists) else wanted)
    found = pl.concat(again.select(page_id=it) for it in ids)
    lost = pages.join(failures.join(lists, "page_id", "anti"), "page_id", "semi").join(
        found, "page_id", "anti"
    )
    lost = lost.with_columns(
        redacted(lost["url"]),
        kind=pl.lit("failure"),
        stage=pl.lit("plan"),
        status=pl.lit("bad_input"),
        cause=pl.lit("The sources no longer hold this page. If it had a login, give them again."),
    )
    if again.is_empty() and lost.is_empty():
        raise InputError(f"Run {earlier.id} has no page left to try again.")
    return pl.concat([again, lost], how="diagonal_relaxed")
