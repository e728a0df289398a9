"""How many pictures a worker may hold unpacked at once."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from typing import Any

from gazeline.browser.browser import Browser
from gazeline.errors import ItemError

# Measured, with a baseline of the same size to compare with.
IDLE_MB = 400
BYTES_PER_PIXEL, BYTES_PER_SCREEN_PIXEL = 11, 22
BESIDE_BROWSER = 0.15
"""The share of the worker's memory for pictures while its browser runs."""


def needed_mb(width: Any, height: Any, screen_height: Any) -> Any:
    """To score, compare and draw a picture that is cut into screenfuls of that height.

    It takes numbers, or Polars expressions.
    """
    return width * (height * BYTES_PER_PIXEL + screen_height * BYTES_PER_SCREEN_PIXEL) / 1e6


class MemoryBudget:
    def __init__(self, memory_mb: float, browser: Browser) -> None:
        self._memory_mb, self._browser = memory_mb, browser
        self._taken_mb, self._holders = 0.0, 0
        self._admission, self._freed = threading.Lock(), threading.Condition()

    def fits(self, size_mb: float) -> bool:
        return IDLE_MB + size_mb <= self._memory_mb

    @contextmanager
    def take(self, size_mb: float) -> Iterator[None]:
        """A large picture has the worker to itself. Raises `ItemError` if that is too little."""
        if not self.fits(size_mb):
            raise ItemError(
                "too_large",
                f"Its picture needs about {IDLE_MB + size_mb:,.0f} MB, and a worker has "
                f"{self._memory_mb:,.0f}. Raise `memory_mb`, or make the picture smaller.",
            )
        shared_mb = BESIDE_BROWSER * self._memory_mb
        with self._admission, self._freed:
            self._freed.wait_for(lambda: not self._holders or self._taken_mb + size_mb <= shared_mb)
            self._taken_mb, self._holders = self._taken_mb + size_mb, self._holders + 1
        try:
            with self._browser.paused() if size_mb > shared_mb else nullcontext():
                yield
        finally:
            with self._freed:
                self._taken_mb, self._holders = self._taken_mb - size_mb, self._holders - 1
                self._freed.notify_all()
