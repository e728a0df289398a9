"""Every run of a store, finished or not, and the shared files that each one uses."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime

import polars as pl

from gazeline.layout import RUN_ID, STAGING
from gazeline.store.approvals import claimed_ids
from gazeline.store.lease import holds_lease, is_between_steps
from gazeline.store.ownership import staged_files
from gazeline.store.reading import read_chunks, recorded_ids
from gazeline.store.run import Run
from gazeline.store.store import BadFileError, DamagedFileError, Entry, MissingFileError, Store
from gazeline.store.table import Table, Tables
from gazeline.store.table_files import list_table

Catalog = Mapping[str, Tables]
"""The tables that each pipeline writes, by its name."""

logger = logging.getLogger(__name__)


@dataclass(eq=False)
class StoredRun:
    run: Run
    catalog: Catalog
    tables: set[str] = field(default_factory=set)
    """Those that have a folder of its name."""
    staged: dict[str, Entry] = field(default_factory=dict)
    pipeline: str | None = None
    """Known once it has finished."""
    started_at: datetime | None = None
    """None if that cannot be told. Such a run is never dropped."""
    reads_run: str | None = None
    is_damaged: bool = False
    holds_lease: bool = False
    is_running: bool = False
    is_approved: bool = False


def take_inventory(store: Store, catalog: Catalog, now: float) -> list[StoredRun]:
    """`now` is by the store's clock. Raises `StoreError` if a run's state cannot be read."""
    # Staging comes before `runs`, so that a run which finishes meanwhile is still seen.
    in_staging = {name for name in store.names(STAGING) if re.fullmatch(RUN_ID, name)}
    tables, names = defaultdict(set), list(merged(catalog))
    for table, folders in zip(
        names, store.map(lambda name: _folders(store, name), names), strict=True
    ):
        for run_id in folders:
            tables[run_id].add(table)
    recorded, approved = set(recorded_ids(store)), claimed_ids(store)

    def look_at(run_id: str) -> StoredRun | None:
        stored = StoredRun(
            Run(store, run_id), catalog, tables[run_id], is_approved=run_id in approved
        )
        if run_id in in_staging:
            _read_staging(stored, now)
        if run_id in in_staging or run_id in recorded:
            _read_record(stored)
        if not (stored.started_at or stored.is_damaged):
            _date_by_tables(stored)
        return stored if stored.started_at or stored.is_damaged or stored.staged else None

    return list(filter(None, store.map(look_at, sorted({*in_staging, *recorded, *tables}))))


def files_used_by(stored: StoredRun) -> Iterator[pl.Series]:
    """The names in the run's rows. Raises `BadFileError` if some of its rows cannot be read."""
    run, pipeline, tables = stored.run, stored.pipeline, merged(stored.catalog)
    file_columns = {
        name: table.file_columns for name, table in tables.items() if table.file_columns
    }
    if stored.staged and not pipeline:
        with suppress(MissingFileError):  # It has been published meanwhile.
            yield from _used_in_staging(run, file_columns)
        with suppress(DamagedFileError):
            pipeline = (run.record() or {}).get("pipeline")
    written = stored.catalog.get(pipeline or "", ())
    for table, columns in file_columns.items():
        if table in written or (table in stored.tables and _has_rows(run, table)):
            for rows in read_chunks(run, tables[table], columns, must_exist=True):
                yield from (column.drop_nulls() for column in rows)


def merged(catalog: Catalog) -> dict[str, Table]:
    return {name: table for tables in catalog.values() for name, table in tables.items()}


def _used_in_staging(run: Run, file_columns: dict[str, list[str]]) -> Iterator[pl.Series]:
    for name in run.store.entries(run.staging):
        if re.search(r"/parts/\d{8}(-\d+)?$", name):
            try:
                part = run.read_part(name, file_columns)
            except DamagedFileError as error:
                logger.warning("%s", error)  # Its items will be done again.
                continue
            for table, rows in part.tables.items():
                frame = pl.DataFrame(rows)
                yield from (own.drop_nulls() for own in frame if own.name in file_columns[table])


def _has_rows(run: Run, table: str) -> bool:
    return any(file.is_readable for file in list_table(run.store, table, run.id)[0])


def _folders(store: Store, table: str) -> list[str]:
    # Someone else's folder may have a table's name. A run that needs the table names it itself.
    with suppress(BadFileError):
        return [name for name in store.names(table) if re.fullmatch(RUN_ID, name)]
    return []


def _read_staging(stored: StoredRun, now: float) -> None:
    run = stored.run
    stored.staged = staged_files(run)[0]
    stored.holds_lease = holds_lease(run, stored.staged, now)
    stored.is_running = stored.holds_lease or is_between_steps(run, stored.staged, now)
    try:
        if manifest := run.manifest():
            stored.started_at = datetime.fromisoformat(manifest.started_at)
            stored.reads_run = manifest.reads_run
    except DamagedFileError as error:
        logger.warning("%s", error)
        stored.is_damaged = True


def _read_record(stored: StoredRun) -> None:
    try:
        if record := stored.run.record():
            stored.pipeline, stored.started_at = record["pipeline"], record["started_at"]
            stored.reads_run, stored.is_running = None, stored.holds_lease
            stored.tables |= set(stored.catalog.get(record["pipeline"], ()))
    except DamagedFileError as error:
        logger.warning("%s Until it is removed, the files of a run of that name stay.", error)
        stored.started_at, stored.is_damaged = None, True


def _date_by_tables(stored: StoredRun) -> None:
    """A run that has lost its row, as by an interrupted prune, is as old as its tables."""
    times = []
    for table in sorted(stored.tables):
        try:
            files = list_table(stored.run.store, table, stored.run.id)[0]
        except BadFileError:
            stored.tables.remove(table)
        else:
            times += [file.entry.modified for file in files if file.state == "own" and file.rows]
    if times:
        stored.started_at = datetime.fromtimestamp(min(times), UTC)
