"""Drop old runs, with the files that only they use.

`plan_pruning` lists what would go and changes nothing. `prune` deletes that list, less whatever
has changed or come into use since.
"""

import functools
import json
import logging
import re
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq

from gazeline.errors import StoreError
from gazeline.layout import CONTENT, CONTENT_FILE, SCRATCH, STAGING, UNIQUE
from gazeline.store.inventory import Catalog, StoredRun, files_used_by, take_inventory
from gazeline.store.lease import PRUNE_LEASE, PRUNE_LEASE_S, pruning
from gazeline.store.ownership import is_own_content, report_files
from gazeline.store.store import BadFileError, Entry, Store
from gazeline.store.table_files import list_table, open_parquet

SCRAP_AFTER_S = 24 * 3600
_DRAFT = re.compile(rf"{SCRATCH}/{UNIQUE}")
_LEDGER = re.compile(rf"{STAGING}/_pruned-{UNIQUE}")
"""The shared files of dropped runs, until they are gone too. It shows that they are ours."""

logger = logging.getLogger(__name__)


@dataclass
class FileList:
    """Millions of files in little memory, a folder at a time."""

    count: int = 0
    size_bytes: int = 0
    _packed: dict[str, bytes] = field(default_factory=dict)

    def add(self, folder: str, entries: dict[str, Entry]) -> None:
        if entries:
            self.count += len(entries)
            self.size_bytes += sum(entry.size for entry in entries.values())
            rows = [(name, entry.size, entry.modified) for name, entry in entries.items()]
            self._packed[folder] = zlib.compress(json.dumps(rows).encode(), 1)

    def __iter__(self) -> Iterator[tuple[str, dict[str, Entry]]]:
        for folder, data in self._packed.items():
            yield folder, {name: Entry(*rest) for name, *rest in json.loads(zlib.decompress(data))}


@dataclass(frozen=True)
class OldRun:
    started_at: datetime
    files: dict[str, Entry]
    """Its row in `runs`, its tables, its report and its staged work."""
    with_rows: set[str]


@dataclass(frozen=True)
class Pruning:
    """What would go, or what went."""

    before: datetime
    runs: dict[str, OldRun]
    files: FileList
    """The files of `files/` that no kept run uses."""
    scraps: dict[str, Entry]
    """What interrupted commands have left in staging."""
    at_work: list[str]
    """While these runs are at work, `files` stay."""
    approved: list[str] = field(default_factory=list)
    """These are old enough, and stay."""


def plan_pruning(store: Store, catalog: Catalog, before: datetime) -> Pruning:
    """Raises `StoreError` if it cannot tell which files a kept run uses."""
    now = time.time()
    stored = take_inventory(store, catalog, now)
    old = _old_runs(stored, before)
    in_use = _used_by_all(own for own in stored if own not in old)
    scraps, vouched = _scraps(store, stored, now), _Names()
    runs = {own.run.id: _with_files(own, vouched) for own in old}
    for name in filter(_LEDGER.fullmatch, scraps):
        with suppress(BadFileError), open_parquet(store, name) as ledger:
            for chunk in ledger.iter_batches():
                vouched.add(pl.Series(chunk.column(0)))
    files, doubtful = FileList(), list[str]()
    for folder in _content_folders(store):
        entries = store.entries(folder, deep=False)
        unused = in_use.others(filter(CONTENT_FILE.fullmatch, entries))
        unknown = vouched.others(unused)
        proven = store.map(functools.partial(_is_own, store, entries), unknown)
        foreign = {name for name, is_own in zip(unknown, proven, strict=True) if not is_own}
        foreign |= {name for name in unused if entries[name].is_link}
        files.add(folder, {name: entries[name] for name in unused if name not in foreign})
        doubtful += sorted(foreign)[:3]
    _name_doubtful(store, doubtful[:3])
    at_work = [own.run.id for own in stored if own.holds_lease]
    approved = [
        own.run.id for own in stored if own.is_approved and (own.started_at or before) < before
    ]
    return Pruning(before, runs, files, scraps, at_work, approved)


def prune(store: Store, catalog: Catalog, plan: Pruning) -> Pruning:
    """Returns what went. An interrupted prune is finished by the next."""
    stored = take_inventory(store, catalog, time.time())
    # Runs go first: that frees a full disk enough for the lease.
    still_old = {own.run.id: own for own in _old_runs(stored, plan.before)}
    runs = {
        run_id: old
        for run_id, old in plan.runs.items()
        if run_id in still_old and still_old[run_id].started_at == old.started_at
    }
    # Without its row, no reader takes what is left of a run for a whole one.
    store.remove([still_old[run].run.record_name for run in runs if still_old[run].pipeline])
    ledger = _write_ledger(store, plan.files)
    for run_id, old in runs.items():
        # Files with rows, and then the manifest, are what the next prune would know the run by.
        run, left = still_old[run_id].run, _unchanged(store, old.files)
        last = {*old.with_rows, run.manifest_name}
        store.remove([name for name in left if name not in last])
        store.remove(sorted(last & left.keys(), reverse=True))
    files = FileList()
    with pruning(store) as lease:
        stored = take_inventory(store, catalog, lease.taken_at)
        at_work = plan.at_work or [own.run.id for own in stored if own.holds_lease]
        in_use = _Names() if at_work or not plan.files.count else _used_by_all(stored)
        for folder, listed in () if at_work else plan.files:
            entries = _unchanged(store, listed)
            unused = in_use.others(entries)
            if lease.longest_gap_s() > PRUNE_LEASE_S * 0.8:
                raise StoreError("The store is too slow to prune safely just now. Run it again.")
            store.remove(unused)
            files.add(folder, {name: entries[name] for name in unused})
    scraps = _unchanged(store, plan.scraps)
    if at_work and plan.files.count:
        ledger = ledger or _write_ledger(store, plan.files)
    else:
        store.remove(ledger)
    store.remove(list(scraps))
    return Pruning(plan.before, runs, files, scraps, at_work)


class _Names:
    """A set of millions of names, as hashes."""

    def __init__(self) -> None:
        self._sorted, self._added = pl.Series(dtype=pl.UInt64), list[pl.Series]()
        self._added_count = 0

    def add(self, names: pl.Series) -> None:
        self._added.append(names.hash())
        self._added_count += len(names)
        if self._added_count > max(len(self._sorted), 2**20):
            self._merge()

    def others(self, names: Iterable[str]) -> list[str]:
        """Those of the names that are not in the set."""
        self._merge()
        given, known = pl.Series(list(names), dtype=pl.String), self._sorted.to_numpy()
        hashes = given.hash().to_numpy()
        absent = known.searchsorted(hashes, "left") == known.searchsorted(hashes, "right")
        return given.filter(absent).to_list()

    def _merge(self) -> None:
        if self._added:
            self._sorted = pl.concat([self._sorted, *self._added]).unique().sort().rechunk()
            self._added, self._added_count = [], 0


def _old_runs(stored: list[StoredRun], before: datetime) -> list[StoredRun]:
    old = [
        own for own in stored if own.started_at and own.started_at < before and not own.is_running
    ]
    old = [own for own in old if not own.is_approved]
    needed = {own.reads_run for own in stored if own not in old}
    return [own for own in old if own.run.id not in needed]


def _used_by_all(kept: Iterable[StoredRun]) -> _Names:
    used = _Names()
    for stored in kept:
        try:
            for names in files_used_by(stored):
                used.add(names)
        except BadFileError as error:
            raise StoreError(
                f"{error} Run {stored.run.id} is to be kept, and there is no telling which files "
                "it uses. Mend that, or prune with a date that drops this run too."
            ) from None
    return used


def _with_files(stored: StoredRun, vouched: _Names) -> OldRun:
    """The run's own files. The shared ones that it names are added to `vouched`."""
    run, store = stored.run, stored.run.store
    assert stored.started_at
    files, doubtful = report_files(run)
    files |= stored.staged
    with_rows = set()
    if stored.pipeline:
        files[run.record_name] = store.entry(run.record_name)
    for table in stored.tables:
        for file in list_table(store, table, run.id)[0]:
            if file.state == "own" or (file.state == "damaged" and stored.pipeline):
                files[file.name] = file.entry
                with_rows |= {file.name} if file.rows else set()
            else:
                doubtful.append(file.name)
    try:
        for names in files_used_by(stored):
            vouched.add(names)
            for clip in set(doubtful) & set(names.filter(names.str.ends_with(".mp4"))):
                files[clip] = store.entries(run.report_folder, deep=False)[clip]
    except BadFileError as error:
        logger.warning("%s", error)
    _name_doubtful(store, [name for name in doubtful if name not in files])
    return OldRun(stored.started_at, files, with_rows)


def _scraps(store: Store, stored: list[StoredRun], now: float) -> dict[str, Entry]:
    loose = store.entries(STAGING, deep=False) | store.entries(SCRATCH, deep=False)
    names = (name for name in loose if _DRAFT.fullmatch(name) or PRUNE_LEASE.fullmatch(name))
    left = {name: loose[name] for name in names}
    for each in stored:
        if each.pipeline or not each.started_at:
            left |= {} if each.is_damaged else each.staged
    stale = {name: entry for name, entry in left.items() if now - entry.modified > SCRAP_AFTER_S}
    return stale | {name: entry for name, entry in loose.items() if _LEDGER.fullmatch(name)}


def _content_folders(store: Store) -> list[str]:
    return [
        f"{CONTENT}/{name}" for name in store.names(CONTENT) if re.fullmatch("[0-9a-f]{2}", name)
    ]


def _is_own(store: Store, entries: dict[str, Entry], name: str) -> bool:
    with suppress(BadFileError):
        return is_own_content(store, name, entries[name])
    return False


def _name_doubtful(store: Store, names: list[str]) -> None:
    for name in names:
        logger.warning("%s stays: Gazeline cannot tell that it wrote it.", store.path(name))


def _unchanged(store: Store, listed: dict[str, Entry]) -> dict[str, Entry]:
    """Those of the listed files that are still there as they were."""
    folders = sorted({name.rpartition("/")[0] for name in listed})
    found = store.map(lambda folder: store.entries(folder, deep=False), folders)
    entries = {name: entry for own in found for name, entry in own.items() if name in listed}
    return {name: entry for name, entry in entries.items() if listed[name] == entry}


def _write_ledger(store: Store, files: FileList) -> list[str]:
    """Its name, unless there is no need or no room for it."""
    name = f"{STAGING}/_pruned-{uuid.uuid4().hex}"
    with suppress(StoreError):
        if files.count:
            schema = pa.schema([("name", pa.string())])
            with store.create(name) as file, pq.ParquetWriter(file, schema) as ledger:
                for _, entries in files:
                    ledger.write_table(pa.table([list(entries)], schema))
            return [name]
    return []
