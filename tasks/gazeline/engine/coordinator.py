"""Gazeline's part in the Dask scheduler, and how a task speaks to it."""

import asyncio
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

from distributed import Scheduler, SchedulerPlugin, get_worker

from gazeline.engine.orders import HostBusyError
from gazeline.engine.turns import Turns
from gazeline.errors import GazelineError


def job_name(client: str) -> str:
    return f"gazeline-{client}"


class Coordinator(SchedulerPlugin):
    name = "gazeline"
    idempotent = True

    async def start(self, scheduler: Scheduler) -> None:
        self._turns = Turns()
        self._leaving: set[asyncio.Task[Any]] = set()
        scheduler.handlers["gazeline_turns"] = self._handle

    def _handle(self, action: str, arguments: list[Any]) -> Any:
        return getattr(self._turns, action)(*arguments, time.monotonic())

    def remove_worker(self, scheduler: Scheduler, worker: str, **_: Any) -> None:
        self._turns.drop_worker(worker, time.monotonic())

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
def turn(name: str, at_once: int | None, gap_s: float) -> Iterator[None]:
    """Hold the resource for the block, or raise `HostBusyError`. Call it in a task."""
    ticket, wait_s = _ask("take", name, at_once, gap_s, get_worker().address)
    if ticket is None:
        raise HostBusyError(wait_s, at_once, gap_s)
    try:
        yield
    finally:
        _ask("give_back", name, ticket)


def pause(name: str, seconds: float) -> None:
    """Keep every worker away from the resource for a while."""
    _ask("pause", name, seconds)


def _ask(action: str, *arguments: Any) -> Any:
    worker: Any = get_worker()

    async def ask() -> Any:
        return await worker.scheduler.gazeline_turns(action=action, arguments=arguments)

    request = ask()
    try:
        return asyncio.run_coroutine_threadsafe(request, worker.loop.asyncio_loop).result()
    except (OSError, RuntimeError, CancelledError) as error:  # The last two: it is shutting down.
        request.close()
        raise GazelineError(f"A worker lost the Dask scheduler: {error}") from None
