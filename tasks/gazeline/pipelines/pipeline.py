"""What a pipeline supplies, and what a caller asks of it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

import polars as pl

from gazeline.engine.dispatch import NO_HOST
from gazeline.engine.job import Processor
from gazeline.errors import ItemError, fit_to_show
from gazeline.pipelines.settings import Settings
from gazeline.store.parts import Rows
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables import PIPELINE_TABLES
from gazeline.store.tables.declaration import Table
from gazeline.store.tables.runs import FAILURES

S = TypeVar("S", bound=Settings)

LARGEST_BATCH = 8  # A kill loses at most this many items for each thread.
FEWEST_BATCHES = 48  # So that the last batches do not leave workers idle.


@dataclass(frozen=True)
class Request(Generic[S]):
    run: Run
    sources: Sequence[str] = field(repr=False)
    settings: S
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """What planning has learnt and may not store. It is empty if another process planned."""

    def in_round(self, number: int) -> "Request[S]":
        return replace(self, run=self.run.in_round(number))


@dataclass(frozen=True)
class Plan:
    items: pl.DataFrame
    """One row for each item, sorted by a `batch` column that counts from 0."""
    needs_logins: bool = False
    reads_run: str | None = None


@dataclass(frozen=True)
class Round(Generic[S]):
    """One pass over items of one kind."""

    nouns: tuple[str, str]
    """One item, and several."""
    plan: Callable[[Request[S]], Plan]
    prepare: Callable[[Request[S], Manifest], Callable[[], Processor]]
    """Runs on the driver. What it returns is sent to each worker and called there."""
    failure_rows: Callable[[Item, str, ItemError], Rows]
    host_of: Callable[[Item], str] = lambda item: NO_HOST
    """The host that an item needs. Only such items wait for a turn, or are tried again."""


@dataclass(frozen=True)
class Pipeline(Generic[S]):
    name: str
    settings: type[S]
    rounds: tuple[Round[S], ...]
    report: Callable[[Run, dict[str, Any]], str]
    """The HTML for a run, given its row in `runs`."""
    conclude: Callable[[Request[S]], Iterable[Rows]] = lambda request: ()
    """Rows about the whole run, made on the driver from what is staged."""
    check: Callable[[Request[S]], None] = lambda request: None
    """Raises if the published tables hold bad news."""
    warnings: Callable[[Run], list[str]] = lambda run: []
    """Sentences on what a published run lacks, though no item of it failed."""

    @property
    def tables(self) -> tuple[Table, ...]:
        return PIPELINE_TABLES[self.name]


def in_batches(items: pl.DataFrame, size: int | None = None) -> pl.DataFrame:
    return items.with_columns(
        batch=pl.int_range(pl.len(), dtype=pl.Int32) // (size or batch_size(len(items)))
    )


def batch_size(items: int, fewest_batches: int = FEWEST_BATCHES) -> int:
    return max(1, min(LARGEST_BATCH, items // fewest_batches))


def failure_row(item_id: str, item: str, stage: str, failure: ItemError) -> Rows:
    row = {"item_id": item_id, "item": fit_to_show(item), "stage": stage, "status": failure.status}
    return {FAILURES.name: pl.DataFrame([row | {"cause": failure.cause}])}
