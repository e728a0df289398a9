"""Requests to a search back end: at its pace, tried again when it is busy, and kept for a while."""

import json
import sqlite3
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack, closing, suppress
from typing import Any
from urllib.parse import urlencode

from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.crawl.fetcher import Fetcher
from gazeline.crawl.politeness import rate_limit_for
from gazeline.crawl.sites import PolitenessOptions
from gazeline.engine.throttling import wait_and_request
from gazeline.errors import GazelineError, ItemError
from gazeline.inputs.cache import cache_folder
from gazeline.network.statuses import HttpError
from gazeline.network.urls import basic_authorization, login_of, normalise
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.redaction import without_secrets
from gazeline.store.content import digest

MAX_ANSWER_BYTES = 8 * 2**20
LAG_WAIT_S = 5  # As MediaWiki's manual on maxlag asks.
FAILURES_IN_A_ROW = 10


class SearchClient:
    """A `GetJson`."""

    def __init__(self, settings: TermsSettings, stack: ExitStack) -> None:
        assert settings.search_url
        address, login = normalise(settings.search_url), login_of(settings.search_url)
        headers = {"Authorization": basic_authorization(login)} if login else {}
        visit = Visit(address, CaptureOptions(contact=settings.contact), headers=headers)
        self.url = address.partition("?")[0]
        if settings.search == "searxng":
            self.url = self.url.removesuffix("/").removesuffix("/search") + "/search"
        self._fetcher = stack.enter_context(Fetcher(visit))
        self._limit = rate_limit_for(
            address, PolitenessOptions(per_host=1, delay_s=settings.search_delay_s)
        )
        self._name, self._keep_s = settings.search, settings.search_cache_hours * 3600
        self._failures = 0

    def __call__(self, parameters: Mapping[str, str], check: Callable[[Any], None]) -> Any:
        url = f"{self.url}?{urlencode(parameters)}"
        if kept := self._cache(
            "SELECT answer FROM answers WHERE key = ? AND at > ?",
            digest(url),
            time.time() - self._keep_s,
        ):
            return json.loads(kept[0])
        try:
            answer = wait_and_request(self._limit, lambda: self._request(url, check))
        except ItemError as failure:
            self._failures += 1
            if self._failures >= FAILURES_IN_A_ROW:
                raise GazelineError(
                    f"{self._failures} searches in a row failed: {failure}"
                ) from None
            raise
        self._failures = 0
        self._cache("DELETE FROM answers WHERE at < ?", time.time() - self._keep_s)
        self._cache(
            "REPLACE INTO answers VALUES (?, ?, ?)", digest(url), time.time(), json.dumps(answer)
        )
        return answer

    def _request(self, url: str, check: Callable[[Any], None]) -> Any:
        try:
            body = self._fetcher.get(url, MAX_ANSWER_BYTES).body
            check(answer := without_secrets(json.loads(body)))
        except HttpError as refusal:
            if refusal.code == 403 and self._name == "searxng":
                raise ItemError(
                    "search_failed",
                    "SearXNG refused. Add `json` to `search.formats` in its settings.",
                ) from None
            raise
        except ItemError as failure:
            if failure.status == "rate_limited":
                raise HttpError(failure.status, failure.cause, 429, LAG_WAIT_S) from None
            raise
        except ValueError, RecursionError:
            raise ItemError(
                "search_failed", f"{self.url} does not answer with JSON of up to 8 MB."
            ) from None
        return answer

    def _cache(self, sql: str, *values: object) -> Any:
        """A cache that cannot be used costs time only."""
        with suppress(OSError, sqlite3.Error):
            if self._keep_s:
                cache_folder().mkdir(0o700, parents=True, exist_ok=True)
                with closing(sqlite3.connect(cache_folder() / "search.sqlite")) as cache, cache:
                    cache.execute(
                        "CREATE TABLE IF NOT EXISTS answers (key PRIMARY KEY, at, answer)"
                    )
                    cache.execute("CREATE INDEX IF NOT EXISTS by_age ON answers (at)")
                    return cache.execute(sql, values).fetchone()
        return None
