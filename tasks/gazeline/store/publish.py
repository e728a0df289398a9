"""Turn a run's staged parts into a few large Parquet files."""

import itertools
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack
from typing import Any

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gazeline.store.parts import Part
from gazeline.store.run import Run
from gazeline.store.run_tables import RUNS
from gazeline.store.table import Table
from gazeline.store.table_files import ROW_GROUPS_PER_FILE, list_table, part_name

ROW_GROUP_BYTES = 48 * 2**20  # in memory
PARTS_AT_ONCE = 32


def publish_tables(run: Run, tables: Collection[Table], parts: Iterable[Part]) -> None:
    """The same parts always give the same files, so this can be repeated after any failure."""
    with ExitStack() as stack:
        writers = {
            table.name: _Writer(run, table, stack.enter_context(ExitStack())) for table in tables
        }
        for part in parts:
            for name, rows in part.tables.items():
                writers[name].add(rows)
        for writer in writers.values():
            writer.finish()


def read_parts(
    run: Run, tables: Collection[str], batches: Iterable[int] | None = None
) -> Iterator[Part]:
    """Those tables of all the round's parts or of some, in order, merged a few at a time."""
    numbers, at_once = iter(range(run.planned().batches) if batches is None else batches), 1
    while group := list(itertools.islice(numbers, at_once)):
        merged = Part.merge(run.store.map(lambda number: run.part(number, tables), group))
        at_once = min(2 * at_once, PARTS_AT_ONCE) if merged.size_bytes < ROW_GROUP_BYTES / 4 else 1
        yield merged


def staged_rows(
    run: Run, table: str, batches: Iterable[int] | None = None
) -> Iterator[pl.DataFrame]:
    parts = read_parts(run, [table], batches)
    return (pl.DataFrame(part.tables[table]) for part in parts if table in part.tables)


def staged_by_batch(run: Run, table: str, columns: list[str]) -> pl.DataFrame:
    """A few columns of a small staged table, with the `batch` that each row came from."""

    def read(batch: int) -> pl.DataFrame:
        rows = run.part(batch, [table]).tables.get(table)
        return pl.DataFrame(rows.select(columns)).with_columns(batch=batch) if rows else empty

    empty = pl.DataFrame(schema=[*columns, "batch"])
    return pl.concat(
        [empty, *run.store.map(read, range(run.planned().batches))], how="vertical_relaxed"
    )


def write_record(run: Run, row: dict[str, Any]) -> None:
    """Finish the run."""
    sink = pa.BufferOutputStream()
    pq.write_table(RUNS.conform(pl.DataFrame([row])), sink)
    run.store.put_new(run.record_name, sink.getvalue().to_pybytes())


class _Writer:
    def __init__(self, run: Run, table: Table, open_file: ExitStack) -> None:
        self._store, self._table, self._open_file = run.store, table, open_file
        self._folder = f"{table.name}/{run.id}"
        # An interrupted prune may have left files of an earlier run with this id.
        earlier = list_table(run.store, table.name, run.id)[0]
        self._earlier = [file.name for file in earlier if file.state == "own"]
        self._held: list[pa.Table] = []
        self._held_bytes = self._groups = 0
        self._names: list[str] = []

    def add(self, rows: pa.Table) -> None:
        self._held.append(self._table.complete(rows))
        self._held_bytes += rows.get_total_buffer_size()
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._write_group()

    def finish(self) -> None:
        if self._held or not self._names:
            self._write_group()
        self._open_file.close()
        self._store.remove([name for name in self._earlier if name not in self._names])

    def _write_group(self) -> None:
        if self._groups % ROW_GROUPS_PER_FILE == 0:
            self._open_file.close()
            self._names.append(part_name(self._folder, len(self._names)))
            file = self._open_file.enter_context(self._store.create(self._names[-1]))
            self._parquet = self._open_file.enter_context(
                pq.ParquetWriter(file, self._table.arrow_schema, compression="zstd")
            )
        if self._held:
            self._parquet.write_table(pa.concat_tables(self._held))
        self._held, self._held_bytes = [], 0
        self._groups += 1
