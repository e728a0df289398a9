"""The first round: each page's words, its candidate terms, and the words of its elements."""

import functools
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

import polars as pl

from gazeline.engine.processor import BatchProcessor, StageTimer
from gazeline.engine.round import Round, failure_row
from gazeline.errors import InputError, ItemError
from gazeline.pipelines.terms.items import ENTRIES, Entry, TextItem
from gazeline.pipelines.terms.plan import BATCH_CHARACTERS, plan_pages
from gazeline.pipelines.terms.reading import read_page
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import TERM_PAGES
from gazeline.store.parts import Rows
from gazeline.store.run import Run
from gazeline.terms.languages import LANGUAGES, Language
from gazeline.terms.page import Page, with_keys
from gazeline.terms.phrases import with_surface_forms
from gazeline.terms.ranking import candidates

READ, CANDIDATES, ELEMENTS = "_read", "_candidates", "_elements"
_FROM_CAPTURE = ("pages_run_id", "viewport", "summary_map_path")
_FACTS = pl.Schema(
    dict.fromkeys(("page_id", "url", "title", "language", *_FROM_CAPTURE), pl.String)
)

Group = list[tuple[Entry, Page]]


def failure_rows(item: TextItem, stage: str, failure: ItemError) -> Rows:
    page = {"page_id": item.page_id, "url": item.url, "status": failure.status}
    return {
        TERM_PAGES.name: pl.DataFrame([page]),
        **failure_row(item.page_id, item.url, stage, failure),
    }


class Extractor(BatchProcessor[TextItem]):
    def __init__(self, run: Run, settings: TermsSettings) -> None:
        self._store, self._language = run.store, settings.language
        self._entries = functools.lru_cache(2)(
            lambda name: ENTRIES.validate_json(zlib.decompress(run.store.get(name)))
        )

    def process_all(self, items: Sequence[TextItem], timer: StageTimer) -> Iterator[Rows]:
        groups: dict[str, Group] = defaultdict(list)
        sizes: dict[str, int] = defaultdict(int)
        with timer.stage("extract"):
            for item in items:
                entry = self._entries(item.entries)[item.page_id]
                try:
                    page = read_page(entry, self._store, self._language)
                except InputError as error:
                    yield failure_rows(item, "extract", ItemError("bad_input", str(error)))
                    continue
                if page.language not in LANGUAGES or not page.text:
                    status = "other_language" if page.text else "no_text"
                    yield {
                        TERM_PAGES.name: _facts([(entry, page)]).with_columns(status=pl.lit(status))
                    }
                    continue
                groups[page.language].append((entry, page))
                sizes[page.language] += len(page.text)
                if sizes[page.language] > BATCH_CHARACTERS:
                    del sizes[page.language]
                    yield _analysed(groups.pop(page.language), LANGUAGES[page.language])
            for code, group in groups.items():
                yield _analysed(group, LANGUAGES[code])


def _facts(group: Group) -> pl.DataFrame:
    rows = [
        (entry.page_id, entry.url, page.title, page.language, *map(vars(entry).get, _FROM_CAPTURE))
        for entry, page in group
    ]
    return pl.DataFrame(rows, _FACTS, orient="row")


def _analysed(group: Group, language: Language) -> Rows:
    pages, tokens = with_keys([page for _, page in group], language)
    read = _facts(group).with_columns(page=pl.Series([page.to_bytes() for page in pages]))
    phrases = with_surface_forms(candidates(tokens, language), tokens)
    shown = [
        (entry.page_id, text, share * (screen == 1), share / entry.screens)
        for entry, _ in group
        for text, screen, share in entry.elements
    ]
    schema = {"page_id": str, "keys": str, "first_screen_share": float, "attention_share": float}
    elements = pl.DataFrame(shown, schema, orient="row")
    phrases = phrases.with_columns(text=read["page_id"].gather(phrases["text"])).drop("at", "name")
    keys = pl.Series(language.streams(elements["keys"].to_list()), dtype=pl.String)
    return {READ: read, CANDIDATES: phrases, ELEMENTS: elements.with_columns(keys=keys)}


ROUND = Round(("page to read", "pages to read"), TextItem, plan_pages, Extractor, failure_rows)
