"""The third round: each page's terms by the whole corpus, their attention and their vectors."""

from collections.abc import Iterator, Sequence

import polars as pl
from polars import col

from gazeline.engine.processor import BatchProcessor, StageTimer
from gazeline.engine.round import Plan, Request, Round, failure_row
from gazeline.pipelines.terms.extraction import CANDIDATES, ELEMENTS, READ, failure_rows
from gazeline.pipelines.terms.items import TextItem
from gazeline.pipelines.terms.search_session import SearchSession, explanation_rows
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import PAGE_TERMS, TERM_INDEXES, TERM_PAGES
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_by_batch, staged_rows
from gazeline.store.run import Run
from gazeline.terms.explanation import Explainer
from gazeline.terms.extract import extract
from gazeline.terms.page import Page
from gazeline.terms.ranking import ranked
from gazeline.terms.search import Query, Term
from gazeline.terms.senses import Entries, read_dictionaries

_SHARES = ("attention_share", "first_screen_share")


def plan(request: Request[TermsSettings]) -> Plan:
    """The batches of the first round, less the pages that gave no words."""
    pages = staged_by_batch(request.run.in_round(0), READ, ["page_id", "url"])
    return Plan(pages.with_columns(source="batch", batch=col("batch").rle_id()))


def prepare(request: Request[TermsSettings]) -> tuple[list[str], Entries]:
    run, settings = request.run, request.settings
    shards = pl.concat(staged_rows(run.in_round(1), TERM_INDEXES.name))["index_path"].to_list()
    return shards, read_dictionaries(run.store.files, settings.dictionaries)


class Weighter(BatchProcessor[TextItem]):
    def __init__(
        self, run: Run, settings: TermsSettings, shards: list[str], words: Entries
    ) -> None:
        self._first_round, self._settings = run.in_round(0), settings
        self._session = SearchSession(run.store, shards, settings, words)

    def close(self) -> None:
        self._session.close()

    def process_all(self, items: Sequence[TextItem], timer: StageTimer) -> Iterator[Rows]:
        part = self._first_round.part(items[0].source, [READ, CANDIDATES, ELEMENTS])
        read, phrases, elements = (
            pl.DataFrame(part.tables[name]) for name in (READ, CANDIDATES, ELEMENTS)
        )
        wanted = read.filter(col("page_id").is_in([item.page_id for item in items]))
        for (code,), own in wanted.group_by("language", maintain_order=True):
            with timer.stage("weigh"):
                explainer = self._session.explainer(str(code))
                pages = {
                    page_id: Page.from_bytes(data)
                    for page_id, data in own["page_id", "page"].rows()
                }
                own_phrases = phrases.filter(col("text").is_in(list(pages)))
                terms = ranked(own_phrases, explainer.corpus, self._settings.top)
                terms = explainer.dictionary.mark(terms.rename({"text": "page_id"}))
                lists = dict(
                    terms.group_by("page_id").agg(pl.struct(written="term", key="key")).rows()
                )
                by_page = {
                    page_id: [Term(**term) for term in lists.get(page_id, ())] for page_id in pages
                }
                yield {
                    TERM_PAGES.name: TERM_PAGES.select(own).hstack(_summaries(pages, by_page)),
                    PAGE_TERMS.name: PAGE_TERMS.select(_with_attention(terms, elements, own)),
                }
            with timer.stage("search"):
                yield from self._explained(explainer, pages, by_page)

    def _explained(
        self, explainer: Explainer, pages: dict[str, Page], terms: dict[str, list[Term]]
    ) -> Iterator[Rows]:
        asked = [
            (page_id, Query.of(pages[page_id], term, own[0]))
            for page_id, own in terms.items()
            for term in own[: self._settings.vectors]
        ]
        explanations = explainer.explain([query for _, query in asked])
        explained = [
            (page_id, query.word.written, found)
            for (page_id, query), found in zip(asked, explanations, strict=True)
        ]
        yield explanation_rows(explained)
        for page_id, failure in {
            row[0]: row[2].failure for row in explained if row[2].failure
        }.items():
            yield failure_row(page_id, pages[page_id].url, "search", failure)


def _summaries(pages: dict[str, Page], terms: dict[str, list[Term]]) -> pl.DataFrame:
    rows = []
    for page_id, page in pages.items():
        own = terms[page_id]
        names = (
            [file.name for file in page.media if file.kind == kind] for kind in ("image", "audio")
        )
        summary = extract(page, [term.key for term in own])
        rows.append(("ok" if own else "no_text", own[0].written if own else None, summary, *names))
    columns = ("status", "principal_term", "extract", "image_names", "audio_names")
    return pl.DataFrame(rows, TERM_PAGES.empty().select(columns).schema, orient="row")


def _with_attention(
    terms: pl.DataFrame, elements: pl.DataFrame, pages: pl.DataFrame
) -> pl.DataFrame:
    """Ranked elements never hold one another, so their shares add up."""
    holds = col("keys").str.contains(" " + col("key") + " ", literal=True)
    shares = terms.select("page_id", "key").join(elements, "page_id").filter(holds)
    shares = shares.group_by("page_id", "key").agg(col(*_SHARES).sum().clip(0, 1))
    return (
        pages.select("page_id", "pages_run_id")
        .join(terms, "page_id", maintain_order="left_right")
        .join(shares, ["page_id", "key"], how="left", maintain_order="left")
        .with_columns(
            pl.when(col("pages_run_id").is_not_null()).then(col(share).fill_null(0))
            for share in _SHARES
        )
    )


ROUND = Round(("page to weigh", "pages to weigh"), TextItem, plan, Weighter, failure_rows, prepare)
