"""A run as its workers see it, and the tasks that they carry out."""

import copy
import logging
import threading
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

import cv2
from distributed import Worker, WorkerPlugin, get_worker

from gazeline.engine.processor import BatchProcessor, Processor, StageTimer, merged_rows
from gazeline.engine.tasks import Attempt, HostBusyError, Task, TaskResult
from gazeline.engine.versions import mismatch, versions
from gazeline.errors import GazelineError, InputError, ItemError, for_display
from gazeline.store.parts import Part, Rows
from gazeline.store.run import Run
from gazeline.store.store import MissingFileError
from gazeline.store.table import Tables

SLOW_ITEM_S = 2
"""After such an item the driver decides anew whether its host should have the thread."""

logger = logging.getLogger(__name__)


@dataclass
class Job(WorkerPlugin):
    """It reaches each worker once, as a plugin. So secrets are never among a task's arguments."""

    run: Run
    tables: Tables
    make_processor: Callable[[], Processor[Any]]
    failure_rows: Callable[[Any, str, ItemError], Rows]
    """The rows of an item that failed in the named stage."""
    driver_versions: dict[str, str] = field(default_factory=versions)

    def setup(self, worker: Worker) -> None:
        self._address = worker.address
        self._processor: Processor[Any] | None = None
        self._starting = threading.Lock()
        self._stopped = False

    def teardown(self, worker: Worker) -> None:
        self._stopped = True
        if self._processor:
            self._processor.close()

    def processor(self) -> Processor[Any]:
        with self._starting:
            if self._stopped:
                raise GazelineError("The run was stopped.")
            if self._processor is None:
                self.check()
                cv2.setNumThreads(1)  # Dask already has a process for each core.
                self._processor = self.make_processor()
            return self._processor

    def check(self) -> None:
        worker = f"The worker at {self._address}"
        if problem := mismatch(self.driver_versions, versions(), worker):
            raise GazelineError(problem)
        if not (self.run.manifest() or self.run.record()):
            raise GazelineError(
                f"{worker} cannot see the store {self.run.store.url}. "
                "Use an s3:// store, or a folder that every machine mounts at that path."
            )

    def perform(self, task: Task) -> TaskResult:
        result = TaskResult(self._address)
        with suppress(MissingFileError):
            # A twin of this run, or an earlier try, may have done it.
            if task.is_first and (part := self.run.part(task.batch)):
                return TaskResult(self._address, True, part.items - len(task.done), part.failed)
        parts = self._all_at_once(task) or self._one_by_one(task, result)
        result.items = sum(part.items for part in parts.values())
        result.failed = sum(part.failed for part in parts.values())
        result.unstaged = [row for part in parts.values() for row in part.unstaged]
        self.processor()  # A run that has stopped holds no lease, and must stage nothing.
        if result.items + len(task.done) == len(task.items):
            for place, data in task.done.items():
                parts[place] = (
                    Part.from_bytes(data) if data else self.run.part(task.batch, None, place)
                )
            self.run.stage(task.batch, Part.merge(parts[place] for place in sorted(parts)))
            result.is_staged, result.done = True, dict.fromkeys(task.places)
        elif any(tried.failure and tried.failure.transient for tried in result.attempts.values()):
            # The rest may take hours. Until then the driver is not to hold these, nor lose them.
            held = {place: Part.from_bytes(data) for place, data in task.done.items() if data}
            for place, part in (held | parts).items():
                self.run.stage(task.batch, part, place)
                result.done[place] = None
        else:
            result.done = {place: part.to_bytes() for place, part in parts.items()}
        return result

    def _all_at_once(self, task: Task) -> dict[int, Part]:
        """If they cannot be done together, one by one shows whose fault that is."""
        processor, timer = self.processor(), StageTimer()
        is_whole = len(task.places) == len(task.items) and not task.verdicts
        if is_whole and isinstance(processor, BatchProcessor):
            try:
                rows = merged_rows(processor.process_all(task.items, timer))
                return {0: self._part(rows, timer, len(task.items))}
            except Exception as error:
                if isinstance(error, GazelineError) and not isinstance(error, InputError):
                    raise
        return {}

    def _one_by_one(self, task: Task, result: TaskResult) -> dict[int, Part]:
        """The parts of the items that could be finished. Others go back to the driver."""
        parts, left_alone = {}, set()
        for place, host in task.places.items():
            item, timer, started = task.items[place], StageTimer(), time.monotonic()
            if verdict := task.verdicts.get(place):
                stage = "process" if verdict.status == "worker_killed" else "capture"
                parts[place] = self._part(self.failure_rows(item, stage, verdict), timer)
                continue
            if host in left_alone:
                continue
            failure = None
            try:
                parts[place] = self._attempt(item, timer)
            except HostBusyError as busy:
                result.waits[host] = _bare(busy)
                left_alone.add(host)
                continue
            except ItemError as error:
                failure = _bare(error)
                if not (host and error.transient) or place in task.last_tries:
                    parts[place] = self._part(self.failure_rows(item, timer.current, error), timer)
            result.attempts[place] = Attempt(time.monotonic() - started, failure)
            is_slow = result.attempts[place].seconds > SLOW_ITEM_S
            if host and (is_slow or (failure and failure.transient == "host")):
                left_alone.add(host)
        return parts

    def _attempt(self, item: Any, timer: StageTimer) -> Part:
        processor = self.processor()
        try:
            return self._part(processor.process(item, timer), timer)
        except InputError as error:
            raise ItemError("bad_input", str(error)) from None
        except ItemError, HostBusyError, GazelineError:
            raise
        except Exception as error:
            self.processor()  # A failure that comes of stopping is not the item's.
            trace = for_display(traceback.format_exc(limit=-8))
            logger.error("An item failed in the %s stage.\n%s", timer.current, trace)
            raise ItemError("error", f"{type(error).__name__}: {error}") from None

    def _part(self, rows: Rows, timer: StageTimer, items: int = 1) -> Part:
        return replace(Part.of(self.run.id, self.tables, rows, items), seconds=dict(timer.seconds))


def _job(name: str, worker: Worker) -> Job:
    job = worker.plugins.get(name)
    if not isinstance(job, Job):
        raise GazelineError(f"The worker at {worker.address} could not load the run.")
    return job


def check_worker(name: str, dask_worker: Worker) -> None:
    _job(name, dask_worker).check()


def process_batch(name: str, task: Task) -> TaskResult:
    try:
        return _job(name, get_worker()).perform(task)
    except GazelineError as error:
        failure = _bare(error)
    except KeyboardInterrupt:  # Polars raises it in any thread, and Dask would not survive it.
        failure = GazelineError("The run was stopped.")
    raise failure


def _bare[E: Exception](error: E) -> E:
    """A copy without its causes, which may not survive the way to the driver."""
    return copy.copy(error)
