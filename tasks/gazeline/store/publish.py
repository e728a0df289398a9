"""Turn a run's staged parts into a few large Parquet files."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gazeline.inputs.files import is_s3
from gazeline.store.parts import Part
from gazeline.store.run import Run
from gazeline.store.tables import RUNS
from gazeline.store.tables.declaration import Table

ROW_GROUP_BYTES = 48 * 2**20  # in memory
ROW_GROUPS_PER_FILE = 32
PARTS_AT_ONCE = 32


@dataclass(frozen=True)
class Totals:
    failed: int
    seconds: dict[str, float]


def publish_tables(run: Run, tables: Sequence[Table], batches: int) -> Totals:
    """The same parts always give the same files, so this can be repeated after any failure."""
    failed, seconds = 0, Counter[str]()
    with ExitStack() as stack:
        writers = {
            table.name: _Writer(run, table, stack.enter_context(ExitStack())) for table in tables
        }
        for part in read_parts(run, range(batches)):
            failed += part.failed
            seconds.update(part.seconds)
            for name, rows in part.tables.items():
                writers[name].add(rows)
        for writer in writers.values():
            writer.finish()
    return Totals(failed, dict(seconds))


def read_parts(run: Run, batches: Sequence[int]) -> Iterator[Part]:
    """The parts in order, merged a few at a time."""
    numbers = iter(batches)
    with ThreadPoolExecutor(8 if is_s3(run.store.url) else 1) as pool:
        while group := list(itertools.islice(numbers, PARTS_AT_ONCE)):
            yield Part.merge(pool.map(run.part, group))


def write_record(run: Run, row: dict[str, Any]) -> None:
    """Finish the run."""
    sink = pa.BufferOutputStream()
    pq.write_table(RUNS.conform(pl.DataFrame([row])), sink)
    run.store.put_new(run.record_name, sink.getvalue().to_pybytes())


class _Writer:
    def __init__(self, run: Run, table: Table, open_file: ExitStack) -> None:
        self._store, self._table, self._open_file = run.store, table, open_file
        self._folder = f"{table.name}/{run.id}"
        self._held: list[pa.Table] = []
        self._held_bytes = self._groups = 0
        self._names: list[str] = []

    def add(self, rows: pa.Table) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._write_group()

    def finish(self) -> None:
        if self._held or not self._names:
            self._write_group()
        self._open_file.close()
        # An interrupted prune may have left files of an earlier run with this id.
        self._store.remove(
            [name for name in self._store.entries(self._folder) if name not in self._names]
        )

    def _write_group(self) -> None:
        if self._groups % ROW_GROUPS_PER_FILE == 0:
            self._open_file.close()
            self._names.append(f"{self._folder}/part-{len(self._names):05}.parquet")
            file = self._open_file.enter_context(self._store.create(self._names[-1]))
            self._parquet = self._open_file.enter_context(
                pq.ParquetWriter(file, self._table.arrow_schema, compression="zstd")
            )
        if self._held:
            self._parquet.write_table(pa.concat_tables(self._held))
        self._held, self._held_bytes = [], 0
        self._groups += 1
