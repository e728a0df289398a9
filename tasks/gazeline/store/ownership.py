"""What shows that Gazeline wrote a file. Nothing else is ever deleted or overwritten.

People keep files of their own in a store, in folders with the very names that Gazeline uses.
"""

import re
from collections.abc import Iterable
from contextlib import suppress

from gazeline.errors import InputError
from gazeline.layout import (
    CONTENT_FILE,
    JUNIT_START,
    MARKDOWN_START,
    REPORT_FILE,
    SENT_MARK,
    STAGED_FILE,
    TABLE_PART,
    UNIQUE,
)
from gazeline.store.content import digest, file_key, seal
from gazeline.store.run import Run
from gazeline.store.store import DamagedFileError, Entry, MissingFileError, Store
from gazeline.store.table_files import inspect_file

_REPORT_START = re.compile(rb"<!doctype html>.{0,300}<title>Gazeline: ", re.DOTALL)
_STARTS = {"md": MARKDOWN_START, "xml": JUNIT_START, "txt": SENT_MARK}
_LONGEST_CONTENT_BYTES = 2**30


def is_report(start: bytes) -> bool:
    """Whether a file that starts with these bytes is a run's report."""
    return bool(_REPORT_START.match(start))


def is_own_content(store: Store, name: str, entry: Entry) -> bool:
    """Whether a file in `files/` shows by itself that it is ours: by its hash, or by its seal."""
    match = CONTENT_FILE.fullmatch(name)
    if not match or entry.is_link:
        return False
    if name.endswith(".sqlite"):
        with store.open(name) as file:
            return file_key(file) == match["key"]
    data = store.get(name) if entry.size <= _LONGEST_CONTENT_BYTES else b""
    return data.endswith(seal(name)) or digest(data) == match["key"]


def report_files(run: Run) -> tuple[dict[str, Entry], list[str]]:
    """The run's own files in `reports/`, and other files that have such a file's name."""
    own, foreign = {}, []
    for name, entry in run.store.entries(run.report_folder, deep=False).items():
        if REPORT_FILE.fullmatch(name.rpartition("/")[2]):
            if _is_own_report_file(run.store, name, entry):
                own[name] = entry
            else:
                foreign.append(name)
    return own, foreign


def staged_files(run: Run) -> tuple[dict[str, Entry], list[str]]:
    """The run's own files in staging, and other files that have such a file's name.

    A run is planned only where none of the second kind lies, so its manifest vouches for them all.
    """
    named = {
        name: entry
        for name, entry in run.store.entries(run.staging).items()
        if STAGED_FILE.fullmatch(name.removeprefix(f"{run.staging}/"))
    }
    with suppress(DamagedFileError):
        if named and run.in_round(0).manifest():
            return named, []
    own, foreign = {}, []
    for name, entry in named.items():
        with suppress(MissingFileError):
            if _is_own_without_manifest(run, name, entry):
                own[name] = entry
            else:
                foreign.append(name)
    return own, foreign


def clear_staging(run: Run) -> None:
    """The manifest goes last, so that whatever an interruption leaves is still known as ours."""
    names, manifest = list(staged_files(run)[0]), run.in_round(0).manifest_name
    run.store.remove([name for name in names if name != manifest])
    run.store.remove([name for name in names if name == manifest])


def refuse_foreign_files(run: Run, tables: Iterable[str]) -> None:
    """Raise `InputError` if the run would have to overwrite a file that is not its own."""

    def in_table(table: str) -> list[str]:
        return [
            name
            for name, entry in run.store.entries(f"{table}/{run.id}", deep=False).items()
            if TABLE_PART.fullmatch(name.rpartition("/")[2])
            and inspect_file(run.store, name, entry, run.id).state != "own"
        ]

    foreign = [name for names in run.store.map(in_table, tables) for name in names]
    for name in (*foreign, *report_files(run)[1], *staged_files(run)[1]):
        raise InputError(
            f"Run {run.id} needs the name {run.store.path(name)}, and Gazeline cannot tell that "
            "it wrote the file there. Move that file, or use another --run-id."
        )


def _is_own_report_file(store: Store, name: str, entry: Entry) -> bool:
    if entry.is_link or not entry.size:
        return False
    if name.endswith(".html"):
        return is_report(store.get(name, 0, 1000))
    if start := _STARTS.get(name.rpartition(".")[2]):
        return store.get(name, 0, len(start)) == start.encode()
    if name.endswith(".svg"):
        return name.endswith(f"-{digest(store.get(name))[:12]}.svg")
    return store.tail(name, len(seal(name))) == seal(name)


def _is_own_without_manifest(run: Run, name: str, entry: Entry) -> bool:
    """What a kill left before the manifest was written, or a twin after it was cleared."""
    if re.search(UNIQUE, name.removeprefix(run.staging)):
        return True
    with suppress(DamagedFileError):
        if name.endswith(("/working", "/stopped")):
            return not entry.size and run.record() is not None
        return bool(run.read_part(name))
    return False
