"""The third round: each page's terms by the whole corpus, their attention and their vectors."""

import functools
from collections.abc import Callable, Iterator, Sequence

import polars as pl
from polars import col

from gazeline.engine.job import BatchProcessor, Processor, Stopwatch
from gazeline.pipelines.pipeline import Plan, Request, failure_row
from gazeline.pipelines.politeness import politely
from gazeline.pipelines.terms.extraction import CANDIDATES, ELEMENTS, READ
from gazeline.pipelines.terms.library import Library, explanation_rows
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables.terms import PAGE_TERMS, TERM_INDEXES, TERM_PAGES
from gazeline.terms.explanation import Explainer
from gazeline.terms.extract import extract
from gazeline.terms.page import Page
from gazeline.terms.ranking import ranked
from gazeline.terms.search import Query, Term
from gazeline.terms.senses import Entries, read_dictionaries

_SHARES = ("attention_share", "first_screen_share")


def plan(request: Request[TermsSettings]) -> Plan:
    """The batches of the first round, less the pages that gave no words."""
    first = request.run.in_round(0)
    frames = [pl.DataFrame(schema={"page_id": pl.String, "url": pl.String, "source": pl.Int32})]
    for number in range(first.planned().batches):
        if read := first.part(number, [READ]).tables.get(READ):
            frames.append(pl.DataFrame(read.select(["page_id", "url"])).with_columns(source=number))
    return Plan(pl.concat(frames).with_columns(batch=col("source").rle_id()))


def prepare(request: Request[TermsSettings], manifest: Manifest) -> Callable[[], Processor]:
    run, settings = request.run, request.settings
    shards = pl.concat(staged_rows(run.in_round(1), TERM_INDEXES.name))["index_path"].to_list()
    own_words = read_dictionaries(run.store.files, settings.dictionaries)
    return functools.partial(Weigher, run.in_round(0), shards, settings, own_words)


class Weigher(BatchProcessor):
    def __init__(
        self, first_round: Run, shards: list[str], settings: TermsSettings, own_words: Entries
    ) -> None:
        self._first_round, self._settings = first_round, settings
        self._library = Library(first_round.store, shards, settings, own_words, politely)

    def close(self) -> None:
        self._library.close()

    def process_all(self, items: Sequence[Item], watch: Stopwatch) -> Iterator[Rows]:
        part = self._first_round.part(items[0]["source"], [READ, CANDIDATES, ELEMENTS])
        read, phrases, elements = (
            pl.DataFrame(part.tables[it]) for it in (READ, CANDIDATES, ELEMENTS)
        )
        wanted = read.filter(col("page_id").is_in([item["page_id"] for item in items]))
        for (code,), own in wanted.group_by("language", maintain_order=True):
            with watch.stage("weigh"):
                explainer = self._library.explainer(str(code))
                pages = {
                    page_id: Page.from_bytes(it) for page_id, it in own["page_id", "page"].rows()
                }
                terms = ranked(
                    phrases.filter(col("text").is_in(list(pages))),
                    explainer.corpus,
                    self._settings.top,
                )
                terms = explainer.dictionary.mark(terms.rename({"text": "page_id"}))
                lists = dict(
                    terms.group_by("page_id").agg(pl.struct(written="term", key="key")).rows()
                )
                by_page = {
                    page_id: [Term(**it) for it in lists.get(page_id, ())] for page_id in pages
                }
                yield {
                    TERM_PAGES.name: TERM_PAGES.select(own).hstack(_summaries(pages, by_page)),
                    PAGE_TERMS.name: PAGE_TERMS.select(_with_attention(terms, elements, own)),
                }
            with watch.stage("search"):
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
            (page_id, query.word.written, it)
            for (page_id, query), it in zip(asked, explanations, strict=True)
        ]
        yield explanation_rows(explained)
        for page_id, failure in {it[0]: it[2].failure for it in explained if it[2].failure}.items():
            yield failure_row(page_id, pages[page_id].url, "search", failure)


def _summaries(pages: dict[str, Page], terms: dict[str, list[Term]]) -> pl.DataFrame:
    rows = [
        (
            "ok" if terms[page_id] else "no_text",
            next((it.written for it in terms[page_id]), None),
            extract(page, [it.key for it in terms[page_id]]),
            *([it.name for it in page.media if it.kind == kind] for kind in ("image", "audio")),
        )
        for page_id, page in pages.items()
    ]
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
            pl.when(col("pages_run_id").is_not_null()).then(col(it).fill_null(0)) for it in _SHARES
        )
    )
