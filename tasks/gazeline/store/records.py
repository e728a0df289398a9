"""The rows of `runs`. Each is fetched once, so that a store's age adds no requests."""

import functools
import re
import uuid
from contextlib import suppress
from typing import Any

from gazeline.inputs.cache import cache_folder
from gazeline.inputs.locations import is_s3
from gazeline.layout import RUN_ID
from gazeline.store.content import digest
from gazeline.store.run import Run
from gazeline.store.run_tables import RUNS
from gazeline.store.store import BadFileError, Entry, MissingFileError, Store

Record = dict[str, Any]

_NAME = re.compile(rf"{RUNS.name}/({RUN_ID})\.parquet")


def read_records(store: Store) -> tuple[list[Record], list[str], list[str]]:
    """The latest first; what is wrong with any that cannot be read; and others' Parquet files."""
    entries = store.entries(RUNS.name, deep=False)

    def read(name: re.Match[str]) -> Record | BadFileError:
        try:
            return dict(_record(Run(store, name[1]), entries[name[0]]))
        except BadFileError as error:
            return error

    found = store.map(read, filter(None, map(_NAME.fullmatch, entries)))
    records = [own for own in found if isinstance(own, dict)]
    records.sort(key=lambda record: record["finished_at"], reverse=True)
    problems = [str(own) for own in found if not isinstance(own, dict | MissingFileError)]
    others = (name for name in entries if not _NAME.fullmatch(name) and "/." not in name)
    return records, problems, [name for name in others if name.endswith(".parquet")]


@functools.lru_cache(10_000)
def _record(run: Run, entry: Entry) -> Record:
    """From S3, it is kept on this machine too. A cache that cannot be used costs time only."""
    if not is_s3(run.store.url):
        return run.record_in(run.store.get(run.record_name))
    copy = cache_folder() / "runs" / digest(run.store.path(run.record_name), repr(entry))
    with suppress(OSError, BadFileError):
        return run.record_in(copy.read_bytes())
    record = run.record_in(data := run.store.get(run.record_name))
    with suppress(OSError):
        cache_folder().mkdir(0o700, parents=True, exist_ok=True)
        copy.parent.mkdir(exist_ok=True)
        (draft := copy.with_name(uuid.uuid4().hex)).write_bytes(data)
        draft.replace(copy)
    return record
