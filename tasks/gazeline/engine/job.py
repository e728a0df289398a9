"""A run as its workers see it, and the tasks that they carry out."""

import copy
import logging
import threading
import time
import traceback
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

import cv2
import polars as pl
from distributed import Worker, WorkerPlugin, get_worker

from gazeline.engine.orders import Attempt, HostBusyError, Order, Outcome
from gazeline.engine.versions import mismatch, versions
from gazeline.errors import GazelineError, InputError, ItemError, fit_to_show
from gazeline.store.parts import Part, Rows
from gazeline.store.run import Item, Run
from gazeline.store.store import MissingFileError

T = TypeVar("T")
E = TypeVar("E", bound=Exception)

SLOW_ITEM_S = 2
"""After such an item the driver decides anew whether its host should have the thread."""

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

    def carry_out(self, order: Order) -> Outcome:
        outcome = Outcome(self._address)
        with suppress(MissingFileError):
            # A twin of this run, or an earlier try, may have done it.
            if order.is_first and (part := self.run.part(order.batch)):
                return Outcome(self._address, True, part.items - len(order.done), part.failed)
        parts = self._all_at_once(order) or self._one_by_one(order, outcome)
        outcome.items = sum(part.items for part in parts.values())
        outcome.failed = sum(part.failed for part in parts.values())
        self.processor()  # A run that has stopped holds no lease, and must stage nothing.
        if outcome.items + len(order.done) == len(order.items):
            for place, data in order.done.items():
                parts[place] = (
                    Part.from_bytes(data) if data else self.run.part(order.batch, None, place)
                )
            self.run.stage(order.batch, Part.merge(parts[place] for place in sorted(parts)))
            outcome.is_staged, outcome.done = True, dict.fromkeys(order.places)
        elif any(it.failure and it.failure.transient for it in outcome.attempts.values()):
            # The rest may take hours. Until then the driver is not to hold these, nor lose them.
            held = {place: Part.from_bytes(data) for place, data in order.done.items() if data}
            for place, part in (held | parts).items():
                self.run.stage(order.batch, part, place)
                outcome.done[place] = None
        else:
            outcome.done = {place: part.to_bytes() for place, part in parts.items()}
        return outcome

    def _all_at_once(self, order: Order) -> dict[int, Part]:
        """If they cannot be done together, one by one shows whose fault that is."""
        processor, watch = self.processor(), Stopwatch()
        is_whole = len(order.places) == len(order.items) and not order.verdicts
        if is_whole and isinstance(processor, BatchProcessor):
            try:
                rows = _merged(processor.process_all(order.items, watch))
                return {0: Part.of(self.run.id, rows, len(order.items), watch.seconds)}
            except Exception as error:
                if isinstance(error, GazelineError) and not isinstance(error, InputError):
                    raise
        return {}

    def _one_by_one(self, order: Order, outcome: Outcome) -> dict[int, Part]:
        """The parts of the items that could be finished. Others go back to the driver."""
        parts, left_alone = {}, set()
        for place, host in order.places.items():
            item, watch, started = order.items[place], Stopwatch(), time.monotonic()
            if verdict := order.verdicts.get(place):
                stage = "process" if verdict.status == "worker_killed" else "capture"
                parts[place] = self._part(self.failure_rows(item, stage, verdict), watch)
                continue
            if host in left_alone:
                continue
            failure = None
            try:
                parts[place] = self._attempt(item, watch)
            except HostBusyError as busy:
                outcome.waits[host] = _bare(busy)
                left_alone.add(host)
                continue
            except ItemError as error:
                failure = _bare(error)
                if not (host and error.transient) or place in order.last_tries:
                    parts[place] = self._part(self.failure_rows(item, watch.current, error), watch)
            outcome.attempts[place] = Attempt(time.monotonic() - started, failure)
            is_slow = outcome.attempts[place].seconds > SLOW_ITEM_S
            if host and (is_slow or (failure and failure.transient == "host")):
                left_alone.add(host)
        return parts

    def _attempt(self, item: Item, watch: Stopwatch) -> Part:
        processor = self.processor()
        try:
            return self._part(processor.process(item, watch), watch)
        except InputError as error:
            raise ItemError("bad_input", str(error)) from None
        except (ItemError, HostBusyError, GazelineError):
            raise
        except Exception as error:
            self.processor()  # A failure that comes of stopping is not the item's.
            trace = fit_to_show(traceback.format_exc(limit=-8))
            logger.error("An item failed in the %s stage.\n%s", watch.current, trace)
            raise ItemError("error", f"{type(error).__name__}: {error}") from None

    def _part(self, rows: Rows, watch: Stopwatch) -> Part:
        return Part.of(self.run.id, rows, 1, watch.seconds)


def _job(name: str, worker: Worker) -> Job:
    job = worker.plugins.get(name)
    if not isinstance(job, Job):
        raise GazelineError(f"The worker at {worker.address} could not load the run.")
    return job


def check_worker(name: str, dask_worker: Worker) -> None:
    _job(name, dask_worker).check()


def process_batch(name: str, order: Order) -> Outcome:
    try:
        return _job(name, get_worker()).carry_out(order)
    except GazelineError as error:
        failure = _bare(error)
    except KeyboardInterrupt:  # Polars raises it in any thread, and Dask would not survive it.
        failure = GazelineError("The run was stopped.")
    raise failure


def _bare(error: E) -> E:
    """A copy without its causes, which may not survive the way to the driver."""
    return copy.copy(error)
