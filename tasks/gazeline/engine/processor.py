"""What a round does with its items, on a worker."""

import time
from abc import ABC, abstractmethod
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field

import polars as pl

from gazeline.store.parts import Rows


@dataclass
class StageTimer:
    seconds: Counter[str] = field(default_factory=Counter)
    current: str = "plan"

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        self.current, started = name, time.perf_counter()
        try:
            yield
        finally:
            self.seconds.update({name: time.perf_counter() - started})

    def timed[T](self, name: str, items: Iterator[T]) -> Iterator[T]:
        """Count the making of each item as that stage."""
        while True:
            with self.stage(name):
                if (item := next(items, None)) is None:
                    return
            yield item


class Processor[T](ABC):
    """One per worker and round. Several threads may call it at once."""

    @abstractmethod
    def process(self, item: T, timer: StageTimer) -> Rows:
        """Raises `ItemError` or `InputError` to fail this one item."""

    def close(self) -> None:  # noqa: B027
        """Most hold nothing."""


class BatchProcessor[T](Processor[T]):
    """A processor that is much faster on a whole batch than on each of its items."""

    @abstractmethod
    def process_all(self, items: Sequence[T], timer: StageTimer) -> Iterator[Rows]: ...

    def process(self, item: T, timer: StageTimer) -> Rows:
        return merged_rows(self.process_all([item], timer))


def merged_rows(pieces: Iterable[Rows]) -> Rows:
    frames = defaultdict(list)
    for rows in pieces:
        for name, frame in rows.items():
            frames[name].append(frame)
    return {name: pl.concat(own, how="diagonal_relaxed") for name, own in frames.items()}
