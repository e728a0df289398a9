"""Load one page in a tab, wait until it has settled, and take its pictures and elements."""

import asyncio
import re
import time

import polars as pl

from gazeline.browser.devtools import Message, ProtocolError
from gazeline.browser.tab import Tab
from gazeline.browser.visit import ELEMENT_SCHEMA, Capture, Screenshot, SelectorMatches, Visit
from gazeline.errors import ItemError
from gazeline.inputs.images import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE_PX
from gazeline.network import statuses
from gazeline.network.urls import host_of
from gazeline.redaction import redact_text

MAX_DOM_NODES = 500_000
MAX_ELEMENTS_PER_SCREEN = 10_000
MAX_TEXT_CHARS = 1_000_000
MAX_HTML_CHARS = 20_000_000
EXTRA_S_PER_SCREEN = 5
CLOCK_STEP_MS = 250
AFTER_SCROLL_MS = 1000
AFTERMATH_MS = 250
SETTLE_ROUNDS = 3
PATIENCE = 1 / 6  # of the time limit: how long requests may make no progress
LOADING_SHARE = 0.65  # of the time limit: after it, the page is taken as it is


class _NavigatedError(Exception):
    """The document that was being captured has been replaced."""


class PageCapture:
    def __init__(self, tab: Tab, visit: Visit, limit: asyncio.Timeout) -> None:
        self._tab, self._visit, self._limit = tab, visit, limit
        self._options, self._hides_banners = visit.options, visit.options.cookie_banners == "hide"
        self._until = time.monotonic() + visit.options.timeout_s * LOADING_SHARE
        self._notes: list[str] = []
        self._reloaded = False
        self._document = -1
        self._clock_ms = 0.0
        self._banner = False

    async def take(self) -> Capture:
        self._tab.interceptor.begin(self._visit)
        outcome = await self._tab.navigate(self._visit.url)
        if error := outcome.get("errorText"):
            raise self._failure(error, is_download=outcome.get("isDownload", False))
        traffic = self._tab.traffic
        while True:
            try:
                return await self._take_document()
            except _NavigatedError:
                continue
            except ProtocolError as refusal:
                # Word of a navigation can come just after the refusal that it causes.
                await asyncio.sleep(0.1)
                if traffic.navigations == self._document and not traffic.navigating:
                    raise ItemError("error", f"The browser refused: {refusal}.") from None

    async def _take_document(self) -> Capture:
        tab, visit, traffic = self._tab, self._visit, self._tab.traffic
        self._document, self._clock_ms = -1, 0
        await self._quiet()
        self._document = traffic.navigations
        if traffic.shows_error:
            raise self._failure(traffic.error)
        statuses.check_type(traffic.response.get("mimeType", "text/html"))
        await self._check_content(only_errors=True)
        await self._settle(visit.options.settle_s * 1000)
        title = await self._check_content()
        await self._wait_for_selector()
        selector_matches: dict[str, SelectorMatches] = {
            selector: {"matches": 0, "spans": []} for selector in visit.watched
        }
        screens, rows = await self._screens(selector_matches)
        content = await tab.run("readDocument", MAX_TEXT_CHARS, MAX_HTML_CHARS)
        self._check_same_document()
        if traffic.shows_error:
            raise self._failure(traffic.error)
        return Capture(
            final_url=traffic.url,
            http_status=traffic.response.get("status") if traffic.url.startswith("http") else None,
            title=title,
            language=content["language"],
            text=content["text"],
            html=content["html"],
            cookie_banner=("hidden" if self._hides_banners else "kept") if self._banner else "none",
            notes=list(dict.fromkeys(self._notes)),
            screens=screens,
            selector_matches=selector_matches,
            elements=pl.DataFrame(rows, ELEMENT_SCHEMA, orient="row"),
            addresses=sorted(traffic.frame_urls),
        )

    async def _check_content(self, only_errors: bool = False) -> str:
        """Refuse error pages and walls, and return the title."""
        response = self._tab.traffic.response
        code = response.get("status") or 200
        if only_errors and code < 300:
            return ""
        glance = await self._tab.run("glance")
        statuses.check_response(code, _headers(response), glance["title"], glance["text"])
        if glance["nodes"] > MAX_DOM_NODES:
            raise ItemError("too_large", f"The page has more than {MAX_DOM_NODES:,} elements.")
        return str(glance["title"])

    async def _screens(
        self, selector_matches: dict[str, SelectorMatches]
    ) -> tuple[list[Screenshot], list[list[object]]]:
        tab, viewport = self._tab, self._visit.viewport
        most = min(MAX_IMAGE_SIDE_PX, MAX_IMAGE_PIXELS // viewport.width_px) // viewport.height_px
        screens: list[Screenshot] = []
        rows: list[list[object]] = []
        top = scrolled = 0
        while True:
            await self._clear_view()
            screens.append(Screenshot(await tab.screenshot(), top - scrolled))
            found = await tab.run(
                "collectElements", top - scrolled, MAX_ELEMENTS_PER_SCREEN, list(selector_matches)
            )
            for whole, own in zip(selector_matches.values(), found["watched"], strict=True):
                whole["matches"] = whole["matches"] or own["matches"]
                whole["spans"] += [[len(screens), *span] for span in own["spans"]]
            if found["cut"]:
                self._notes.append(
                    f"Only the first {MAX_ELEMENTS_PER_SCREEN:,} elements of a screenful were read."
                )
            for row in found["rows"]:
                row[5] += scrolled  # y
                row[9] += scrolled  # content_y
                rows.append([len(screens), *row])
            if not self._options.full_page or scrolled < top - 1:
                return screens, rows
            top = scrolled + viewport.height_px
            if await tab.run("scrollDown", top) <= scrolled + 1:
                return screens, rows
            if len(screens) == most:
                self._notes.append(f"The page was cut off at {top:,} px.")
                return screens, rows
            scrolled = await self._reach(top)

    async def _reach(self, top: int) -> int:
        """Settle on a later screenful, and return how far down the window then is."""
        self._limit.reschedule((self._limit.when() or 0) + EXTRA_S_PER_SCREEN)
        self._until += EXTRA_S_PER_SCREEN
        await self._settle(AFTER_SCROLL_MS)
        await self._tab.run("unpin")
        # What has loaded meanwhile may have made the page longer, or moved the window.
        scrolled = int(await self._tab.run("scrollDown", top))
        await self._tab.run("comeToRest")
        await self._quiet()
        if scrolled <= top - self._visit.viewport.height_px:
            raise ItemError("error", "The page shrank while it was being scrolled.")
        return min(scrolled, top)

    async def _clear_view(self) -> None:
        found = await self._tab.run("dealWithBanners", self._hides_banners)
        self._banner |= found
        if self._options.hide:
            await self._tab.run("hideAll", self._options.hide)
        if found or self._options.hide:
            await self._settle(0)

    async def _wait_for_selector(self) -> None:
        selector = self._options.wait_for
        if selector and not await self._tab.run("isShowing", selector):
            while not await self._tab.run("isShowing", selector):
                if time.monotonic() > self._until:
                    raise ItemError(
                        "timeout", f"Nothing that matches {selector!r} appeared.", "item"
                    )
                await asyncio.sleep(0.05)
                await self._run_clock(CLOCK_STEP_MS)
            await self._settle(AFTERMATH_MS)

    async def _settle(self, page_time_ms: float) -> None:
        """Let that much of the page's own time pass, then bring it to rest."""
        traffic = self._tab.traffic
        for duration_ms in (page_time_ms, *[AFTERMATH_MS] * (SETTLE_ROUNDS - 1)):
            requests = traffic.requests
            moved = await self._tab.run("comeToRest")
            await self._quiet()
            fired = await self._run_clock(duration_ms)
            if not (moved or fired or traffic.requests != requests):
                return
        await self._tab.run("comeToRest")
        await self._quiet()

    async def _run_clock(self, duration_ms: float) -> int:
        """The clock stands while requests are open, so that the page's own time-outs hold."""
        limit, fired = self._clock_ms + duration_ms, 0
        advance = f"window[Symbol.for('gazeline.advance')]?.({CLOCK_STEP_MS}, {limit})"
        while self._clock_ms < limit and (step := await self._tab.evaluate(advance)):
            self._clock_ms, fired = step["now"], fired + step["fired"]
            await self._quiet()
            if time.monotonic() > self._until:
                self._notes.append("The page was still busy when its time ran out.")
                break
        return fired

    async def _quiet(self) -> None:
        traffic = self._tab.traffic
        if not await traffic.quiet(self._options.timeout_s * PATIENCE, self._until):
            stalled = traffic.awaited()
            traffic.abandoned.update(stalled)
            self._notes += [
                f"No end came to {redact_text(request.url)[:200]}" for request in stalled.values()
            ][:5]
            await self._do_without(
                [request.url for request in stalled.values() if request.kind != "Document"]
            )
        self._check_same_document()

    async def _do_without(self, urls: list[str]) -> None:
        """A stalled script, style sheet or font holds up the rest. Load again without it."""
        traffic = self._tab.traffic
        if traffic.loaded:
            return
        if urls and not self._reloaded and time.monotonic() < self._until:
            self._reloaded, document = True, traffic.navigations
            await self._tab.call(
                "Network.setBlockedURLs", urls=[re.sub(r"\?.*", "?*", url) for url in urls]
            )
            await self._tab.call("Page.reload")
            while traffic.navigations == document:
                await asyncio.sleep(0.01)
            raise _NavigatedError
        traffic.loaded = True
        traffic.abandoned.add("the load event")
        await self._tab.call("Page.stopLoading")

    def _check_same_document(self) -> None:
        traffic = self._tab.traffic
        if self._document not in (-1, traffic.navigations) or traffic.navigating:
            raise _NavigatedError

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


def _headers(response: Message) -> dict[str, str]:
    return {name.lower(): value for name, value in response.get("headers", {}).items()}
