"""What a pipeline supplies, and what a caller asks of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

import polars as pl

from gazeline.engine.job import Processor, Rows
from gazeline.errors import ItemError
from gazeline.pipelines.settings import Settings
from gazeline.store.run import Item, Manifest, Run
from gazeline.store.tables.declaration import Table

S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Request(Generic[S]):
    run: Run
    sources: Sequence[str] = field(repr=False)
    settings: S


@dataclass(frozen=True)
class Plan:
    items: pl.DataFrame
    """One row for each item, sorted by a `batch` column that counts from 0."""
    needs_logins: bool = False
    reads_run: str | None = None


@dataclass(frozen=True)
class Pipeline(Generic[S]):
    name: str
    settings: type[S]
    tables: tuple[Table, ...]
    plan: Callable[[Request[S]], Plan]
    prepare: Callable[[Request[S], Manifest], Callable[[], Processor]]
    """Runs on the driver. What it returns is sent to each worker and called there."""
    failure_rows: Callable[[Item, str, ItemError], Rows]
    report: Callable[[Run, dict[str, Any]], str]
    """The HTML for a run, given its row in `runs`."""
