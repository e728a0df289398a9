"""Find the pages of one site, from its sitemaps and its links."""

import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlsplit

from gazeline.errors import InputError, ItemError
from gazeline.inputs.files import Files
from gazeline.web.fetcher import Fetcher, Response
from gazeline.web.links import links_in
from gazeline.web.manners import MAX_WAIT_S, pace_for, with_backoff
from gazeline.web.robots import Robots, fetch_robots
from gazeline.web.sitemaps import MAX_SITEMAP_BYTES, parse_sitemap
from gazeline.web.sites import SiteOptions
from gazeline.web.sources import Source, failed
from gazeline.web.statuses import HttpError
from gazeline.web.urls import host_of, is_http, normalise, origin_of

MAX_SITEMAP_NESTING = 4
MAX_SITEMAPS = 50_000
MAX_SITEMAP_PAGES = 5_000_000
DEFAULT_MAX_LINKED_PAGES = 1000
MAX_HTML_BYTES = 10 * 2**20


class Explorer:
    def __init__(self, fetcher: Fetcher, site: SiteOptions, files: Files) -> None:
        self._fetcher, self._site, self._files = fetcher, site, files
        self._robots: dict[str, Robots] = {}
        self._read: set[str] = set()
        self._kept: set[str] = set()
        self._last_at = self._free_at = -float("inf")

    def explore(self, seeds: list[Source]) -> Iterator[Source]:
        """The seeds that are pages, and what is found from them. Seeds share an origin."""
        pages = [seed for seed in seeds if seed.kind == "page"]
        for seed in pages:
            if self._site.keeps(seed.address):
                self._kept.add(seed.address)
                yield seed
        for seed in seeds:
            if seed.kind == "sitemap" and urlsplit(seed.address).path != "/robots.txt":
                yield from self._sitemap(seed, seed.address)
            elif seed.kind == "sitemap" or self._site.sitemaps:
                yield from self._site_sitemaps(seed)
        if self._site.depth and pages:
            yield from self._follow_links(pages)

    def _site_sitemaps(self, seed: Source) -> Iterator[Source]:
        origin = origin_of(seed.address)
        listed = self._robots_of(origin).sitemaps
        for url in listed or [f"{origin}/sitemap.xml"]:
            yield from self._sitemap(seed, url, guessed=not listed and seed.kind == "page")

    def _sitemap(
        self, seed: Source, url: str, nesting: int = 0, guessed: bool = False
    ) -> Iterator[Source]:
        most = self._site.max_pages or MAX_SITEMAP_PAGES
        if url in self._read or len(self._kept) >= most or len(self._read) >= MAX_SITEMAPS:
            return
        self._read.add(url)
        try:
            if nesting > MAX_SITEMAP_NESTING:
                raise ItemError("too_large", f"Sitemaps nest more than {MAX_SITEMAP_NESTING} deep.")
            if url == seed.address and not is_http(url):
                sitemap = parse_sitemap(self._files.read(url))
            else:
                sitemap = parse_sitemap(self._get(_web_address(url), MAX_SITEMAP_BYTES).body)
        except (ItemError, InputError) as error:
            absent = isinstance(error, HttpError) or getattr(error, "status", "") == "bad_input"
            if not (guessed and absent):
                yield failed(url, _as_failure(error))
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

    def _follow_links(self, seeds: list[Source]) -> Iterator[Source]:
        """Breadth first. A page that `include` leaves out is still read for its links."""
        most = self._site.max_pages or DEFAULT_MAX_LINKED_PAGES
        origins = {origin_of(seeds[0].address)}
        queue = deque((seed, seed.address, 0) for seed in seeds)
        seen = {seed.address for seed in seeds}
        for _ in range(10 * most):
            if not queue or len(self._kept) >= most:
                return
            seed, url, steps = queue.popleft()
            links = []
            with suppress(ItemError):  # The page's own row will say why.
                self._rules_for(url).check(url)
                page = self._get(url, MAX_HTML_BYTES)
                if steps == 0:
                    origins.add(origin_of(page.url))
                    seen.add(page.url)
                if "html" in page.media_type:
                    links = links_in(page.body, page.url, page.charset)
            for link in links:
                if len(self._kept) >= most:
                    return
                if (
                    link not in seen
                    and origin_of(link) in origins
                    and not self._site.excludes(link)
                ):
                    seen.add(link)
                    yield from self._found(seed, link, link)
                    if steps + 1 < self._site.depth:
                        queue.append((seed, link, steps + 1))

    def _found(self, seed: Source, given: str, url: str) -> Iterator[Source]:
        if url in self._kept or not self._site.keeps(url):
            return
        from_file, same_host = not is_http(seed.address), host_of(url) == host_of(seed.address)
        if same_host or from_file or origin_of(url) in self._robots:
            try:
                self._rules_for(url).check(url)
            except ItemError as error:
                if error.status == "disallowed":
                    return
        self._kept.add(url)
        named = from_file or (same_host and self._fetcher.is_local)
        yield replace(seed, given=given, address=url, kind="page", named=named)

    def _rules_for(self, url: str) -> Robots:
        return self._robots_of(origin_of(url)) if self._site.obey_robots else Robots()

    def _robots_of(self, origin: str) -> Robots:
        if origin not in self._robots:
            self._robots[origin] = Robots()
            self._robots[origin] = fetch_robots(origin, self._get)
        return self._robots[origin]

    def _get(self, url: str, limit_bytes: int) -> Response:
        def request() -> Response:
            pace = pace_for(url, self._site, self._rules_for(url).crawl_delay_s)
            wait_s = max(self._free_at, self._last_at + pace.gap_s) - time.monotonic()
            if wait_s > MAX_WAIT_S:
                raise ItemError("rate_limited", f"The site asks us to wait {wait_s:.0f} s.")
            time.sleep(max(0, wait_s))
            try:
                return self._fetcher.get(url, limit_bytes)
            finally:
                self._last_at = time.monotonic()

        def pause(seconds: float) -> None:
            self._free_at = time.monotonic() + seconds

        return with_backoff(request, pause)


def _web_address(url: str) -> str:
    if not is_http(url):
        raise ItemError("blocked", "A sitemap may list only http and https addresses.")
    return normalise(url)


def _as_failure(error: ItemError | InputError) -> ItemError:
    return error if isinstance(error, ItemError) else ItemError("bad_input", str(error))
