"""A warm Chromium that any number of threads capture pages with."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress

from gazeline.browser.capture import PageCapture, evidence_of
from gazeline.browser.chromium import find_chromium, launch_command
from gazeline.browser.devtools import BrowserGoneError, DevTools, ProtocolError
from gazeline.browser.memory import DEFAULT_MEMORY_MB, LOOK_EVERY_S, MemoryGuard
from gazeline.browser.scrubbing import scrubbed, scrubbed_failure
from gazeline.browser.tab import Tab
from gazeline.browser.verdicts import SPOILT
from gazeline.browser.visit import Capture, Trip, Visit
from gazeline.errors import GazelineError, ItemError
from gazeline.network.certificates import browser_environment
from gazeline.network.loop import wait_for

START_WITHIN_S = 60
WIPE_WITHIN_S = 3
IDLE_TABS = 3
SECOND_TRY_AFTER_S = 0.5


class _OutOfMemoryError(Exception):
    """The browser outgrew its memory. Any of its pages may be the cause."""


class Browser:
    """Chromium starts with the first page, and again after a crash."""

    def __init__(
        self, program: str | None = None, sandbox: bool = True, memory_mb: float = DEFAULT_MEMORY_MB
    ) -> None:
        self._program, self._sandbox, self._memory_mb = program, sandbox, memory_mb
        self._admission, self._active = asyncio.Lock(), 0
        self._devtools: DevTools | None = None
        self._version = ""
        self._idle: list[Tab] = []
        self._starting = asyncio.Lock()
        self._closed = False

    def version(self) -> str:
        if not self._version:
            wait_for(self._running())
        return self._version

    def capture(self, visit: Visit) -> Capture:
        """Raises `ItemError` with the page's status if it cannot be captured."""
        [outcome] = self.capture_all(visit)
        assert isinstance(outcome, Capture)
        return outcome

    def capture_all(self, visit: Visit) -> list[Capture | ItemError]:
        """One outcome for each capture of a journey. Raises `ItemError` for the whole of it.

        Nothing is raised, and so nothing tried again, once it may have submitted something.
        """
        trip, journey = Trip(), visit.journey
        try:
            self._try_in_all_ways(visit, trip)
        except ItemError as failure:
            if not (journey and trip.step) or (failure.transient and _may_repeat(visit, trip)):
                raise scrubbed_failure(failure, visit) from None
            failure.cause = f"{trip.step} of the journey {journey.name} failed. {failure.cause}"
            trip.outcomes += [failure] * (len(journey.states) - len(trip.outcomes))
        return [
            scrubbed(own, visit) if isinstance(own, Capture) else scrubbed_failure(own, visit)
            for own in trip.outcomes
        ]

    def make(self, work: Callable[[DevTools], Awaitable[bytes]], timeout_s: float) -> bytes:
        """Do one of the jobs in `documents`. Raises `ItemError` if Chromium cannot."""

        async def made() -> bytes:
            async with self._admission:
                self._active += 1
            try:
                return await asyncio.wait_for(work(await self._running()), timeout_s)
            except TimeoutError:
                raise ItemError("timeout", f"It was not drawn in {timeout_s:g} s.") from None
            except BrowserGoneError, ProtocolError:
                raise ItemError("crashed", "The browser crashed while drawing it.") from None
            finally:
                self._active -= 1

        return wait_for(made())

    def _try_in_all_ways(self, visit: Visit, trip: Trip) -> None:
        """A crash or a lack of memory may be another page's doing, and a spoilt page a blip."""
        too_large = f"The page takes its worker past {self._memory_mb:,.0f} MB (`memory_mb`)."
        with suppress(_OutOfMemoryError):
            try:
                wait_for(self._capture_when_admitted(visit, trip))
                is_spoilt = any(isinstance(outcome, ItemError) for outcome in trip.outcomes)
                if not (is_spoilt and _may_repeat(visit, trip)):
                    return None
            except ItemError as failure:
                if failure.status not in ("crashed", *SPOILT) or not _may_repeat(visit, trip):
                    raise
            time.sleep(max(visit.pause_s, SECOND_TRY_AFTER_S))
            return wait_for(self._capture_when_admitted(visit, trip))
        if _may_repeat(visit, trip):
            with self.paused(), suppress(_OutOfMemoryError):
                return wait_for(self._capture(visit, trip))
        raise ItemError("too_large", too_large)

    @contextmanager
    def paused(self) -> Iterator[None]:
        """End Chromium once its pages are done, and let no other thread's start in the block."""
        wait_for(self._drain())
        try:
            yield
        finally:
            wait_for(self._resume())

    def close(self) -> None:
        self._closed = True
        if self._devtools:
            wait_for(self._stop())

    async def _drain(self) -> None:
        """Wait for the pages in progress, and end Chromium. The caller releases the door."""
        await self._admission.acquire()
        while self._active:
            await asyncio.sleep(LOOK_EVERY_S)
        async with self._starting:
            await self._stop()

    async def _resume(self) -> None:
        self._admission.release()

    async def _capture_when_admitted(self, visit: Visit, trip: Trip) -> None:
        async with self._admission:
            while self._active and self._devtools and self._guard.is_tight:
                if self._idle:  # A renderer keeps much of its memory until it ends.
                    await self._idle.pop(0).close()
                await asyncio.sleep(LOOK_EVERY_S)
        await self._capture(visit, trip)

    async def _capture(self, visit: Visit, trip: Trip) -> None:
        self._active += 1
        trip.outcomes, trip.step, trip.has_submitted = [], "", False
        try:
            devtools = await self._running()
            await self._capture_in_tab(devtools, self._guard, visit, trip)
        finally:
            self._active -= 1

    async def _capture_in_tab(
        self, devtools: DevTools, guard: MemoryGuard, visit: Visit, trip: Trip
    ) -> None:
        alike = [tab for tab in self._idle if Tab.kind(tab.visit) == Tab.kind(visit)]
        tab, reusable = alike[-1] if alike else Tab(devtools, visit), False
        if alike:
            self._idle.remove(tab)
        try:
            await self._watch(tab, visit, trip, is_open=bool(alike))
            with suppress(TimeoutError, ProtocolError, BrowserGoneError, ItemError):
                reusable = await asyncio.wait_for(tab.wipe(), WIPE_WITHIN_S)
        except ItemError as failure:
            if guard.has_killed:
                raise _OutOfMemoryError from None
            failure.evidence = failure.evidence or evidence_of(tab)
            raise
        finally:
            if reusable:
                self._idle.append(tab)
            else:
                await tab.close()
            if len(self._idle) > IDLE_TABS:
                await self._idle.pop(0).close()

    async def _watch(self, tab: Tab, visit: Visit, trip: Trip, is_open: bool) -> None:
        async def work() -> None:
            async with asyncio.timeout(visit.options.timeout_s) as limit:
                if not is_open:
                    await tab.open(self._version)
                await PageCapture(tab, visit, trip, limit).take()

        working, crash = asyncio.create_task(work()), asyncio.create_task(tab.crashed.wait())
        await asyncio.wait([working, crash], return_when=asyncio.FIRST_COMPLETED)
        for task in (working, crash):
            task.cancel()
        try:
            await working
        except (Exception, asyncio.CancelledError) as error:
            if self._closed:
                raise GazelineError("The run was stopped.") from None
            if tab.crashed.is_set() or not tab.devtools.alive:
                raise ItemError("crashed", "The browser crashed on this page.") from None
            if isinstance(error, TimeoutError):
                has_come = tab.traffic.navigations > 0
                what = "finish" if has_come else "arrive"
                cause = f"The page did not {what} in {visit.options.timeout_s:g} s."
                raise ItemError("timeout", cause, "item" if has_come else "host") from None
            raise

    async def _running(self) -> DevTools:
        async with self._starting:
            if self._closed:
                raise GazelineError("The run was stopped.")
            if self._devtools and self._devtools.alive:
                return self._devtools
            await self._stop()
            program = find_chromium(self._program)
            devtools = self._devtools = await DevTools.start(
                launch_command(program, self._sandbox), browser_environment()
            )
            self._guard = MemoryGuard(devtools, self._memory_mb, lambda: self._active > 0)
            try:
                about = await asyncio.wait_for(devtools.call("Browser.getVersion"), START_WITHIN_S)
            except BrowserGoneError, TimeoutError:
                await devtools.close()
                raise GazelineError(_why_not(program, list(devtools.stderr_tail))) from None
            self._version = about["product"].partition("/")[2]
            return devtools

    async def _stop(self) -> None:
        while self._idle:
            await self._idle.pop().close()
        if devtools := self._devtools:
            self._devtools = None
            await devtools.close()


def _may_repeat(visit: Visit, trip: Trip) -> bool:
    return not trip.has_submitted or bool(visit.journey and visit.journey.repeatable)


def _why_not(program: str, stderr_tail: list[str]) -> str:
    if any("sandbox" in line.lower() for line in stderr_tail):
        return (
            f"{program} cannot start its sandbox here. Install Debian's chromium-sandbox, or allow "
            "unprivileged user namespaces. If a container isolates it already, set "
            "GAZELINE_SANDBOX=false."
        )
    return f"{program} did not start. {' '.join(stderr_tail[-3:])}".strip()
