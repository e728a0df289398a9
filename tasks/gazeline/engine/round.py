"""A round of a pipeline: its plan, and what processes its items."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from gazeline.engine.processor import Processor
from gazeline.engine.settings import Settings
from gazeline.engine.tasks import NO_HOST
from gazeline.errors import ItemError, for_display
from gazeline.store.parts import Part, Rows
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES

LARGEST_BATCH = 8  # A kill loses at most this many items for each thread.
FEWEST_BATCHES = 48  # So that the last batches do not leave workers idle.


@dataclass(frozen=True)
class Request[S: Settings]:
    run: Run
    sources: Sequence[str] = field(repr=False)
    settings: S
    memo: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)
    """What planning has learnt and may not store. It is empty if another process planned."""
    unstaged: dict[int, list[Any]] = field(default_factory=dict, repr=False, compare=False)
    """For each wave, the rows that its workers have returned under `UNSTAGED`."""

    def in_round(self, number: int) -> Request[S]:
        return replace(self, run=self.run.in_round(number))


@dataclass(frozen=True)
class Plan:
    items: pl.DataFrame
    """One row for each item, sorted by a `batch` column that counts from 0."""
    needs_logins: bool = False
    reads_run: str | None = None
    counted: int | None = None
    """What it adds to `runs.items`, if that is not the number of its items."""
    continues: bool = False
    """For the last round: plan it again once these items are done. Each such plan is a wave."""


@dataclass(frozen=True)
class Round[S: Settings, T]:
    """One pass over items of one kind."""

    nouns: tuple[str, str]
    """One item, and several."""
    item: type[T]
    plan: Callable[[Request[S]], Plan]
    """Runs on the driver, so it lists the work and does none of it."""
    processor: Callable[..., Processor[T]]
    """Called on each worker with the run, the settings, and whatever `prepare` has returned."""
    failure_rows: Callable[[T, str, ItemError], Rows]
    """The rows of an item that failed in the named stage."""
    prepare: Callable[[Request[S]], tuple[Any, ...]] = lambda request: ()
    """Runs on the driver. What it returns is sent to each worker once, and stored nowhere."""
    aggregate: Callable[[Request[S]], Iterable[Rows]] = lambda request: ()
    """Rows about the whole round, made while publishing from what it has staged."""
    amend: Callable[[Request[S]], Callable[[Part], Part]] = lambda request: lambda part: part
    """Gives a function that fills in, while publishing, what no single batch could know."""
    host_of: Callable[[T], str] = lambda item: NO_HOST
    """The host that an item needs. Only such items wait for their turn, or are tried again."""


def in_batches(items: pl.DataFrame, size: int | None = None) -> pl.DataFrame:
    return items.with_columns(
        batch=pl.int_range(pl.len(), dtype=pl.Int32) // (size or batch_size(len(items)))
    )


def batch_size(items: int, fewest_batches: int = FEWEST_BATCHES) -> int:
    return max(1, min(LARGEST_BATCH, items // fewest_batches))


def failure_row(
    item_id: str, item: str, stage: str, failure: ItemError, variant: str | None = None
) -> Rows:
    row = {"item_id": item_id, "item": for_display(item), "stage": stage, "status": failure.status}
    return {FAILURES.name: pl.DataFrame([row | {"cause": failure.cause, "variant": variant}])}
