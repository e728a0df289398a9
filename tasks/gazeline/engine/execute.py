"""Feed a run's batches to a cluster, a few at a time."""

import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from distributed import Client, Future, KilledWorker, wait
from distributed.client import FutureCancelledError

from gazeline.engine.coordinator import Coordinator, job_name
from gazeline.engine.dispatch import Assignment, Dispatcher
from gazeline.engine.job import Job, check_worker, process_batch
from gazeline.engine.tasks import TaskResult
from gazeline.errors import GazelineError

OnDone = Callable[[TaskResult], None]

QUEUED_PER_THREAD = 2
LOOK_AROUND_EVERY_S = 1
LEAVE_WITHIN_S = 5


def execute(
    client: Client, job: Job, dispatcher: Dispatcher, on_done: OnDone, worker_wait_s: float
) -> None:
    execution = _Execution(client, worker_wait_s)
    try:
        execution.start(job)
        execution.feed(dispatcher, on_done)
    except (FutureCancelledError, OSError) as error:
        raise GazelineError(f"The Dask scheduler was lost: {error}") from None
    finally:
        execution.stop()


class _Execution:
    def __init__(self, client: Client, worker_wait_s: float) -> None:
        self._client, self._worker_wait_s = client, worker_wait_s
        self._name = job_name(client.id)
        self._running: dict[Future[Any], Assignment] = {}
        self._threads = 0
        self._looked_at, self._worker_seen_at = -float("inf"), time.monotonic()

    def start(self, job: Job) -> None:
        self._client.register_plugin(Coordinator())
        try:
            self._client.register_plugin(job, name=self._name)
        except (ImportError, AttributeError) as error:
            raise GazelineError(
                f"A worker cannot load this Gazeline. Install it there. ({error})"
            ) from None
        # Other errors mean that a worker has just left; each task checks its worker again.
        for result in self._client.run(check_worker, self._name, on_error="return").values():
            if isinstance(result, GazelineError):
                raise result

    def feed(self, dispatcher: Dispatcher, on_done: OnDone) -> None:
        while True:
            room = QUEUED_PER_THREAD * max(1, self._count_threads())
            now = time.monotonic()
            for assignment in dispatcher.take(room, now):
                self._running[self._submit(assignment)] = assignment
            if (look_at := dispatcher.next_look(room, now)) is None:
                return
            for future in self._finished(min(look_at - time.monotonic(), LOOK_AROUND_EVERY_S)):
                assignment = self._running.pop(future)
                try:
                    result = future.result()
                except KilledWorker:
                    if (
                        assignment.task.places.keys() <= assignment.task.verdicts.keys()
                        and assignment.alone
                    ):
                        raise GazelineError("The workers die whatever they are given.") from None
                    dispatcher.report_death(assignment, time.monotonic())
                else:
                    dispatcher.report(assignment, result, time.monotonic())
                    on_done(result)

    def stop(self) -> None:
        """Once this returns, the workers write nothing more, so the run can give up its lease."""
        client: Any = self._client
        # Whatever ended the run is the error to tell. The scheduler, too, ends a job in time.
        with suppress(Exception):
            if self._running and client.status == "running":
                client.cancel(list(self._running))
                leave = client.scheduler.unregister_worker_plugin
                client.sync(leave, name=self._name, callback_timeout=LEAVE_WITHIN_S)

    def _submit(self, assignment: Assignment) -> Future[Any]:
        worker = assignment.pending.worker
        return self._client.submit(
            process_batch,
            self._name,
            assignment.task,
            key=f"process_batch-{uuid.uuid4().hex}",
            # A batch that has waited for its host must not wait for a thread as well.
            priority=worker is not None,
            workers=worker and [worker],
            allow_other_workers=worker is not None,
        )

    def _finished(self, within_s: float) -> list[Future[Any]]:
        if not self._running:
            time.sleep(max(0, within_s))
        elif within_s > 0 and not any(future.done() for future in self._running):
            with suppress(TimeoutError), self._client.as_current():
                wait(list(self._running), within_s, "FIRST_COMPLETED")
        return [future for future in self._running if future.done()]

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
