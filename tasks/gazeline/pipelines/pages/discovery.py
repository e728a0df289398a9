"""The pages that the sources name, and those found from them in sitemaps."""

import queue
import threading
from collections.abc import Container, Generator, Iterable
from contextlib import suppress
from dataclasses import replace

from gazeline.crawl.crawler import Crawler
from gazeline.crawl.fetcher import Fetcher
from gazeline.crawl.sources import Source
from gazeline.inputs.files import Files
from gazeline.inputs.locations import is_http
from gazeline.network.urls import origin_of
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.redaction import redact

SITES_AT_ONCE = 16
FOUND_HELD = 20_000

Seeds = tuple[str, str | None]
"""A site, and its login where that is not the site's first."""


def discover(
    sources: Iterable[Source],
    credentials: Credentials,
    files: Files,
    only_sites: Container[str] | None = None,
) -> Generator[Source]:
    """Close it to stop exploring. `only_sites` holds values of `Source.found_on`."""
    settings = credentials.settings
    seeds: dict[Seeds, list[Source]] = {}
    for source in sources:
        credentials.note_login(source)
        site, on_web = settings.site_for(source.address), is_http(source.address)
        explores = source.kind == "page" and on_web and site.sitemaps
        if source.kind == "sitemap" or explores:
            name = origin_of(source.address) if on_web else redact(source.address)
            if only_sites is None or name in only_sites:
                login = None if source.login == credentials.site_logins.get(name) else source.login
                seeds.setdefault((name, login), []).append(source)
                continue
        if source.kind == "failure" or site.keeps(source.address) or (on_web and site.depth):
            yield source
    if seeds:
        yield from _crawl(seeds, credentials, files)


def _crawl(
    seeds: dict[Seeds, list[Source]], credentials: Credentials, files: Files
) -> Generator[Source]:
    """Sites are explored side by side. Only a little of what they find is held in memory."""
    found: queue.Queue[Source | Exception | None] = queue.Queue(FOUND_HELD)
    stop, left = threading.Event(), list(seeds.items())[::-1]

    def put(news: Source | Exception | None) -> None:
        while not stop.is_set():
            with suppress(queue.Full):
                return found.put(news, timeout=0.2)
        raise InterruptedError

    def get() -> Source | Exception | None:
        while True:
            # Polars takes Ctrl-C over in a way that wakes no wait that lacks a time limit.
            with suppress(queue.Empty):
                return found.get(timeout=1)

    def crawl_sites() -> None:
        with suppress(InterruptedError, IndexError):
            while True:
                (name, login), group = left.pop()
                given = set(map(id, group))
                try:
                    site = credentials.settings.site_for(group[0].address)
                    with Fetcher(credentials.visit(group[0].address, login=login)) as fetcher:
                        for page in Crawler(
                            fetcher, site, files, credentials.settings.retries, stop
                        ).crawl(group):
                            inherited = login if page.address.startswith(f"{name}/") else None
                            found_on = None if id(page) in given else name
                            put(replace(page, found_on=found_on, login=page.login or inherited))
                except Exception as error:
                    put(error)
                put(None)

    # As daemons, they hold up no exit while a slow server keeps them waiting.
    for _ in range(min(SITES_AT_ONCE, len(seeds))):
        threading.Thread(target=crawl_sites, daemon=True).start()
    try:
        for _ in seeds:
            for news in iter(get, None):
                if isinstance(news, Exception):
                    raise news
                assert news
                yield news
    finally:
        stop.set()
