"""Keep a browser, together with the process that drives it, within a size.

No limit of the system would do: Chromium reserves far more than it uses, over many processes.
"""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress

import psutil

from gazeline.browser.devtools import BrowserGoneError, DevTools, ProtocolError
from gazeline.network.loop import in_background

DEFAULT_MEMORY_MB = 1500
LOOK_EVERY_S, LIST_EVERY_S, MEASURE_EVERY_S = 0.04, 0.2, 1.0
MARGIN_MB = 130
"""What a page can take between two looks."""
TIGHT_FROM = 0.9
MOST_FOR_PYTHON = 0.45
"""What this process holds beyond that share, as a notebook may, is not the page's doing."""


class MemoryGuard:
    """It kills the browser as soon as that grows too large."""

    def __init__(self, devtools: DevTools, memory_mb: float, is_busy: Callable[[], bool]) -> None:
        self.has_killed = self.is_tight = False
        self._devtools, self._memory_mb, self._is_busy = devtools, memory_mb, is_busy
        self._own, self._processes = psutil.Process(), dict[int, psutil.Process]()
        self._counted_twice_mb: dict[int, float] = {}
        self._measured_at = -float("inf")
        in_background(self._keep_listing())
        in_background(self._keep_looking())

    async def _keep_listing(self) -> None:
        with suppress(BrowserGoneError, ProtocolError):
            while True:
                listed = (await self._devtools.call("SystemInfo.getProcessInfo"))["processInfo"]
                known, self._processes = self._processes, {}
                for pid in (process["id"] for process in listed):
                    with suppress(psutil.Error):
                        self._processes[pid] = known.get(pid) or psutil.Process(pid)
                await asyncio.sleep(LIST_EVERY_S)
                while self._devtools.alive and not self._is_busy():
                    await asyncio.sleep(LOOK_EVERY_S)

    async def _keep_looking(self) -> None:
        while self._devtools.alive:
            await asyncio.sleep(LOOK_EVERY_S)
            if not self._is_busy():
                continue
            own_mb = min(self._own.memory_info().rss / 1e6, MOST_FOR_PYTHON * self._memory_mb)
            limit_mb, used_mb = self._memory_mb - MARGIN_MB - own_mb, self._used_mb()
            is_stale = time.monotonic() - self._measured_at > MEASURE_EVERY_S
            if used_mb > limit_mb or (used_mb > TIGHT_FROM * limit_mb and is_stale):
                used_mb = self._used_mb(exactly=True)
            self.is_tight = used_mb > TIGHT_FROM * limit_mb
            if used_mb > limit_mb:
                self.has_killed = True
                for process in self._processes.values():
                    with suppress(psutil.Error):
                        process.kill()

    def _used_mb(self, exactly: bool = False) -> float:
        """Shared pages count once. Finding them is slow, so they are taken as they last were."""
        total, twice = 0.0, {}
        for pid, process in self._processes.items():
            with suppress(psutil.Error):
                twice[pid] = self._counted_twice_mb.get(pid, 0)
                if exactly:
                    # Where the sandbox hides the figure: two or more processes share those pages.
                    twice[pid] = getattr(process.memory_info(), "shared", 0) / 2e6
                    with suppress(psutil.AccessDenied):
                        sizes = process.memory_full_info()
                        twice[pid] = (sizes.rss - getattr(sizes, "pss", sizes.uss)) / 1e6
                total += process.memory_info().rss / 1e6 - twice[pid]
        self._counted_twice_mb = twice
        self._measured_at = time.monotonic() if exactly else self._measured_at
        return total
