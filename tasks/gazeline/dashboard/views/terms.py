"""A page's terms, and the background of any word in three dimensions."""

import functools
import json
import threading
from datetime import datetime
from typing import Any

from polars import col

from gazeline.dashboard.live import LiveView, live_view
from gazeline.errors import InputError
from gazeline.pipelines.terms import report
from gazeline.pipelines.terms.explaining import explain, open_session, pages_with
from gazeline.pipelines.terms.search_session import SearchSession
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.pipelines.terms.tables import TERM_PAGES
from gazeline.store.parts import Rows
from gazeline.store.run import Run
from gazeline.store.selecting import among, select_rows, with_words
from gazeline.store.store import Store
from gazeline.terms.background import KINDS, MOST_WANTED

MOST_PAGES, MOST_WITH_WORD, LONGEST_WORD = 15, 6, 200
AMOUNTS = [f"{step / 4:g}" for step in range(round(4 * MOST_WANTED) + 1)]
TURNS_DEG = range(-45, 46, 5)

_SEARCHING = threading.Lock()  # A session's tokenizer serves one thread at a time.


def show(store: Store) -> str:
    view = live_view(store, "terms")
    word = view.state.get("word", "").strip()
    if len(word) > LONGEST_WORD:
        raise InputError(f"A word may have up to {LONGEST_WORD} characters.")
    wanted = {kind: view.choice(kind, AMOUNTS, "1") for kind in KINDS}
    turn_deg, with_word = view.choice("turn", TURNS_DEG, 0), _pages_with(view, word)
    fitting = with_words(view.state.get("q", ""), "title", "url", "principal_term")
    pages = view.excerpt("pages", TERM_PAGES, MOST_PAGES, report.IS_OK & fitting)
    if page := _chosen_page(view) or next(iter([*with_word, *pages]), None):
        report.with_terms(view.run, [page])
        valued = (term for term, vector in page["vectors"].items() if vector["v1"] is not None)
        rows = _explained(view, page, word or next(valued, page["principal_term"]))
        page["word"] = report.word_values(rows, list(map(float, wanted.values())), turn_deg)
    return view.render(
        "word.html.j2",
        statuses=report.statuses_of(view.run),
        pages=pages,
        page=page,
        word=word,
        with_word=with_word,
        wanted=wanted,
        turn_deg=turn_deg,
    )


def _chosen_page(view: LiveView) -> dict[str, Any] | None:
    """By its id, or by its address, which is all that a search result has."""
    page_id, url = view.state.get("page"), view.state.get("url")
    if not (page_id or url):
        return None
    if url and not page_id:
        page_id = _session(view.run, view.record["finished_at"]).index.name_at(url)
    wanted = report.IS_OK & (col("page_id") == (page_id or ""))
    if (found := select_rows(view.run, TERM_PAGES, wanted)[0]).is_empty():
        raise InputError(f"Run {view.run.id} has no terms of this page.")
    return found.row(0, named=True)


def _pages_with(view: LiveView, word: str) -> list[dict[str, Any]]:
    if not word:
        return []
    with _SEARCHING:
        ids = pages_with(_session(view.run, view.record["finished_at"]), word, MOST_WITH_WORD)
    rows = select_rows(view.run, TERM_PAGES, report.IS_OK & among("page_id", ids))[0].to_dicts()
    return sorted(rows, key=lambda row: ids.index(row["page_id"]))


def _explained(view: LiveView, page: dict[str, Any], word: str) -> Rows:
    if word in page["vectors"]:
        own = (col("page_id") == page["page_id"]) & (col("term") == word)
        return {table.name: select_rows(view.run, table, own)[0] for table in report.WORD_TABLES}
    with _SEARCHING:
        return explain(_session(view.run, view.record["finished_at"]), page, word)


@functools.lru_cache(2)
def _session(run: Run, finished_at: datetime) -> SearchSession:
    """It searches the run's own index, whatever the run did, so that no word leaves the machine."""
    results = json.loads((run.record() or {})["settings"])["results"]
    return open_session(run, TermsSettings.model_construct(results=results))
