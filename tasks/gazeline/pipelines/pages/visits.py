"""Capture a planned page as a good guest: within robots.txt and the host's limits."""

import functools
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from urllib.parse import quote

from gazeline.browser.browser import Browser
from gazeline.browser.viewports import parse_viewport
from gazeline.browser.visit import Capture, Visit
from gazeline.crawl.fetcher import Fetcher, Response
from gazeline.crawl.politeness import RateLimit, limited_host, rate_limit_for
from gazeline.crawl.robots import Robots, RobotsCache, fetch_robots
from gazeline.engine.tasks import NO_HOST
from gazeline.engine.throttling import within_limit
from gazeline.errors import InputError, ItemError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import is_http, is_s3
from gazeline.network.urls import host_of, origin_of
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.stimulus import LazyStimulus, Save, from_capture, from_picture
from gazeline.redaction import redact_text

# A page's scripts read with the worker's credentials, so they get only what pages are made of.
_PAGE_PARTS = re.compile(
    r"\.(x?html?|css|m?js|svg|png|jpe?g|gif|webp|avif|ico|woff2?|[ot]tf|mp4|webm)$", re.IGNORECASE
)


def host_of_item(item: PageItem) -> str:
    return limited_host(item.address) if item.kind == "page" and is_http(item.address) else NO_HOST


@dataclass
class Visitor:
    credentials: Credentials
    files: Files
    browser: Browser
    throttle: Callable[[RateLimit, Callable[[], Any]], Any] = within_limit
    robots: RobotsCache = field(default_factory=RobotsCache)

    def fetch(self, item: PageItem, save: Save) -> LazyStimulus:
        """Capture a page, or read a picture."""
        if item.kind == "page":
            return from_capture(self._capture(item), self.browser.version(), save)
        settings = self.credentials.settings
        screen = parse_viewport(settings.viewports[0]) if settings.full_page else None
        return from_picture(self.files.read(item.address), item.url, screen, save)

    def _capture(self, item: PageItem) -> Capture:
        address, login = (
            self.credentials.restore(item.secret) if item.secret else (item.address, None)
        )
        visit = self.credentials.visit(address, item.named, login)
        own = {
            "wait_for": item.wait_for or visit.options.wait_for,
            "hide": [*visit.options.hide, *filter(None, [item.hide])],
        }
        visit = replace(
            visit,
            options=visit.options.model_copy(update=own),
            viewport=parse_viewport(item.viewport),
            watched=tuple(dict.fromkeys(watch.selector for watch in item.watches)),
        )
        if is_http(address):
            return self._capture_on_web(address, visit)
        self.files.read(address)  # For its clear error.
        if not is_s3(address):
            return self.browser.capture(replace(visit, url=Path(address).as_uri()))
        bucket, _, key = address.removeprefix("s3://").partition("/")
        serve = functools.partial(self._read_from_bucket, bucket)
        url = f"https://{bucket}.s3.invalid/{quote(key)}"
        capture = self.browser.capture(replace(visit, url=url, named=False, serve=serve))
        return replace(capture, final_url=address, http_status=None)

    def _capture_on_web(self, url: str, visit: Visit) -> Capture:
        site, robots = self.credentials.settings.site_for(url), Robots()
        if site.obey_robots:
            robots = self._robots_of(url, visit, rate_limit_for(url, site))
            robots.check(url)
            visit = replace(visit, check_redirect=functools.partial(self._check_redirect, visit))
        limit = rate_limit_for(url, site, robots.crawl_delay_s)
        capture: Capture = self.throttle(limit, lambda: self.browser.capture(visit))
        return capture

    def _check_redirect(self, visit: Visit, url: str) -> None:
        if self.credentials.settings.site_for(url).obey_robots:
            try:
                self._robots_of(url, visit, None).check(url)
            except ItemError as refusal:
                cause = f"It redirects to {redact_text(url)}. {refusal}"
                raise ItemError(refusal.status, cause, refusal.transient and "item") from None

    def _robots_of(self, url: str, visit: Visit, limit: RateLimit | None) -> Robots:
        """Without a limit, the request is part of a visit that has its turn already."""

        def fetch() -> Robots:
            with Fetcher(visit) as fetcher:

                def get(url: str, limit_bytes: int) -> Response:
                    request = functools.partial(fetcher.get, url, limit_bytes)
                    response: Response = self.throttle(limit, request) if limit else request()
                    return response

                return fetch_robots(origin_of(url), get)

        # What a visit may reach depends on the host that it started from.
        return self.robots.get((origin_of(url), visit.named and host_of(visit.url)), fetch)

    def _read_from_bucket(self, bucket: str, path: str) -> bytes | None:
        with suppress(InputError):
            if _PAGE_PARTS.search(path):
                return self.files.read(f"s3://{bucket}{path}")
        return None
