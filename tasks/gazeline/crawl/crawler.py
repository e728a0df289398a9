"""Find the pages of one site, from its sitemaps."""

import itertools
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from urllib.parse import urlsplit

from gazeline.crawl.fetcher import Fetcher, Response
from gazeline.crawl.politeness import MAX_WAIT_S, rate_limit_for
from gazeline.crawl.robots import Robots, fetch_robots
from gazeline.crawl.sitemaps import MAX_SITEMAP_BYTES, NotASitemapError, parse_sitemap
from gazeline.crawl.sites import SiteOptions
from gazeline.crawl.sources import Source, failed
from gazeline.errors import InputError, ItemError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import is_http
from gazeline.network.statuses import GONE_STATUSES, HttpError
from gazeline.network.urls import host_of, login_of, normalise, origin_of

MAX_SITEMAP_NESTING = 4
MAX_SITEMAPS = 50_000
MAX_SITEMAP_PAGES = 5_000_000
FIRST_RETRY_S, LATER_RETRY_S = 2.0, 10.0
DOWN_AFTER_REQUESTS = 3
"""When so many in a row have failed on every try, the rest of the site is not asked for."""


class Crawler:
    """Once `stop` is set, it raises `InterruptedError` in place of the next request."""

    def __init__(
        self,
        fetcher: Fetcher,
        site: SiteOptions,
        files: Files,
        retries: int = 0,
        stop: threading.Event | None = None,
    ) -> None:
        self._fetcher, self._site, self._files = fetcher, site, files
        self._retries, self._stop = retries, stop or threading.Event()
        self._robots: dict[str, Robots] = {}
        self._read: set[str] = set()
        self._kept: set[str] = set()
        self._last_at = self._free_at = -float("inf")
        self._outage: list[ItemError] = []

    def crawl(self, seeds: list[Source]) -> Iterator[Source]:
        """The seeds that are pages, and what is found from them. Seeds share an origin."""
        pages = [seed for seed in seeds if seed.kind == "page"]
        for seed in pages:
            if self._site.keeps(seed.address) or self._site.depth:
                self._kept.add(seed.address)
                yield seed
        for seed in seeds:
            if seed.kind == "sitemap" and urlsplit(seed.address).path != "/robots.txt":
                yield from self._sitemap(seed, seed.address)
            elif seed.kind == "sitemap" or self._site.sitemaps:
                yield from self._site_sitemaps(seed)

    def _site_sitemaps(self, seed: Source) -> Iterator[Source]:
        origin = origin_of(seed.address)
        robots = self._robots_of(origin)
        if robots.failure:
            yield _lost(robots.url, "The sitemaps that it names are unknown.", robots.failure)
            return
        for url in robots.sitemaps or [f"{origin}/sitemap.xml"]:
            yield from self._sitemap(seed, url, guessed=not robots.sitemaps and seed.kind == "page")

    def _sitemap(
        self, seed: Source, url: str, nesting: int = 0, guessed: bool = False
    ) -> Iterator[Source]:
        most = self._site.max_pages or MAX_SITEMAP_PAGES
        if url in self._read or len(self._kept) >= most:
            return
        self._read.add(url)
        try:
            if nesting > MAX_SITEMAP_NESTING:
                raise ItemError("too_large", f"Sitemaps nest more than {MAX_SITEMAP_NESTING} deep.")
            if len(self._read) > MAX_SITEMAPS:
                raise ItemError("too_large", f"The site has over {MAX_SITEMAPS:,} sitemaps.")
            if url == seed.address and not is_http(url):
                sitemap = parse_sitemap(self._files.read(url))
            else:
                address = _web_address(url)
                response = self._with_retries(lambda: self._get(address, MAX_SITEMAP_BYTES))
                sitemap = parse_sitemap(response.body)
        except (ItemError, InputError) as error:
            # Many sites answer any unknown address with a page.
            is_gone = isinstance(error, HttpError) and error.code in GONE_STATUSES
            is_absent = guessed and (is_gone or isinstance(error, NotASitemapError))
            if not is_absent and len(self._read) <= MAX_SITEMAPS + 1:
                yield _lost(url, "The sitemap cannot be read.", _as_failure(error))
            return
        for page in sitemap.pages:
            if len(self._kept) >= most:
                return
            try:
                yield from self._found(seed, page, _web_address(page))
            except (ItemError, InputError) as error:
                yield failed(page, _as_failure(error))
        for child in sitemap.sitemaps:
            yield from self._sitemap(seed, child, nesting + 1)

    def _found(self, seed: Source, given: str, url: str) -> Iterator[Source]:
        if url in self._kept or not self._site.keeps(url):
            return
        from_file, same_host = not is_http(seed.address), host_of(url) == host_of(seed.address)
        if same_host or from_file or origin_of(url) in self._robots:
            try:
                self._check_robots(url)
            except ItemError as error:
                if error.status == "disallowed":
                    return
        self._kept.add(url)
        named = from_file or (same_host and self._fetcher.is_local)
        login = login_of(given) if "@" in given else None
        yield replace(seed, given=given, address=url, kind="page", named=named, login=login)

    def _check_robots(self, url: str) -> None:
        if self._site.obey_robots:
            self._robots_of(origin_of(url)).check(url)

    def _robots_of(self, origin: str) -> Robots:
        def fetch() -> None:
            self._robots[origin] = fetch_robots(origin, self._get)
            if failure := self._robots[origin].failure:
                raise failure

        if origin not in self._robots:
            self._robots[origin] = Robots(f"{origin}/robots.txt")
            try:
                self._with_retries(fetch)
            except ItemError as failure:
                self._robots[origin] = Robots(f"{origin}/robots.txt", failure=failure)
        return self._robots[origin]

    def _with_retries[T](self, request: Callable[[], T]) -> T:
        if len(self._outage) >= DOWN_AFTER_REQUESTS:
            raise self._outage[-1]
        for tries in itertools.count():
            try:
                answer = request()
            except ItemError as error:
                asked_s = error.retry_after_s or 0
                if not error.transient or tries == self._retries:
                    self._outage = [*self._outage, error] if error.transient == "host" else []
                    raise
                own_s = LATER_RETRY_S if tries else FIRST_RETRY_S
                self._free_at = time.monotonic() + max(own_s, asked_s * (asked_s <= MAX_WAIT_S))
            else:
                self._outage = []
                return answer
        raise AssertionError

    def _get(self, url: str, limit_bytes: int) -> Response:
        robots = self._robots_of(origin_of(url)) if self._site.obey_robots else Robots()
        gap_s = rate_limit_for(url, self._site, robots.crawl_delay_s).gap_s
        if gap_s > MAX_WAIT_S:
            raise ItemError("rate_limited", f"The site asks us to wait {gap_s:.0f} s.")
        if self._stop.wait(max(0, max(self._free_at, self._last_at + gap_s) - time.monotonic())):
            raise InterruptedError
        try:
            return self._fetcher.get(url, limit_bytes)
        finally:
            self._last_at = time.monotonic()


def _web_address(url: str) -> str:
    if not is_http(url):
        raise ItemError("blocked", "A sitemap may list only http and https addresses.")
    return normalise(url)


def _lost(name: str, what: str, failure: ItemError) -> Source:
    return replace(failed(name, ItemError(failure.status, f"{what} {failure}")), is_list=True)


def _as_failure(error: ItemError | InputError) -> ItemError:
    return error if isinstance(error, ItemError) else ItemError("bad_input", str(error))
