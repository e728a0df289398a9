"""The Parquet files of one run's table, told apart from whatever else lies beside them."""

import functools
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import Literal

import pyarrow as pa

from gazeline.inputs.locations import is_s3
from gazeline.inputs.parquet import ParquetReader
from gazeline.store.store import DamagedFileError, Entry, Store
from gazeline.store.table import VERSION_KEY

ROW_GROUPS_PER_FILE = 32
"""Part of the format: a table goes on in a further file only after a full one."""
FILES_HELD, HELD_BYTES = 32, 4 * 2**20


@dataclass(frozen=True)
class TableFile:
    name: str
    entry: Entry
    state: Literal["own", "damaged", "foreign"]
    """`own` if it has our mark and holds this run's rows, `damaged` if it is empty or cut off."""
    is_readable: bool = False
    rows: int = 0
    row_groups: int = 0
    schema: Iterable[pa.Field] = ()


def part_name(folder: str, number: int) -> str:
    return f"{folder}/part-{number:05}.parquet"


def list_table(store: Store, table: str, run_id: str) -> tuple[list[TableFile], list[str]]:
    """The files where the run's rows belong, in order, and the other Parquet files there."""
    folder, files = f"{table}/{run_id}", list[TableFile]()
    entries = store.entries(folder, deep=False)
    while (name := part_name(folder, len(files))) in entries:
        files.append(inspect_file(store, name, entries.pop(name), run_id))
        if files[-1].is_readable and files[-1].row_groups < ROW_GROUPS_PER_FILE:
            break
    return files, [name for name in entries if name.endswith(".parquet") and "/." not in name]


@contextmanager
def open_parquet(store: Store, name: str, entry: Entry | None = None) -> Iterator[ParquetReader]:
    """Raises `DamagedFileError` if the file turns out not to be whole Parquet."""
    is_held = entry and is_s3(store.url) and entry.size <= HELD_BYTES
    with nullcontext(_fetched(store, name, entry)) if is_held else store.open(name) as file:
        try:
            yield ParquetReader(file)
        except (pa.ArrowException, OSError) as error:
            # Arrow reports bad data as a bare OSError too. The disk's and S3's have a number.
            if isinstance(error, OSError) and (type(error) is not OSError or error.errno):
                raise
            raise store.damaged(name) from None


@functools.lru_cache(FILES_HELD)
def _fetched(store: Store, name: str, entry: Entry) -> bytes:
    """A report or a view reads the same small tables several times."""
    return store.get(name)


@functools.lru_cache(10_000)
def inspect_file(store: Store, name: str, entry: Entry, run_id: str) -> TableFile:
    try:
        with open_parquet(store, name, entry) as file:
            metadata, schema = file.metadata, file.schema_arrow
    except DamagedFileError:
        is_cut_off = not entry.size or b"PAR1".startswith(store.get(name, 0, 4))
        return TableFile(name, entry, "damaged" if is_cut_off else "foreign")
    if schema.names[:1] != ["run_id"]:
        return TableFile(name, entry, "foreign")
    ids = metadata.row_group(0).column(0).statistics if metadata.num_rows else None
    is_own = (
        VERSION_KEY in (schema.metadata or {})
        and (not metadata.num_rows or (ids and ids.min == ids.max == run_id))
        and not entry.is_link
    )
    state: Literal["own", "foreign"] = "own" if is_own else "foreign"
    return TableFile(name, entry, state, True, metadata.num_rows, metadata.num_row_groups, schema)
