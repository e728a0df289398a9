"""Read published tables."""

import itertools
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow.parquet as pq

from gazeline.errors import InputError
from gazeline.inputs.files import is_s3
from gazeline.store.run import Run
from gazeline.store.store import STAGING, Store
from gazeline.store.tables import TABLES
from gazeline.store.tables.declaration import Table
from gazeline.store.tables.runs import FAILURES, RUNS


def scan(store: str | os.PathLike[str], table: str) -> pl.LazyFrame:
    """A table of a store, over its finished runs."""
    if table not in TABLES:
        raise InputError(f"There is no table {table!r}. Choose from {', '.join(TABLES)}.")
    return scan_table(existing_store(store), TABLES[table])


def existing_store(location: str | os.PathLike[str]) -> Store:
    store = Store.at(location)
    if not {RUNS.name, STAGING} & set(store.names("")):
        raise InputError(f"There is no Gazeline store at {store.url}.")
    return store


def scan_table(store: Store, table: Table) -> pl.LazyFrame:
    runs = finished_runs(store)
    for run in runs:
        run.record()  # It refuses a format that is newer than ours.
    return scan_runs(store, [run.id for run in runs], table)


def scan_runs(store: Store, run_ids: Sequence[str], table: Table) -> pl.LazyFrame:
    if table is RUNS:
        names = [Run(store, it).record_name for it in run_ids]
    else:
        folder, wanted = (
            f"{table.name}/{run_ids[0]}" if len(run_ids) == 1 else table.name,
            set(run_ids),
        )
        names = [it for it in table_files(store, folder) if it.split("/")[1] in wanted]
    paths = list(map(store.path, names))
    if not paths:
        return table.empty().lazy()
    if not is_s3(store.url):
        return pl.scan_parquet(paths, glob=False, hive_partitioning=False)
    # Through s3fs, so that credentials are found in the same way as for writing.
    import pyarrow.dataset

    keys = [path.removeprefix("s3://") for path in paths]
    dataset = pyarrow.dataset.dataset(keys, table.arrow_schema, filesystem=store.filesystem)
    return pl.scan_pyarrow_dataset(dataset)


def finished_runs(store: Store) -> list[Run]:
    names = (
        name for name in store.names(RUNS.name) if name.endswith(".parquet") and name[0] != "."
    )
    return [Run(store, name.removesuffix(".parquet")) for name in names]


def finished_run(store: Store, run_id: str, pipeline: str) -> Run:
    """A run that the user has named."""
    run = Run(store, run_id)
    record = run.record()
    if record is None or record["pipeline"] != pipeline:
        latest = ", ".join(it.id for it in finished_runs(store)[-5:]) or "none"
        raise InputError(
            f"{store.url} has no finished {pipeline} run {run_id}. Its runs: {latest}."
        )
    return run


def run_records(store: Store, pipeline: str | None = None) -> list[dict[str, Any]]:
    """Rows of `runs`, the latest first."""
    records = (record for run in finished_runs(store) if (record := run.record()))
    own = [record for record in records if pipeline in (None, record["pipeline"])]
    return sorted(own, key=lambda record: record["finished_at"], reverse=True)


def latest_run(store: Store, pipeline: str | None = None) -> Run:
    if not (own := run_records(store, pipeline)):
        raise InputError(
            f"{store.url} has no finished {f'{pipeline} ' if pipeline else ''}run yet."
        )
    return Run(store, own[0]["run_id"])


def table_files(store: Store, folder: str) -> list[str]:
    return sorted(
        name for name in store.entries(folder) if name.endswith(".parquet") and "/." not in name
    )


def read_chunks(
    run: Run, table: Table, columns: Sequence[str] | None = None
) -> Iterator[pl.DataFrame]:
    """One run's rows in the order of its plan, a little at a time."""
    for name in table_files(run.store, f"{table.name}/{run.id}"):
        with run.store.open(name) as file:
            for chunk in pq.ParquetFile(file, pre_buffer=False).iter_batches(
                16_384, columns=columns
            ):
                yield pl.DataFrame(chunk)


def read_by_page(
    run: Run, table: Table, columns: Sequence[str], wanted: pl.Expr
) -> Iterator[tuple[str, pl.DataFrame]]:
    """Each page's wanted rows, in the order of the plan. A page without any is left out."""
    names = list(dict.fromkeys(["page_id", *columns, *wanted.meta.root_names()]))
    groups = (
        (str(page_id), rows.select(columns))
        for chunk in read_chunks(run, table, names)
        for (page_id,), rows in chunk.filter(wanted).group_by("page_id", maintain_order=True)
    )
    for page_id, pieces in itertools.groupby(groups, key=lambda group: group[0]):
        yield page_id, pl.concat(rows for _, rows in pieces)


def read_rows(run: Run, table: Table, wanted: pl.Expr | bool = True) -> pl.DataFrame:
    """Those of one run's rows that are few enough to hold."""
    return pl.concat([table.empty(), *(it.filter(wanted) for it in read_chunks(run, table))])


def first_failures(run: Run, most: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    """The first rows of `failures`, and the count of all by status."""
    rows: list[dict[str, Any]] = []
    counts: Counter[str] = Counter()
    for chunk in read_chunks(run, FAILURES):
        rows += chunk.head(most - len(rows)).to_dicts()
        counts.update(chunk["status"])
    return rows, counts
