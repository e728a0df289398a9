"""Read published tables."""

import itertools
import logging
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import polars as pl
import pyarrow as pa

from gazeline.errors import InputError
from gazeline.inputs.locations import StrPath, is_s3
from gazeline.layout import RUN_ID, STAGING
from gazeline.store.records import read_records
from gazeline.store.run import Run
from gazeline.store.run_tables import FAILURES, RUNS
from gazeline.store.store import BadFileError, MissingFileError, Store
from gazeline.store.table import Table
from gazeline.store.table_files import TableFile, inspect_file, list_table, open_parquet, part_name

logger = logging.getLogger(__name__)


def existing_store(location: StrPath) -> Store:
    store = Store.at(location)
    if not {RUNS.name, STAGING} & set(store.names("")):
        raise InputError(
            f"There is no Gazeline store at {store.url}. A run makes one: try `gazeline demo`, or "
            f"`gazeline pages https://example.com --out {shlex.quote(store.url)}`."
        )
    return store


def scan_table(store: Store, table: Table) -> pl.LazyFrame:
    return scan_runs(store, [run.id for run in finished_runs(store)], table)


def scan_runs(store: Store, run_ids: Sequence[str], table: Table) -> pl.LazyFrame:
    """A column that only some of the runs have is null in the others.

    A file that cannot be read is named in a warning, and its rows are left out.
    """

    def readable(run_id: str) -> list[TableFile]:
        try:
            if table is RUNS:
                name = Run(store, run_id).record_name
                return [inspect_file(store, name, store.entry(name), run_id)]
            return table_files(Run(store, run_id), table)
        except BadFileError as error:
            logger.warning("%s The rows of run %s are left out of `%s`.", error, run_id, table.name)
            return []

    return _scan(
        store, [file for own in store.map(readable, sorted(run_ids)) for file in own], table
    )


def scan_run(run: Run, table: Table) -> pl.LazyFrame:
    """Raises `BadFileError` if one of its files cannot be read."""
    return _scan(run.store, table_files(run, table), table)


def _scan(store: Store, files: list[TableFile], table: Table) -> pl.LazyFrame:
    if not files:
        return table.empty().lazy()
    fields = {field.name: field for field in table.arrow_schema}
    fields |= {
        field.name: field for file in files for field in file.schema if field.name not in fields
    }
    paths, schema = [store.path(file.name) for file in files], pa.schema(fields.values())
    if not is_s3(store.url):
        types = pl.Schema(schema)
        return pl.scan_parquet(
            paths, schema=types, missing_columns="insert", glob=False, hive_partitioning=False
        )
    # Through s3fs, so that credentials are found in the same way as for writing.
    import pyarrow.dataset

    keys = [path.removeprefix("s3://") for path in paths]
    return pl.scan_pyarrow_dataset(
        pyarrow.dataset.dataset(keys, schema, filesystem=store.filesystem)
    )


def recorded_ids(store: Store) -> list[str]:
    """The ids that the files in `runs/` are named after."""
    ids = []
    for name in store.names(RUNS.name):
        if re.fullmatch(rf"{RUN_ID}\.parquet", name):
            ids.append(name.removesuffix(".parquet"))
        elif name.endswith(".parquet") and not name.startswith("."):
            _name_stray(store, f"{RUNS.name}/{name}")
    return ids


def finished_runs(store: Store) -> list[Run]:
    return [
        Run(store, run_id) for run_id in sorted(record["run_id"] for record in run_records(store))
    ]


def finished_run(store: Store, run_id: str, pipeline: str) -> Run:
    """A run that the user has named."""
    run = Run(store, run_id)
    record = run.record()
    if record is None or record["pipeline"] != pipeline:
        latest = ", ".join(other.id for other in finished_runs(store)[-5:]) or "none"
        raise InputError(
            f"{store.url} has no finished {pipeline} run {run_id}. Its runs: {latest}."
        )
    return run


def run_records(store: Store, pipeline: str | None = None) -> list[dict[str, Any]]:
    """Rows of `runs`, the latest first. A file that is none is named in a warning."""
    records, problems, strays = read_records(store)
    for problem in problems:
        logger.warning("%s It is passed over.", problem)
    for name in strays:
        _name_stray(store, name)
    return [record for record in records if pipeline in (None, record["pipeline"])]


def latest_run(store: Store, pipeline: str | None = None) -> Run:
    if not (own := run_records(store, pipeline)):
        raise InputError(
            f"{store.url} has no finished {f'{pipeline} ' if pipeline else ''}run yet."
        )
    return Run(store, own[0]["run_id"])


def table_files(run: Run, table: Table) -> list[TableFile]:
    """Raises `BadFileError` if one of them cannot be read."""
    files, strays = list_table(run.store, table.name, run.id)
    for name in strays:
        _name_stray(run.store, name)
    for file in files:
        if not file.is_readable:
            raise run.store.damaged(file.name)
    return files


def _name_stray(store: Store, name: str) -> None:
    logger.warning(
        "%s is not Gazeline's. It is passed over, but your own queries may read it.",
        store.path(name),
    )


def read_chunks(
    run: Run, table: Table, columns: Sequence[str] | None = None, must_exist: bool = False
) -> Iterator[pl.DataFrame]:
    """One run's rows in the order of its plan, a little at a time."""
    files, wanted = table_files(run, table), columns or table.arrow_schema.names
    if must_exist and not files:
        raise MissingFileError(f"{run.store.path(part_name(f'{table.name}/{run.id}', 0))} is gone.")
    for file in files:
        with open_parquet(run.store, file.name, file.entry) as parquet:
            # Arrow passes over a name that the file lacks, and `run_id` keeps the rows' count.
            for rows in parquet.iter_batches(16_384, columns=list({"run_id", *wanted})):
                yield pl.DataFrame(table.complete(pa.table(rows), wanted))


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
    return pl.concat([table.empty(), *(chunk.filter(wanted) for chunk in read_chunks(run, table))])


def first_failures(run: Run, most: int) -> tuple[list[dict[str, Any]], Counter[str]]:
    """The first rows of `failures`, and the count of all by status."""
    rows: list[dict[str, Any]] = []
    counts: Counter[str] = Counter()
    for chunk in read_chunks(run, FAILURES):
        rows += chunk.head(most - len(rows)).to_dicts()
        counts.update(chunk["status"])
    return rows, counts


def failed_item(failure: dict[str, Any]) -> str:
    """The name of a row of `failures`."""
    return f"{failure['item']} ({failure['variant']})" if failure["variant"] else failure["item"]
