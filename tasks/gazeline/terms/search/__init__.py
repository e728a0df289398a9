"""Search engines. Each gives the pages that speak of a word, other than the page that asks."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from gazeline.terms.page import Page


@dataclass(frozen=True)
class Term:
    written: str
    key: str


@dataclass(frozen=True)
class Query:
    page: Page
    word: Term
    principal: Term | None
    """None to search for the word alone."""

    @classmethod
    def of(cls, page: Page, word: Term, principal: Term) -> Query:
        return cls(page, word, None if f" {principal.key} " in f" {word.key} " else principal)

    @property
    def terms(self) -> list[Term]:
        return [self.word, self.principal] if self.principal else [self.word]


@dataclass(frozen=True)
class Result:
    page: Page
    snippet: str


class Engine(Protocol):
    def search(self, query: Query, most: int) -> list[Result]: ...


GetJson = Callable[[Mapping[str, str], Callable[[Any], None]], Any]
"""Send these parameters to the back end. Returns its JSON, once the second argument passes it."""

BackEnd = Callable[[GetJson, str, list[str], str], Iterator[Page]]
"""Given the back end's URL, the phrases and their language, it yields each result's snippet."""
