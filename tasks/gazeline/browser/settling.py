"""Wait until a page has come to rest, on a clock that Gazeline moves."""

import asyncio
import re
import time
from typing import Any

from gazeline.browser.options import CaptureOptions
from gazeline.browser.tab import Tab
from gazeline.browser.traffic import DATA, NEVER_CAME
from gazeline.errors import ItemError

CLOCK_STEP_MS = 250
AFTERMATH_MS, AFTERMATHS = 250, 2
LOADING_SHARE = 0.65  # of the time limit: after it, the page is taken as it is
MOST_OVERTIME_MS = 10_000
CHANNEL_SHARE = 1 / 3  # of the time limit: how long a socket or a worker may keep a page waiting
CAPTURING_S = 5


class NavigatedError(Exception):
    """The document that was being captured has been replaced."""


class Settler:
    def __init__(self, tab: Tab, options: CaptureOptions, limit: asyncio.Timeout) -> None:
        self.notes: list[str] = []
        self.is_lively = False
        """A timer is soon due, so a later moment might show something else."""
        self.document = -1
        """The number of the navigation that is being captured."""
        self._tab, self._timeout_s, self._limit = tab, options.timeout_s, limit
        self._started = time.monotonic()
        self._until = self._started + self._timeout_s * LOADING_SHARE
        self._reloaded, self._clock_ms = False, 0.0

    def restart(self) -> None:
        """Give the next step of a journey a time limit of its own."""
        self._started = time.monotonic()
        self._until = self._started + self._timeout_s * LOADING_SHARE
        self._limit.reschedule(asyncio.get_running_loop().time() + self._timeout_s)

    def extend(self, seconds: float) -> None:
        self._limit.reschedule((self._limit.when() or 0) + seconds)
        self._until += seconds

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._until

    async def load(self) -> None:
        self.document, self._clock_ms, self.notes = -1, 0, []
        await self.quiet()
        self.document = self._tab.traffic.navigations

    async def settle(self, page_time_ms: float) -> None:
        """Let just that much of the page's own time pass, and bring the page to rest.

        The end of that time is kept for what each coming to rest sets off.
        """
        traffic, end_ms = self._tab.traffic, self._clock_ms + page_time_ms
        for left in range(AFTERMATHS, -1, -1):
            requests = traffic.requests
            moved = await self._tab.run("comeToRest")
            await self.quiet()
            fired = await self.run_clock(end_ms - left * AFTERMATH_MS - self._clock_ms)
            is_still = not (moved or fired or traffic.requests != requests)
            if is_still and not await self.run_clock(end_ms - self._clock_ms):
                return
        await self._tab.run("comeToRest")
        await self.quiet()

    async def run_clock(self, duration_ms: float) -> int:
        """The clock stands while requests are open, so that the page's own time-outs hold."""
        limit, fired = self._clock_ms + duration_ms, 0
        advance = f"window[Symbol.for('gazeline.advance')]?.({CLOCK_STEP_MS}, {limit})"
        while self._clock_ms < limit and (step := await self._tab.evaluate(advance)):
            self._clock_ms, fired = step["now"], fired + step["fired"]
            self.is_lively = step.get("is_lively", self.is_lively)
            await self.quiet()
            if self.is_out_of_time:
                self.notes.append("The page was still busy when its time ran out.")
                break
        return fired

    async def survey(self) -> dict[str, Any]:
        traffic = self._tab.traffic
        lost = [own for own in (*traffic.failed, *traffic.open_requests()) if own.shapes_page]
        sheets = [request.url for request in lost if request.kind == "Stylesheet"]
        return dict(await self._tab.run("survey", sheets))

    async def wait_for_content(self) -> dict[str, Any]:
        """While the page visibly lacks something, wait for what may bring it. Returns a survey."""
        overtime_ms, has_waited = 0, False
        while True:
            seen = await self.survey()
            is_bare = (
                seen["is_empty"] or seen["is_veiled"] or (seen["is_loading"] and seen["is_sparse"])
            )
            if await self._may_yet_come(seen, is_bare):
                if not has_waited:
                    self._limit.reschedule((self._limit.when() or 0) + CAPTURING_S)
                    self._until += self._timeout_s * (1 - LOADING_SHARE) + CAPTURING_S / 2
                has_waited = True
                await asyncio.sleep(0.1)
            elif is_bare and overtime_ms < MOST_OVERTIME_MS and not self.is_out_of_time:
                overtime_ms += 4 * CLOCK_STEP_MS
                await self.settle(4 * CLOCK_STEP_MS)
            elif has_waited and not self.is_out_of_time:
                await self.settle((AFTERMATHS + 1) * AFTERMATH_MS)
                return await self.survey()
            else:
                return seen
            self.check_same_document()

    async def wait_for_selector(self, selector: str) -> bool:
        """Returns whether it has come in time."""
        if await self._tab.run("isShowing", selector):
            return True
        while not await self._tab.run("isShowing", selector):
            if self.is_out_of_time:
                return False
            await self.linger()
        await self.settle((AFTERMATHS + 1) * AFTERMATH_MS)
        return True

    async def linger(self) -> None:
        await asyncio.sleep(0.05)
        await self.run_clock(CLOCK_STEP_MS)

    async def quiet(self) -> None:
        await self._tab.traffic.quiet(self._timeout_s, self._until)
        while not self._tab.traffic.loaded:
            await self._do_without()
            await self._tab.traffic.quiet(self._timeout_s, self._until)
        self.check_same_document()

    def check_same_document(self) -> None:
        traffic = self._tab.traffic
        if self.document not in (-1, traffic.navigations) or traffic.navigating:
            raise NavigatedError

    async def _may_yet_come(self, seen: dict[str, Any], is_bare: bool) -> bool:
        waited_s, requests = time.monotonic() - self._started, self._tab.traffic.open_requests()
        data = [request for request in requests if request.kind in (*DATA, "Script")]
        if waited_s >= self._timeout_s:
            return False
        if any(request.shapes_page for request in data):
            return bool(is_bare or seen["is_loading"] or seen["has_empty_mount"])
        if is_bare and any(not request.is_poll for request in data):
            return True
        if waited_s >= CHANNEL_SHARE * self._timeout_s:
            return False
        if not is_bare:  # What has the name of a poll may yet be the page's data.
            return bool(seen["is_loading"]) and any(own.is_own and not own.status for own in data)
        return bool(data or await self._tab.evaluate("window[Symbol.for('gazeline.channels')]?.()"))

    async def _do_without(self) -> None:
        """A stalled script, style sheet or font holds up the rest. Load again without it."""
        tab, traffic = self._tab, self._tab.traffic
        stalled = [own for own in traffic.open_requests() if own.kind not in ("Document", *DATA)]
        # A journey's later documents may be the answers to forms.
        may_reload = not (
            self._reloaded or self.is_out_of_time or (tab.visit.steps and traffic.navigations > 1)
        )
        traffic.gave_up = True
        if stalled and may_reload:
            self._reloaded, document = True, traffic.navigations
            patterns = [re.sub(r"\?.*", "?*", request.url) for request in stalled]
            await tab.call("Network.setBlockedURLs", urls=patterns)
            await tab.call("Page.reload")
            while traffic.navigations == document:
                await asyncio.sleep(0.01)
            raise NavigatedError
        if await tab.evaluate("document.readyState") == "loading":
            # Stopping now would leave half a page.
            if self.is_out_of_time:
                raise ItemError("timeout", "Only a part of the page's HTML came in time.", "item")
            await asyncio.sleep(0.1)
            return
        traffic.loaded = True
        for request in traffic.open_requests():
            request.error = request.error or NEVER_CAME
        await tab.call("Page.stopLoading")
