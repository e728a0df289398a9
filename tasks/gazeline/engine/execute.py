"""Feed a run's batches to a cluster, a few at a time."""

import itertools
import time
import uuid
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from distributed import Client, Future, KilledWorker, wait
from distributed.client import FutureCancelledError

from gazeline.engine.coordinator import Coordinator, job_name
from gazeline.engine.job import Job, Stopwatch, check_worker, process_batch, process_item
from gazeline.errors import GazelineError, ItemError
from gazeline.store.parts import Part
from gazeline.store.run import Item

Batch = tuple[int, list[Item]]
OnDone = Callable[[int, int], None]
"""Told how many more items are done, and how many of those failed."""

QUEUED_PER_THREAD = 2
LOOK_AROUND_EVERY_S = 1


def execute(
    client: Client, job: Job, batches: Iterable[Batch], on_done: OnDone, worker_wait_s: float
) -> None:
    try:
        execution = _Execution(client, job, worker_wait_s)
        for batch in execution.stream(batches, on_done):
            part = execution.one_by_one(batch)
            on_done(part.items, part.failed)
    except (FutureCancelledError, OSError) as error:
        raise GazelineError(f"The Dask scheduler was lost: {error}") from None


class _Execution:
    def __init__(self, client: Client, job: Job, worker_wait_s: float) -> None:
        self._client, self._job, self._worker_wait_s = client, job, worker_wait_s
        self._name = job_name(client.id)
        self._threads = 0
        self._looked_at, self._worker_seen_at = -float("inf"), time.monotonic()
        client.register_plugin(Coordinator())
        try:
            client.register_plugin(job, name=self._name)
        except (ImportError, AttributeError) as error:
            raise GazelineError(
                f"A worker cannot load this Gazeline. Install it there. ({error})"
            ) from None
        # Other errors mean that a worker has just left; each task checks its worker again.
        for outcome in client.run(check_worker, self._name, on_error="return").values():
            if isinstance(outcome, GazelineError):
                raise outcome

    def stream(self, batches: Iterable[Batch], on_done: OnDone) -> list[Batch]:
        """Returns the batches whose workers kept dying."""
        waiting = iter(batches)
        deadly: list[Batch] = []
        running: dict[Future[Any], Batch] = {}
        while True:
            room = QUEUED_PER_THREAD * max(1, self._count_threads()) - len(running)
            for batch in itertools.islice(waiting, max(0, room)):
                running[self._submit(process_batch, *batch)] = batch
            if not running:
                return deadly
            for future in self._finished(running):
                batch = running.pop(future)
                try:
                    on_done(*future.result())
                except KilledWorker:
                    deadly.append(batch)

    def one_by_one(self, batch: Batch) -> Part:
        """With nothing else running, only the item that kills its worker takes the blame."""
        parts = []
        for item in batch[1]:
            future = self._submit(process_item, item)
            while not self._finished([future]):
                self._count_threads()
            try:
                parts.append(Part.from_bytes(future.result()))
            except KilledWorker:
                failure = ItemError("worker_killed", "Every worker that took this item died.")
                parts.append(self._job.failed(item, failure, Stopwatch(current="process")))
        part = Part.merge(parts)
        self._job.run.stage(batch[0], part)
        return part

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> "Future[Any]":
        return self._client.submit(
            task, self._name, *arguments, key=f"{task.__name__}-{uuid.uuid4().hex}"
        )

    def _finished(self, futures: Iterable["Future[Any]"]) -> list["Future[Any]"]:
        with suppress(TimeoutError), self._client.as_current():
            return list(wait(list(futures), LOOK_AROUND_EVERY_S, "FIRST_COMPLETED").done)
        return []

    def _count_threads(self) -> int:
        now = time.monotonic()
        if now - self._looked_at >= LOOK_AROUND_EVERY_S:
            self._looked_at, self._threads = now, sum(self._client.nthreads().values())
        if self._threads:
            self._worker_seen_at = now
        elif now - self._worker_seen_at > self._worker_wait_s:
            raise GazelineError(
                f"The Dask cluster has had no worker for {self._worker_wait_s:g} s."
            )
        return self._threads
