"""A run as its workers see it, and the tasks that they carry out."""

import logging
import threading
import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import cv2
import polars as pl
from distributed import Worker, WorkerPlugin, get_worker

from gazeline.engine.versions import mismatch, versions
from gazeline.errors import GazelineError, InputError, ItemError
from gazeline.store.parts import Part, Rows
from gazeline.store.run import Item, Run
from gazeline.store.store import MissingFileError

T = TypeVar("T")

logger = logging.getLogger(__name__)


@dataclass
class Stopwatch:
    seconds: Counter[str] = field(default_factory=Counter)
    current: str = "plan"

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.current, started = name, time.perf_counter()
        try:
            yield
        finally:
            self.seconds.update({name: time.perf_counter() - started})

    def timed(self, name: str, items: Iterator[T]) -> Iterator[T]:
        """Count the making of each item as that stage."""
        while True:
            with self.stage(name):
                if (item := next(items, None)) is None:
                    return
            yield item


class Processor(Protocol):
    """One per worker and run. Several threads call it at once."""

    def process(self, item: Item, watch: Stopwatch) -> Rows: ...

    def close(self) -> None: ...


class BatchProcessor(ABC):
    """A processor that is much faster on a whole batch than on each of its items."""

    @abstractmethod
    def process_all(self, items: Sequence[Item], watch: Stopwatch) -> Iterator[Rows]: ...

    def process(self, item: Item, watch: Stopwatch) -> Rows:
        return _merged(self.process_all([item], watch))

    def close(self) -> None:  # noqa: B027
        """Most hold nothing."""


def _merged(pieces: Iterable[Rows]) -> Rows:
    frames = defaultdict(list)
    for rows in pieces:
        for name, frame in rows.items():
            frames[name].append(frame)
    return {name: pl.concat(own, how="diagonal_relaxed") for name, own in frames.items()}


@dataclass
class Job(WorkerPlugin):
    """It reaches each worker once, as a plugin. So secrets are never among a task's arguments."""

    run: Run
    make_processor: Callable[[], Processor]
    failure_rows: Callable[[Item, str, ItemError], Rows]
    """The rows of an item that failed in the named stage."""
    driver_versions: dict[str, str] = field(default_factory=versions)

    def setup(self, worker: Worker) -> None:
        self._address = worker.address
        self._processor: Processor | None = None
        self._opening = threading.Lock()
        self._stopped = False

    def teardown(self, worker: Worker) -> None:
        self._stopped = True
        if self._processor:
            self._processor.close()

    def processor(self) -> Processor:
        with self._opening:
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

    def attempt_all(self, items: list[Item]) -> Part:
        """If they cannot be done together, one by one shows whose fault that is."""
        processor, watch = self.processor(), Stopwatch()
        if isinstance(processor, BatchProcessor):
            try:
                rows = _merged(processor.process_all(items, watch))
                return Part.of(self.run.id, rows, len(items), watch.seconds)
            except Exception as error:
                if isinstance(error, GazelineError) and not isinstance(error, InputError):
                    raise
        return Part.merge(map(self.attempt, items))

    def attempt(self, item: Item) -> Part:
        processor, watch = self.processor(), Stopwatch()
        try:
            return self._part(processor.process(item, watch), watch)
        except ItemError as error:
            failure = error
        except InputError as error:
            failure = ItemError("bad_input", str(error))
        except GazelineError:
            raise
        except Exception as error:
            logger.exception("An item failed in the %s stage", watch.current)
            failure = ItemError("error", f"{type(error).__name__}: {error}")
        self.processor()  # A failure that comes of stopping is not the item's.
        return self.failed(item, failure, watch)

    def failed(self, item: Item, failure: ItemError, watch: Stopwatch) -> Part:
        return self._part(self.failure_rows(item, watch.current, failure), watch)

    def _part(self, rows: Rows, watch: Stopwatch) -> Part:
        return Part.of(self.run.id, rows, 1, watch.seconds)


def _job(name: str, worker: Worker) -> Job:
    job = worker.plugins.get(name)
    if not isinstance(job, Job):
        raise GazelineError(f"The worker at {worker.address} could not load the run.")
    return job


def check_worker(name: str, dask_worker: Worker) -> None:
    _job(name, dask_worker).check()


def process_batch(name: str, batch: int, items: list[Item]) -> tuple[int, int]:
    """Stage one batch. Returns how many items it has, and how many failed."""
    job = _job(name, get_worker())
    with suppress(MissingFileError):
        part = job.run.part(batch)  # A twin of this run, or an earlier try, has done it.
        return part.items, part.failed
    part = job.attempt_all(items)
    job.run.stage(batch, part)
    return part.items, part.failed


def process_item(name: str, item: Item) -> bytes:
    return _job(name, get_worker()).attempt(item).to_bytes()
