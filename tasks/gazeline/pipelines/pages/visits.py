"""Capture a planned page as a good guest: within robots.txt and the host's limits."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gazeline.browser.browser import Browser
from gazeline.browser.documents import draw_svg
from gazeline.browser.viewports import parse_viewport
from gazeline.browser.visit import Capture, Visit
from gazeline.crawl.fetcher import Fetcher, Response
from gazeline.crawl.politeness import RateLimit, limited_host, rate_limit_for
from gazeline.crawl.robots import Robots, RobotsCache, fetch_robots
from gazeline.crawl.site_folders import SiteFolder
from gazeline.engine.tasks import NO_HOST
from gazeline.engine.throttling import within_limit
from gazeline.errors import ItemError
from gazeline.inputs.files import Files
from gazeline.inputs.images import decode_image, image_size
from gazeline.inputs.locations import is_http, is_s3
from gazeline.inputs.pdf import page_size, pdf_page, render_page
from gazeline.network.urls import host_of, origin_of
from gazeline.pipelines.pages.credentials import Credentials
from gazeline.pipelines.pages.items import PageItem
from gazeline.pipelines.pages.stimulus import LazyStimulus, Save, from_picture
from gazeline.redaction import redact_text

# A page's scripts read with the worker's credentials, so they get only what pages are made of.


def host_of_item(item: PageItem) -> str:
    return limited_host(item.address) if item.kind == "page" and is_http(item.address) else NO_HOST


@dataclass
class Visitor:
    credentials: Credentials
    files: Files
    browser: Browser
    throttle: Callable[[RateLimit, Callable[[], Any]], Any] = within_limit
    robots: RobotsCache = field(default_factory=RobotsCache)

    def read_picture(self, item: PageItem, save: Save) -> LazyStimulus:
        settings = self.credentials.settings
        screen = parse_viewport(settings.viewports[0]) if settings.full_page else None
        file, number = pdf_page(item.address) or (item.address, None)
        data = self.files.read(file)
        if pdf_page(file):
            size = page_size(data, item.url, number)
            return from_picture(size, lambda: render_page(data, item.url, number), screen, save)
        if file.lower().endswith(".svg"):
            work = functools.partial(draw_svg, data=data, name=item.url)
            data = self.browser.make(work, settings.timeout_s)
        size = image_size(data, item.url)
        return from_picture(size, lambda: decode_image(data, item.url), screen, save)

    def capture(
        self, item: PageItem, before_submitting: Callable[[], None] = lambda: None
    ) -> list[Capture | ItemError]:
        """One outcome for the page, or for each capture of its journey."""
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
            watched=tuple(dict.fromkeys(watch.selector for watch in item.watches))
            + tuple(visit.options.ignore),
            wants_links=item.depth_left > 0,
            journey=self.credentials.settings.journey_named(item.journey),
            before_submitting=before_submitting,
        )
        if is_http(address):
            return self._capture_on_web(address, visit)
        self.files.read(address)  # For its clear error.
        if not (item.root or is_s3(address)):
            return self.browser.capture_all(replace(visit, url=Path(address).as_uri()))
        folder = SiteFolder(
            self.files, item.root or "/".join(address.split("/")[:3]), bool(item.root)
        )
        visit = replace(
            visit, url=folder.url_of(address), named=not is_s3(address), serve=folder.serve
        )
        try:
            return [_as_file(own, folder, address) for own in self.browser.capture_all(visit)]
        except ItemError as failure:
            _as_file(failure, folder, address)
            raise

    def allows(self, item: PageItem, link: str) -> bool:
        """Whether robots.txt lets the page's link be followed. If it is down, it does."""
        if self.credentials.settings.site_for(link).obey_robots:
            visit = self.credentials.visit(item.address, item.named)
            try:
                self._robots_of(link, visit, None).check(link)
            except ItemError as refusal:
                return refusal.status != "disallowed"
        return True

    def _capture_on_web(self, url: str, visit: Visit) -> list[Capture | ItemError]:
        site, robots = self.credentials.settings.site_for(url), Robots()
        if site.obey_robots:
            robots = self._robots_of(url, visit, rate_limit_for(url, site))
            robots.check(url)
            visit = replace(visit, check_redirect=functools.partial(self._check_redirect, visit))
        limit = rate_limit_for(url, site, robots.crawl_delay_s)
        visit = replace(visit, pause_s=limit.gap_s)
        return list(self.throttle(limit, lambda: self.browser.capture_all(visit)))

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


def _as_file(outcome: Capture | ItemError, folder: SiteFolder, address: str) -> Capture | ItemError:
    """The made-up origin gives way to the folder."""

    def plain(text: str) -> str:
        return (
            address if text == folder.url_of(address) else text.replace(folder.origin, folder.root)
        )

    told = outcome if isinstance(outcome, Capture) else outcome.evidence
    if told:
        requests = list(map(plain, told.failed_requests))
        told = replace(told, final_url=plain(told.final_url or ""), failed_requests=requests)
    if isinstance(outcome, Capture):
        return replace(told, http_status=None, notes=list(map(plain, outcome.notes)))
    outcome.cause, outcome.evidence = plain(outcome.cause), told
    return outcome
