"""Gazeline's part in the Dask scheduler, and how a task speaks to it."""

import asyncio
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Scheduler, SchedulerPlugin, get_worker

from gazeline.engine.rate_limiter import RateLimiter
from gazeline.engine.tasks import HostBusyError
from gazeline.errors import GazelineError

_LOCAL, _LOCAL_LOCK = RateLimiter(), threading.Lock()
"""Outside a Dask task, limits hold within this process."""


def job_name(client: str) -> str:
    return f"gazeline-{client}"


class Coordinator(SchedulerPlugin):
    name = "gazeline"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self._limiter = RateLimiter()
        self._leaving: set[asyncio.Task[Any]] = set()
        scheduler.handlers["gazeline_rate_limiter"] = self._handle

    def _handle(self, action: str, arguments: list[Any]) -> Any:
        return getattr(self._limiter, action)(*arguments, time.monotonic())

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: Any) -> None:
        self._limiter.drop_worker(worker, time.monotonic())

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        """However a driver ends, its browsers and secrets leave the workers with it."""
        if job_name(client) in scheduler.worker_plugins:
            task = asyncio.create_task(_end_job(scheduler, job_name(client)))
            self._leaving.add(task)
            task.add_done_callback(self._leaving.discard)


async def _end_job(scheduler: Scheduler, name: str) -> None:
    with suppress(OSError, ValueError):  # The workers or the job have left meanwhile.
        await scheduler.unregister_worker_plugin(None, name)


@contextmanager
def slot(name: str, at_once: int | None, gap_s: float) -> Iterator[None]:
    """Hold the resource for the block, or raise `HostBusyError`."""
    worker = _worker()
    ticket, wait_s = _call("acquire", name, at_once, gap_s, worker and worker.address)
    if ticket is None:
        raise HostBusyError(wait_s, at_once, gap_s)
    try:
        yield
    finally:
        _call("release", name, ticket)


def pause(name: str, seconds: float) -> None:
    """Keep every worker away from the resource for a while."""
    _call("pause", name, seconds)


def _worker() -> Any:
    with suppress(ValueError):
        return get_worker()


def _call(action: str, *arguments: Any) -> Any:
    if (worker := _worker()) is None:
        with _LOCAL_LOCK:
            return getattr(_LOCAL, action)(*arguments, time.monotonic())

    async def ask() -> Any:
        return await worker.scheduler.gazeline_rate_limiter(action=action, arguments=arguments)

    request = ask()
    try:
        return asyncio.run_coroutine_threadsafe(request, worker.loop.asyncio_loop).result()
    except (OSError, RuntimeError, CancelledError) as error:  # The last two: it is shutting down.
        request.close()
        raise GazelineError(f"A worker lost the Dask scheduler: {error}") from None
