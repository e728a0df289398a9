"""Capture a planned page as a good guest: within robots.txt and the host's limits."""

import functools
import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

from gazeline.engine.dispatch import NO_HOST
from gazeline.errors import InputError, ItemError
from gazeline.inputs.files import Files, is_s3
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.watching import watches_of
from gazeline.pipelines.politeness import in_turn
from gazeline.redaction import redact_text
from gazeline.store.run import Item
from gazeline.web.browser import Browser
from gazeline.web.fetcher import Fetcher, Response
from gazeline.web.manners import Pace, limited_host, pace_for
from gazeline.web.robots import Robots, RobotsCache, fetch_robots
from gazeline.web.urls import host_of, is_http, origin_of
from gazeline.web.viewports import parse_viewport
from gazeline.web.visit import Capture, Visit

# A page's scripts read with the worker's credentials, so they get only what pages are made of.
_PAGE_PARTS = re.compile(
    r"\.(x?html?|css|m?js|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp4|webm)$", re.IGNORECASE
)


def host_of_item(item: Item) -> str:
    return (
        limited_host(item["address"])
        if item["kind"] == "page" and is_http(item["address"])
        else NO_HOST
    )


class Visitor:
    def __init__(self, credentials: Credentials, files: Files, memory_mb: float) -> None:
        self._credentials, self._settings, self._files = credentials, credentials.settings, files
        self.browser = Browser(self._settings.browser, self._settings.sandbox, memory_mb)
        self._robots = RobotsCache()

    def capture(self, item: Item) -> Capture:
        address, login = item["address"], None
        if key := item.get("secret"):
            address, login = self._credentials.restore(key)
        visit = self._credentials.visit(address, item["named"], login)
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
            robots = self._robots_of(url, visit, pace_for(url, site))
            robots.check(url)
            visit = replace(visit, check_redirect=functools.partial(self._check_redirect, visit))
        pace = pace_for(url, site, robots.crawl_delay_s)
        return in_turn(pace, lambda: self.browser.capture(visit))

    def _check_redirect(self, visit: Visit, url: str) -> None:
        if self._settings.site_for(url).obey_robots:
            try:
                self._robots_of(url, visit, None).check(url)
            except ItemError as refusal:
                cause = f"It redirects to {redact_text(url)}. {refusal}"
                raise ItemError(refusal.status, cause, refusal.transient and "item") from None

    def _robots_of(self, url: str, visit: Visit, pace: Pace | None) -> Robots:
        """Without a pace, the request is part of a visit that has its turn already."""

        def fetch() -> Robots:
            with Fetcher(visit) as fetcher:

                def get(url: str, limit_bytes: int) -> Response:
                    request = functools.partial(fetcher.get, url, limit_bytes)
                    return in_turn(pace, request) if pace else request()

                return fetch_robots(origin_of(url), get)

        # What a visit may reach depends on the host that it started from.
        return self._robots.get((origin_of(url), visit.named and host_of(visit.url)), fetch)

    def _read_from_bucket(self, bucket: str, path: str) -> bytes | None:
        with suppress(InputError):
            if _PAGE_PARTS.search(path):
                return self._files.read(f"s3://{bucket}{path}")
        return None
