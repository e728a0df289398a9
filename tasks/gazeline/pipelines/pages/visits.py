"""Capture a planned page as a good guest: within robots.txt and the host's limits."""

import functools
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from gazeline.errors import InputError
from gazeline.inputs.files import Files, is_s3
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.watching import watches_of
from gazeline.pipelines.politeness import politely
from gazeline.store.run import Item
from gazeline.web.browser import Browser
from gazeline.web.fetcher import Fetcher
from gazeline.web.manners import pace_for
from gazeline.web.robots import Robots, RobotsCache, fetch_robots
from gazeline.web.urls import is_http, origin_of
from gazeline.web.viewports import parse_viewport
from gazeline.web.visit import Capture, Visit

# A page's scripts read with the worker's credentials, so they get only what pages are made of.
_PAGE_PARTS = re.compile(
    r"\.(x?html?|css|m?js|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp4|webm)$", re.IGNORECASE
)


class Visitor:
    def __init__(self, credentials: Credentials, files: Files) -> None:
        self._credentials, self._settings, self._files = credentials, credentials.settings, files
        self.browser = Browser(self._settings.browser, self._settings.sandbox)
        self._robots = RobotsCache()

    def capture(self, item: Item) -> Capture:
        address = item["address"]
        visit = self._credentials.visit(address, item["named"])
        visit = replace(
            visit,
            viewport=parse_viewport(item["viewport"]),
            wait_for=item["wait_for"] or visit.wait_for,
            hide=(*visit.hide, *filter(None, [item["hide"]])),
            watched=tuple(dict.fromkeys(it.selector for it in watches_of(item))),
        )
        if is_http(address):
            return self._capture_on_web(address, visit)
        self._files.read(address)  # For its clear error.
        if not is_s3(address):
            return self.browser.capture(replace(visit, url=Path(address).as_uri()))
        bucket, _, key = address.removeprefix("s3://").partition("/")
        serve = functools.partial(self._read_from_bucket, bucket)
        capture = self.browser.capture(
            replace(
                visit, url=f"https://{bucket}.s3.invalid/{quote(key)}", named=False, serve=serve
            )
        )
        return replace(capture, final_url=address, http_status=None)

    def _capture_on_web(self, url: str, visit: Visit) -> Capture:
        site, robots = self._settings.site_for(url), Robots()
        if site.obey_robots:
            robots = self._robots.get(
                (origin_of(url), visit.named), lambda: self._fetch_robots(url, visit)
            )
            robots.check(url)
        return politely(
            pace_for(url, site, robots.crawl_delay_s), lambda: self.browser.capture(visit)
        )

    def _fetch_robots(self, url: str, visit: Visit) -> Robots:
        pace = pace_for(url, self._settings.site_for(url))
        with Fetcher(visit) as fetcher:
            return fetch_robots(
                origin_of(url), lambda *request: politely(pace, lambda: fetcher.get(*request))
            )

    def _read_from_bucket(self, bucket: str, path: str) -> bytes | None:
        with suppress(InputError):
            if _PAGE_PARTS.search(path):
                return self._files.read(f"s3://{bucket}{path}")
        return None
