"""Load one page in a tab, take a journey's steps if it has any, and capture what then shows."""

import asyncio
import functools
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any

import polars as pl

from gazeline.browser import verdicts
from gazeline.browser.actions import Actions, StepError
from gazeline.browser.camera import Camera
from gazeline.browser.devtools import Message, ProtocolError
from gazeline.browser.journeys import MAY_SUBMIT, Step
from gazeline.browser.settling import NavigatedError, Settler
from gazeline.browser.tab import Tab
from gazeline.browser.traffic import MAX_NAVIGATIONS, MOST_RECORDED, NEVER_CAME, Request
from gazeline.browser.visit import (
    ELEMENT_SCHEMA,
    Capture,
    Evidence,
    SelectorMatches,
    Trip,
    Visit,
)
from gazeline.errors import ItemError
from gazeline.inputs.locations import is_http
from gazeline.network import statuses
from gazeline.network.addresses import is_loopback_host
from gazeline.network.urls import host_of, is_same_site
from gazeline.redaction import redact_text

MAX_DOM_NODES = 500_000
MAX_TEXT_CHARS = 1_000_000
MAX_HTML_CHARS = 20_000_000
MAX_LINKS = 10_000
AFTER_STEP_MS = 1500
_WORDLESS = ["image", "icon", "shape", "media", "container"]


class PageCapture:
    def __init__(self, tab: Tab, visit: Visit, trip: Trip, limit: asyncio.Timeout) -> None:
        self._tab, self._visit, self._trip, self._options = tab, visit, trip, visit.options
        self._settler = Settler(tab, visit.options, limit)
        self._seen: dict[str, Any] = {}
        self._camera = Camera(tab, visit, self._settler)

    async def take(self) -> None:
        """Adds to the trip's outcomes. Raises `ItemError` for all that is still to come."""
        self._tab.interceptor.begin(self._visit)
        outcome = await self._tab.navigate(self._visit.url)
        try:
            if error := outcome.get("errorText"):
                raise self._failure(error, is_download=outcome.get("isDownload", False))
            if self._visit.steps:
                await self._travel(self._visit.steps)
            else:
                self._trip.outcomes.append(await self._in_any_document(self._capture))
        except ItemError as failure:
            await self._add_evidence(failure)
            raise

    async def _travel(self, steps: list[Step]) -> None:
        traffic, actions = self._tab.traffic, Actions(self._tab, self._settler, self._commit)
        for number, step in enumerate(steps, 1):
            self._trip.step = f"Step {number} ({step})" if number > 1 else ""
            traffic.most_navigations = traffic.navigations + MAX_NAVIGATIONS
            if step.capture:
                is_login_wanted = any(later.fill for later in steps[number:])
                await self._capture_state(number == len(steps), is_login_wanted)
                continue
            if number == 1:
                await self._in_any_document(functools.partial(self._check_start, steps))
            self._trip.step = f"Step {number} ({step})"
            self._settler.restart()
            try:
                await self._in_any_document(functools.partial(self._prepare, actions, step))
                with suppress(NavigatedError):
                    await actions.take(step)
                await self._in_any_document(self._come_to_rest)
            except (StepError, ProtocolError) as problem:
                raise ItemError("step_failed", f"{str(problem).capitalize()}.") from None

    async def _capture_state(self, is_last: bool, is_login_wanted: bool) -> None:
        """A state that is spoilt fails alone, unless it is the start."""
        if self._trip.step:
            self._settler.restart()
        try:
            capture = functools.partial(self._capture, is_last, is_login_wanted)
            self._trip.outcomes.append(await self._in_any_document(capture))
        except ItemError as failure:
            if failure.status not in verdicts.SPOILT or not self._trip.step:
                raise
            self._trip.outcomes.append(await self._add_evidence(failure))

    async def _check_start(self, steps: list[Step]) -> None:
        if self._seen["is_empty"]:
            verdicts.check_not_blank([await self._tab.screenshot()], False, self._tab.traffic)
        self._check_page(any(step.fill for step in steps))

    async def _prepare(self, actions: Actions, step: Step) -> None:
        url, journey = self._tab.traffic.url, self._visit.journey
        assert journey
        is_elsewhere = not (is_same_site(url, self._visit.url) or host_of(url) in journey.hosts)
        if is_elsewhere and step.action in MAY_SUBMIT:
            raise StepError(f"the page is on {host_of(url)}, which the journey's `hosts` lack")
        await self._camera.clear_view()
        await actions.find(step)

    async def _commit(self) -> None:
        if not self._trip.has_submitted:
            await asyncio.to_thread(self._visit.before_submitting)
            self._trip.has_submitted = True

    async def _come_to_rest(self) -> None:
        await self._settler.settle(AFTER_STEP_MS)
        self._seen = await self._settler.wait_for_content()
        if refusal := self._tab.interceptor.refusal:
            raise refusal

    async def _in_any_document[T](self, work: Callable[[], Awaitable[T]]) -> T:
        """Do the work once the window's document has settled, and again if another replaces it."""
        traffic, settler = self._tab.traffic, self._settler
        while True:
            try:
                if settler.document != traffic.navigations or traffic.navigating:
                    await self._arrive()
                return await work()
            except NavigatedError:
                continue
            except ProtocolError as refusal:
                # Word of a navigation can come just after the refusal that it causes.
                await asyncio.sleep(0.1)
                if traffic.navigations == settler.document and not traffic.navigating:
                    raise ItemError("error", f"The browser refused: {refusal}.") from None

    async def _arrive(self) -> None:
        traffic, settler, selector = self._tab.traffic, self._settler, self._options.wait_for
        await settler.load()
        if traffic.shows_error:
            raise self._failure(traffic.error)
        statuses.check_type(traffic.response.get("mimeType", "text/html"))
        if (traffic.response.get("status") or 200) >= 300:
            self._check_response(await settler.survey())
        await settler.settle(self._options.settle_s * 1000)
        if selector and not self._trip.step:
            self._check_response(await settler.survey())
            if not await settler.wait_for_selector(selector):
                self._seen = await settler.survey()
                self._check_page(is_login_wanted=bool(self._visit.steps))
                raise ItemError("timeout", f"Nothing that matches {selector!r} appeared.", "item")
        self._seen = await settler.wait_for_content()
        self._check_response(self._seen)

    def _check_response(self, seen: dict[str, Any]) -> None:
        """Refuse error pages and walls."""
        response = self._tab.traffic.response
        code = response.get("status") or 200
        statuses.check_response(code, _headers(response), seen["title"], seen["text"])
        if seen["nodes"] > MAX_DOM_NODES:
            raise ItemError("too_large", f"The page has more than {MAX_DOM_NODES:,} elements.")

    def _check_page(self, is_login_wanted: bool) -> None:
        traffic, visit, has_acted = self._tab.traffic, self._visit, self._trip.has_submitted
        # After a click, only the server's own redirect shows that the form was not asked for.
        if not is_login_wanted and not (has_acted and traffic.asked_url == traffic.requested_url):
            asked = traffic.asked_url if has_acted else visit.url
            verdicts.check_no_login_wall(self._seen, asked, bool(visit.login_state))
        verdicts.check_complete(self._seen, traffic)

    async def _capture(self, is_last: bool = True, is_login_wanted: bool = False) -> Capture:
        tab, visit, traffic = self._tab, self._visit, self._tab.traffic
        matches: dict[str, SelectorMatches] = {
            selector: {"matches": 0, "spans": []} for selector in visit.watched
        }
        if not self._seen["is_empty"]:
            self._check_page(is_login_wanted)
        screens, rows = await self._camera.screens(matches)
        elements = pl.DataFrame(rows, ELEMENT_SCHEMA, orient="row")
        worded = elements.filter(pl.col("text") != "", ~pl.col("role").is_in(_WORDLESS))
        has_text = len(worded) > 0 and not self._seen["only_loads"]
        verdicts.check_not_blank([screen.png for screen in screens], has_text, traffic)
        self._check_page(is_login_wanted)
        links = await tab.run("readLinks", MAX_LINKS) if visit.wants_links else []
        content = await tab.run("readDocument", MAX_TEXT_CHARS, MAX_HTML_CHARS, is_last)
        self._settler.check_same_document()
        if traffic.shows_error:
            raise self._failure(traffic.error)
        evidence, banner = evidence_of(tab), self._options.cookie_banners
        return Capture(
            final_url=self._seen["url"],
            http_status=traffic.response.get("status") if is_http(traffic.url) else None,
            title=self._seen["title"],
            language=content["language"],
            text=content["text"],
            html=content["html"],
            cookie_banner={"hide": "hidden", "keep": "kept"}[banner]
            if self._camera.has_banner
            else "none",
            notes=self._notes(),
            screens=screens,
            selector_matches=matches,
            elements=elements,
            addresses=evidence.addresses,
            failed_requests=evidence.failed_requests,
            script_errors=evidence.script_errors,
            template=content["template"],
            is_lively=self._settler.is_lively,
            pinned=self._camera.pinned,
            unseen=self._camera.unseen,
            links=dict.fromkeys(links, ""),
            is_local=visit.wants_links and await tab.proxy.is_local(),
        )

    def _notes(self) -> list[str]:
        lost, notes = verdicts.lost_requests(self._tab.traffic), list(self._settler.notes)
        stalled = (request.url for request in lost if request.error in ("", NEVER_CAME))
        notes += [f"No end came to {redact_text(url)[:200]}" for url in sorted(stalled)[:5]]
        if hosts := sorted({host_of(own.url) for own in lost if _is_kept_offline(self._tab, own)}):
            notes.append(f"The run is offline, so nothing came from {', '.join(hosts[:10])}.")
        if self._seen["is_veiled"] or (self._seen["is_loading"] and self._seen["is_sparse"]):
            notes.append("The page still shows that it is loading.")
        return list(dict.fromkeys(notes))

    async def _add_evidence(self, failure: ItemError) -> ItemError:
        failure.evidence = evidence_of(self._tab)
        if failure.status in verdicts.SPOILT or self._trip.step:
            with suppress(ProtocolError, ItemError, TimeoutError):
                async with asyncio.timeout(2):
                    await self._camera.conceal()
                    failure.evidence.png = await self._tab.screenshot()
        return failure

    def _failure(self, error: str, is_download: bool = False) -> Exception:
        traffic = self._tab.traffic
        if self._tab.interceptor.refusal:
            return self._tab.interceptor.refusal
        answer = traffic.last_answer
        if answer.get("status"):
            statuses.check_response(answer["status"], _headers(answer))
        if is_download:
            return statuses.download(answer.get("mimeType", "unknown type"))
        refusal = self._tab.proxy.failures.get(host_of(traffic.requested_url))
        is_from_proxy = re.search("SOCKS|CONNECTION_(CLOSED|RESET)|EMPTY_RESPONSE", error)
        return refusal if refusal and is_from_proxy else statuses.network_failure(error)


def evidence_of(tab: Tab) -> Evidence:
    """It still has its secrets. See `scrubbing`."""
    traffic = tab.traffic
    lost = (own for own in verdicts.lost_requests(traffic) if not _is_kept_offline(tab, own))
    ordered = sorted(lost, key=lambda request: (not request.shapes_page, request.url))
    failed = list(dict.fromkeys(map(verdicts.describe, ordered)))[:MOST_RECORDED]
    url = None if traffic.shows_error else traffic.url or None
    return Evidence(url, failed, sorted(set(traffic.script_errors)), sorted(traffic.frame_urls))


def _is_kept_offline(tab: Tab, request: Request) -> bool:
    is_outside = is_http(request.url) and not is_loopback_host(host_of(request.url))
    return tab.visit.options.offline and is_outside and not request.is_own


def _headers(response: Message) -> dict[str, str]:
    return {name.lower(): value for name, value in response.get("headers", {}).items()}
