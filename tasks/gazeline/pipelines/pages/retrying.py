"""Narrow a plan to what an earlier run of the same sources failed to do."""

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.errors import InputError
from gazeline.pipelines.pages.baselines import redacted
from gazeline.pipelines.pages.items import Failure
from gazeline.pipelines.pages.missing import planned_pages
from gazeline.pipelines.pages.settings import PagesSettings
from gazeline.pipelines.pages.tables import DISCOVER, PAGES
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES

AFTER_SUBMITTING = "journey"
"""The stage of a journey's failure once it may have submitted something."""


def only_failed(items: pl.DataFrame, earlier: Run, request: Request[PagesSettings]) -> pl.DataFrame:
    """Pages that the run did not get to know are wanted too, if a sitemap or their parent failed.

    Other pages stay only where their links may lead to wanted ones.
    """
    failures = read_rows(earlier, FAILURES).select("stage", page_id="item_id")
    lists, columns = (
        failures.filter(stage=DISCOVER),
        ["page_id", "url", "viewport", "journey", "state"],
    )
    pages = pl.concat(read_chunks(earlier, PAGES, columns, must_exist=True))
    ids = [col("page_id"), col("former_id").cast(pl.String)]

    def among(rows: pl.DataFrame) -> pl.Expr:
        return pl.any_horizontal(
            own.is_in(rows["page_id"].implode()).fill_null(False) for own in ids
        )

    def with_its_journey(chosen: pl.Expr) -> pl.Expr:
        journey = col("journey").cast(pl.String)
        return chosen | (journey.is_not_null() & chosen.any().over(journey, "viewport"))

    wanted = among(failures) | (~among(pages) & (col("has_new_parent") | bool(len(lists))))
    if items["failure"].dtype != pl.Null:
        wanted |= col("failure").struct["stage"].eq_missing(DISCOVER)
    repeatable = [journey.name for journey in request.settings.journeys if journey.repeatable]
    is_risky = among(failures.filter(col("stage").is_in([AFTER_SUBMITTING, "process"])))
    is_barred = with_its_journey(is_risky) & ~col("journey").cast(pl.String).is_in(repeatable)
    items = items.with_columns(
        is_barred=is_barred.fill_null(False), is_wanted=with_its_journey(wanted)
    )
    cause = "It may have submitted something, so it is not tried again unless it is `repeatable`."
    barred = _failing(
        items.filter("is_barred", among(failures))[columns], AFTER_SUBMITTING, "not_repeated", cause
    )
    again = items.filter(~col("is_barred"), col("is_wanted") | (col("depth_left") > 0))
    again = again.with_columns(links_only=col("links_only") | ~col("is_wanted"))
    frames = [again.drop("is_barred", "is_wanted"), barred]
    if not again["depth_left"].sum():
        found = [items.select(page_id=own) for own in ids]
        found.append(planned_pages(request.run.in_round(0), request.run.round)[["page_id"]])
        lost = pages.join(failures.join(lists, "page_id", "anti"), "page_id", "semi")
        lost = lost.join(pl.concat(found), "page_id", "anti")
        cause = "The sources no longer hold this page. If it had a login, give them again."
        frames.append(
            _failing(lost.with_columns(redacted(lost["url"])), "plan", "bad_input", cause)
        )
    if not (request.run.round or any(map(len, frames))):
        raise InputError(f"Run {earlier.id} has no page left to try again.")
    return pl.concat(frames, how="diagonal_relaxed")


def _failing(pages: pl.DataFrame, stage: str, status: str, cause: str) -> pl.DataFrame:
    failure = pl.lit(vars(Failure(stage, status, cause)))
    return pages.with_columns(kind=pl.lit("failure"), failure=failure, host=pl.lit(""))
