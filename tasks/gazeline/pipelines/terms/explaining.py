"""Explain any word of one page of a finished run."""

import json
from collections.abc import Callable
from typing import Any

from polars import col

from gazeline.errors import GazelineError, InputError
from gazeline.inputs.locations import absolute
from gazeline.pipelines.terms.search_session import SearchSession, explanation_rows
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import TERM_INDEXES, TERM_PAGES
from gazeline.redaction import redact
from gazeline.store.parts import Rows
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terms.languages import LANGUAGES
from gazeline.terms.page import Page
from gazeline.terms.phrases import key_within
from gazeline.terms.search import Query, Term
from gazeline.terms.senses import read_dictionaries


def find_page(run: Run, given: str) -> dict[str, Any]:
    """By its id, its address, or an ending of that which no other page has."""
    url, given = col("url").str.strip_suffix("/"), redact(given).removesuffix("/")
    for wanted in (
        (col("page_id") == given) | url.is_in([given, absolute(given)]),
        url.str.ends_with(given),
    ):
        found = read_rows(run, TERM_PAGES, wanted).unique("url", keep="first", maintain_order=True)
        if len(found) > 1:
            raise InputError(
                f"{given} fits {len(found)} pages, such as {' and '.join(found['url'][:2])}."
            )
        if len(found):
            return found.row(0, named=True)
    raise InputError(f"Run {run.id} has no page {given}.")


def open_session(run: Run, settings: TermsSettings) -> SearchSession:
    recorded = json.loads((run.record() or {})["settings"])
    own_words = read_dictionaries(
        run.store.files, settings.dictionaries or recorded["dictionaries"]
    )
    shards = read_rows(run, TERM_INDEXES)["index_path"].to_list()
    return SearchSession(run.store, shards, settings, own_words)


def pages_with(session: SearchSession, word: str, most: int) -> list[str]:
    """The ids of the pages that have the word, the best first."""
    languages = (LANGUAGES[code] for code in sorted(session.index.languages()))
    keys = dict.fromkeys(key_within(own.streams([word])[0], "") for own in languages)
    found = (name for key in keys if key for name in session.index.names_with(key, most))
    return list(dict.fromkeys(found))[:most]


def explain(session: SearchSession, row: dict[str, Any], word: str) -> Rows:
    """The rows that the run would have written for this word. `row` is one of `term_pages`."""
    if row["status"] != "ok":
        raise InputError(f"{row['url']} has no terms. Its status is {row['status']}.")
    page, explainer = session.index.page(row["page_id"]), session.explainer(row["language"])
    asked, principal = (
        _term(text, page, explainer.language.streams) for text in (word, row["principal_term"])
    )
    [explanation] = explainer.explain([Query.of(page, asked, principal)])
    if explanation.failure:
        raise GazelineError(explanation.failure.cause)
    return explanation_rows([(row["page_id"], word, explanation)])


def _term(word: str, page: Page, streams: Callable[[list[str]], list[str]]) -> Term:
    if not (key := key_within(streams([word])[0], page.keys)):
        raise InputError(f"{word!r} has no letters or digits to search for.")
    return Term(word, key)
