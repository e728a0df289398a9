"""Drop old runs, with the files that only they use."""

import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from gazeline.errors import StoreError
from gazeline.store import content
from gazeline.store.content import FILES, PRUNING, RUN_STALE_AFTER_S, store_time
from gazeline.store.publish import read_parts
from gazeline.store.reading import finished_runs, read_chunks
from gazeline.store.run import Manifest, Run
from gazeline.store.store import SCRATCH, STAGING, MissingFileError, Store
from gazeline.store.tables import TABLES
from gazeline.store.tables.runs import RUNS

_FILE_COLUMNS = {
    table.name: columns
    for table in TABLES.values()
    if (columns := [column.name for column in table.columns if column.is_file])
}
_RUN_FOLDERS = (*(name for name in TABLES if name != RUNS.name), "reports")
SCRATCH_STALE_AFTER_S = 24 * 3600


@dataclass(frozen=True)
class Pruning:
    runs: dict[str, datetime]
    """The runs to drop, and when each started."""
    files: int
    size_bytes: int
    at_work: list[str]
    """While these runs are at work, the files stay."""


def prune(store: Store, before: datetime, *, delete: bool) -> Pruning:
    """Without `delete`, only say what would go. An interrupted prune is finished by the next."""
    sign = f"{PRUNING}/{uuid.uuid4().hex}"
    now = store_time(store, sign) if delete else time.time()
    try:
        # In the order of a run's life, so that one which finishes meanwhile is still seen.
        with_tables = {name for folder in _RUN_FOLDERS for name in store.names(folder)}
        staged = [Run(store, name) for name in store.names(STAGING) if name[0].isalnum()]
        at_work = [run for run in staged if _is_at_work(run, now)]
        manifests = {run.id: manifest for run in staged if (manifest := run.manifest())}
        started = _start_times(store, manifests)
        spared = {run.id for run in at_work}
        spared |= {
            it.reads_run or ""
            for run, it in manifests.items()
            if run in spared or started[run] >= before
        }
        old = {run: at for run, at in started.items() if at < before and run not in spared}
        kept = [Run(store, run) for run in started if run not in old]
        if delete:
            orphans = (
                {name for name in with_tables if name[0].isalnum()}
                - started.keys()
                - {run.id for run in staged}
            )
            for run_id in (*old, *orphans):
                _drop(Run(store, run_id))
        files = size_bytes = 0
        for unused in _unused_files(store, kept, sign if delete else None):
            files, size_bytes = files + len(unused), size_bytes + sum(unused.values())
            if delete and not at_work:
                store.remove(list(unused))
        if delete:
            scraps = store.entries(SCRATCH) | store.entries(PRUNING)
            store.remove(
                [name for name, it in scraps.items() if now - it.modified > SCRATCH_STALE_AFTER_S]
            )
        return Pruning(old, files, size_bytes, [run.id for run in at_work])
    finally:
        if delete:
            store.remove([sign])


def _is_at_work(run: Run, now: float) -> bool:
    newest = max((it.modified for it in run.store.entries(run.staging).values()), default=0)
    return now - newest < RUN_STALE_AFTER_S and not run.store.exists(run.record_name)


def _start_times(store: Store, manifests: dict[str, Manifest]) -> dict[str, datetime]:
    started = {run: datetime.fromisoformat(it.started_at) for run, it in manifests.items()}
    records = (run.record() for run in finished_runs(store))
    return started | {it["run_id"]: it["started_at"] for it in records if it}


def _drop(run: Run) -> None:
    """The `runs` row goes first, so that no reader takes what is left for a whole run."""
    run.store.remove([run.record_name])
    run.clear_staging()
    for folder in _RUN_FOLDERS:
        run.store.remove_folder(f"{folder}/{run.id}")


def _unused_files(store: Store, kept: list[Run], sign: str | None) -> Iterator[dict[str, int]]:
    """The names and sizes of the files that no kept run uses, a folder at a time."""
    renewed = time.monotonic()

    def renew() -> None:
        nonlocal renewed
        if sign and time.monotonic() - renewed > content.RENEW_EVERY_S:
            if time.monotonic() - renewed > content.PRUNE_STALE_AFTER_S * 0.8:
                raise StoreError("The store is too slow to prune safely just now. Run it again.")
            store.put(sign, b"")
            renewed = time.monotonic()

    # Hashes keep this small. A collision only keeps a file that could have gone.
    used = pl.Series(dtype=pl.UInt64)
    for run in kept:
        hashes = [used]
        for rows in _rows_with_files(run):
            hashes += [column.drop_nulls().hash() for column in rows]
            renew()
        used = pl.concat(hashes).unique()
    in_use = used.sort().to_numpy()
    for folder in store.names(FILES):
        entries = store.entries(f"{FILES}/{folder}")
        names = pl.Series(list(entries), dtype=pl.String)
        wanted = names.hash().to_numpy()
        unused = names.filter(
            in_use.searchsorted(wanted, "left") == in_use.searchsorted(wanted, "right")
        )
        renew()
        yield {name: entries[name].size for name in unused}


def _rows_with_files(run: Run) -> Iterator[pl.DataFrame]:
    with suppress(MissingFileError):  # It has been published meanwhile.
        for each in run.planned_rounds():
            for part in read_parts(each, _FILE_COLUMNS, sorted(each.staged())):
                for name, rows in part.tables.items():
                    yield pl.DataFrame(rows.select(_FILE_COLUMNS[name]))
    for name, columns in _FILE_COLUMNS.items():
        yield from read_chunks(run, TABLES[name], columns)
