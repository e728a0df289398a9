"""A run's index, dictionaries and search engine, opened for weighing and explaining."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

import polars as pl

from gazeline.pipelines.terms.indexing import open_index
from gazeline.pipelines.terms.search_client import SearchClient
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import RELATED_TERMS, TERM_BACKGROUND, TERM_VECTORS
from gazeline.store.parts import Rows
from gazeline.store.store import Store
from gazeline.store.table import Table
from gazeline.terms.explanation import Explainer, Explanation
from gazeline.terms.languages import LANGUAGES
from gazeline.terms.rarity import Corpus
from gazeline.terms.search import Engine
from gazeline.terms.search.remote import RemoteEngine
from gazeline.terms.senses import Dictionary, Entries


class SearchSession(ExitStack):
    def __init__(
        self, store: Store, shards: Sequence[str], settings: TermsSettings, own_words: Entries
    ) -> None:
        super().__init__()
        self.index = open_index(store, shards, self)
        self._engine: Engine = self.index
        if settings.search_url:
            get_json = SearchClient(settings, self)
            self._engine = RemoteEngine(settings.search, get_json.url, get_json)
        self._results, self._own_words = settings.results, own_words
        self._explainers: dict[str, Explainer] = {}

    def explainer(self, code: str) -> Explainer:
        if code not in self._explainers:
            corpus = Corpus(code, self.index.pages_in(code), self.index.frequencies)
            dictionary = Dictionary.of(LANGUAGES[code], self._own_words)
            self._explainers[code] = Explainer(
                LANGUAGES[code], corpus, dictionary, self._engine, self._results
            )
        return self._explainers[code]


def explanation_rows(explained: Sequence[tuple[str, str, Explanation]]) -> Rows:
    """From each page's id, its term and the explanation of that."""
    tables = TERM_VECTORS, RELATED_TERMS, TERM_BACKGROUND
    rows: dict[Table, list[dict[str, Any]]] = {table: [] for table in tables}
    for page_id, term, explanation in explained:
        of = {"page_id": page_id, "term": term}
        rows[TERM_VECTORS].append(explanation.vector | of)
        rows[RELATED_TERMS] += [
            row | {"related_term": row["term"]} | of for row in explanation.related
        ]
        rows[TERM_BACKGROUND] += [
            row | of | {"number": at} for at, row in enumerate(explanation.background, 1)
        ]
    return {
        table.name: pl.DataFrame(own, table.empty().drop("run_id").schema)
        for table, own in rows.items()
    }
