"""Narrow a plan to what an earlier run of the same sources failed to do."""

import polars as pl
from polars import col

from gazeline.errors import InputError
from gazeline.pipelines.pages.baselines import redacted
from gazeline.pipelines.pages.items import Failure
from gazeline.pipelines.pages.tables import DISCOVER, PAGES
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES


def only_failed(items: pl.DataFrame, earlier: Run) -> pl.DataFrame:
    """Where a sitemap failed, that includes every page which the run did not get to know."""
    failures = read_rows(earlier, FAILURES).select("stage", page_id="item_id")
    lists = failures.filter(stage=DISCOVER)
    pages = pl.concat(read_chunks(earlier, PAGES, ["page_id", "url", "viewport"], must_exist=True))
    ids = [col("page_id"), col("former_id").cast(pl.String)]

    def among(rows: pl.DataFrame) -> pl.Expr:
        return pl.any_horizontal(
            own.is_in(rows["page_id"].implode()).fill_null(False) for own in ids
        )

    wanted = among(failures)
    if items["failure"].dtype != pl.Null:
        wanted |= col("failure").struct["stage"].eq_missing(DISCOVER)
    again = items.filter(wanted | ~among(pages) if len(lists) else wanted)
    found = pl.concat(again.select(page_id=own) for own in ids)
    lost = pages.join(failures.join(lists, "page_id", "anti"), "page_id", "semi").join(
        found, "page_id", "anti"
    )
    cause = "The sources no longer hold this page. If it had a login, give them again."
    failure = pl.lit(vars(Failure("plan", "bad_input", cause)))
    lost = lost.with_columns(redacted(lost["url"]), kind=pl.lit("failure"), failure=failure)
    if again.is_empty() and lost.is_empty():
        raise InputError(f"Run {earlier.id} has no page left to try again.")
    return pl.concat([again, lost], how="diagonal_relaxed")
