"""A word in a page: its characteristic vector, its related terms and its background."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from gazeline.errors import ItemError
from gazeline.terminal import counted
from gazeline.terms import FEWEST_RESULTS
from gazeline.terms.languages import Language
from gazeline.terms.rarity import Corpus
from gazeline.terms.related import AXES, related_terms
from gazeline.terms.search import Engine, Query, Result
from gazeline.terms.senses import Dictionary
from gazeline.terms.vector import characteristic_value, enrichment

Row = dict[str, Any]

MEDIA_OF = {"linguistic": None, "visual": "image", "auditory": "audio"}
MEDIA_PER_RESULT = 2


@dataclass
class Explanation:
    """Rows of `term_vectors`, `related_terms` and `term_background`."""

    vector: Row
    related: list[Row] = field(default_factory=list)
    background: list[Row] = field(default_factory=list)
    failure: ItemError | None = None


@dataclass(frozen=True)
class Explainer:
    language: Language
    corpus: Corpus
    dictionary: Dictionary
    engine: Engine
    most_results: int

    def explain(self, queries: Sequence[Query]) -> list[Explanation]:
        searches, failures = [], {}
        for number, query in enumerate(queries):
            try:
                searches.append(self._search(query))
            except ItemError as failure:
                searches.append((query, []))
                failures[number] = failure
        enough = [
            (query, found if len(found) >= FEWEST_RESULTS else []) for query, found in searches
        ]
        related: list[list[Row]] = [[] for _ in searches]
        for row in related_terms(enough, self.language, self.corpus, self.dictionary).to_dicts():
            related[row.pop("search")].append(row)
        return [
            _explained(*search, related[number], failures.get(number))
            for number, search in enumerate(searches)
        ]

    def _search(self, query: Query) -> tuple[Query, list[Result]]:
        """If too few pages have both terms, those with the word alone follow them."""
        results = self.engine.search(query, self.most_results)
        if len(results) >= FEWEST_RESULTS or not query.principal:
            return query, results
        alone = replace(query, principal=None)
        merged = {
            result.page.url: result
            for result in (*results, *self.engine.search(alone, self.most_results))
        }
        return alone, list(merged.values())[: self.most_results]


def _explained(
    query: Query, results: list[Result], related: list[Row], failure: ItemError | None
) -> Explanation:
    vector: Row = {"query": [term.written for term in query.terms], "results": len(results)}
    if failure:
        return Explanation(vector | {"reason": failure.cause}, failure=failure)
    if len(results) < FEWEST_RESULTS:
        count = counted(len(results), "other page")
        reason = f"The search found {count}, and {FEWEST_RESULTS} are needed."
        return Explanation(vector | {"reason": reason})
    gains, empty = {}, []
    for number, axis in enumerate(AXES, 1):
        terms = [term for term in related if term["kind"] == axis]
        pages = [query.page, *(result.page for result in results)]
        counts = [[page.count(term["key"], MEDIA_OF[axis]) for term in terms] for page in pages]
        weights = np.array(counts, float) * [term["idf"] for term in terms]
        vector[f"v{number}"] = value = characteristic_value(weights[0], weights[1:])
        gains[f"{axis}_gain"] = enrichment(weights[0], weights[1:]).tolist()
        empty += [axis] * (value is None)
        for term, own, typical in zip(
            terms, weights[0].tolist(), weights[1:].mean(axis=0).tolist(), strict=True
        ):
            term |= {"page_weight": own, "result_weight": typical}
    if empty:
        vector["reason"] = f"The results have no {' or '.join(empty)} terms."
    return Explanation(vector, related, list(_background(query, results, related, gains)))


def _background(
    query: Query, results: list[Result], related: list[Row], gains: dict[str, list[float]]
) -> Iterator[Row]:
    """Each result that is richer than the page, and any media named for the word or its like."""
    own_media = {media.url for media in query.page.media if media.url}
    word, others = f" {query.word.key} ", [f" {term['key']} " for term in related]
    for at, result in enumerate(results):
        page, gain = result.page, {name: values[at] for name, values in gains.items()}
        found = {"url": page.url, "title": page.title, **gain}
        if any(gain.values()):
            yield found | {"kind": "text", "text": " ".join(result.snippet.split())}
        for kind in filter(None, MEDIA_OF.values()):
            media = [file for file in page.media if file.kind == kind and file.url not in own_media]
            fitting = [file for file in media if word in file.keys] or [
                file
                for file in media
                if word in page.keys[:80] or any(key in file.keys for key in others)
            ]
            for file in fitting[:MEDIA_PER_RESULT]:
                own_media.add(file.url)
                yield found | {"kind": kind, "text": file.name, "media_url": file.url or None}
