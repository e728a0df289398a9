"""The first round: each page's words, its candidate terms, and the words of its elements."""

import functools
import json
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import polars as pl

from gazeline.engine.job import BatchProcessor, Processor, Stopwatch
from gazeline.errors import InputError, ItemError
from gazeline.pipelines.pipeline import Request, failure_row
from gazeline.pipelines.terms.plan import BATCH_CHARACTERS
from gazeline.pipelines.terms.reading import read_page
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.sources import Entry
from gazeline.store.parts import Rows
from gazeline.store.run import Item, Manifest
from gazeline.store.store import Store
from gazeline.store.tables.terms import TERM_PAGES
from gazeline.terms.languages import LANGUAGES, Language
from gazeline.terms.page import Page, with_keys
from gazeline.terms.phrases import spelt
from gazeline.terms.ranking import candidates

READ, CANDIDATES, ELEMENTS = "_read", "_candidates", "_elements"
_FROM_CAPTURE = ("pages_run_id", "viewport", "summary_map_path")
_FACTS = pl.Schema(
    dict.fromkeys(("page_id", "url", "title", "language", *_FROM_CAPTURE), pl.String)
)

Group = list[tuple[Entry, Page]]


def prepare(request: Request[TermsSettings], manifest: Manifest) -> Callable[[], Processor]:
    return functools.partial(Extractor, request.run.store, request.settings.language)


def failure_rows(item: Item, stage: str, failure: ItemError) -> Rows:
    page = {"page_id": item["page_id"], "url": item["url"], "status": failure.status}
    return {
        TERM_PAGES.name: pl.DataFrame([page]),
        **failure_row(item["page_id"], item["url"], stage, failure),
    }


class Extractor(BatchProcessor):
    def __init__(self, store: Store, language: str | None) -> None:
        self._store, self._language = store, language
        self._entries = functools.lru_cache(2)(
            lambda name: json.loads(zlib.decompress(store.get(name)))
        )

    def process_all(self, items: Sequence[Item], watch: Stopwatch) -> Iterator[Rows]:
        groups: dict[str, Group] = defaultdict(list)
        sizes: dict[str, int] = defaultdict(int)
        with watch.stage("extract"):
            for item in items:
                entry = self._entries(item["entries"])[item["page_id"]]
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
        (entry["page_id"], entry["url"], page.title, page.language, *map(entry.get, _FROM_CAPTURE))
        for entry, page in group
    ]
    return pl.DataFrame(rows, _FACTS, orient="row")


def _analysed(group: Group, language: Language) -> Rows:
    pages, tokens = with_keys([page for _, page in group], language)
    read = _facts(group).with_columns(page=pl.Series([page.to_bytes() for page in pages]))
    phrases = spelt(candidates(tokens, language), tokens)
    shown = [
        (entry["page_id"], text, share * (screen == 1), share / entry["screens"])
        for entry, _ in group
        for text, screen, share in entry.get("elements", ())
    ]
    schema = {
        "page_id": pl.String,
        "keys": pl.String,
        "first_screen_share": pl.Float64,
        "attention_share": pl.Float64,
    }
    elements = pl.DataFrame(shown, schema, orient="row")
    return {
        READ: read,
        CANDIDATES: phrases.with_columns(text=read["page_id"].gather(phrases["text"])).drop(
            "at", "name"
        ),
        ELEMENTS: elements.with_columns(
            keys=pl.Series(language.streams(elements["keys"].to_list()), dtype=pl.String)
        ),
    }
