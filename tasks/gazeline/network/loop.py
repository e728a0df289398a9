"""The one event loop on which a process talks to its browser and runs its filtering proxies."""

import asyncio
import threading
from collections.abc import Coroutine
from typing import Any

_loop: asyncio.AbstractEventLoop | None = None
_starting = threading.Lock()
_background: set[asyncio.Task[Any]] = set()


def wait_for[T](work: Coroutine[Any, Any, T]) -> T:
    """Run a coroutine on the loop, from any other thread."""
    global _loop
    with _starting:
        if _loop is None:
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="gazeline-network", daemon=True).start()
    return asyncio.run_coroutine_threadsafe(work, _loop).result()


def in_background(work: Coroutine[Any, Any, Any]) -> None:
    """Start a coroutine that nobody awaits. The loop alone would not keep it alive."""
    task = asyncio.create_task(work)
    _background.add(task)
    task.add_done_callback(_background.discard)
