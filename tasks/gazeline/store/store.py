"""A folder or an S3 prefix in which no reader ever meets half a file."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from gazeline.errors import InputError, StoreError
from gazeline.inputs.files import STORAGE_ERRORS, Files, absolute, in_words, is_s3

STAGING = "_staging"
SCRATCH = f"{STAGING}/_scratch"


class MissingFileError(StoreError):
    """The store has no such file."""


@dataclass(frozen=True)
class Entry:
    size: int
    modified: float
    """By the store's clock, in seconds."""


@dataclass(frozen=True)
class Store:
    url: str
    files: Files = field(default_factory=Files)

    @classmethod
    def at(cls, location: str | os.PathLike[str], files: Files | None = None) -> "Store":
        text = os.fspath(location).removeprefix("file://")
        if not text or ("://" in text and not is_s3(text)):
            raise InputError(f"A store is a folder or an s3:// URL, not {text!r}.")
        return cls(absolute(text), files or Files())

    @property
    def filesystem(self) -> Any:
        return self.files.filesystem(self.url)

    def path(self, name: str) -> str:
        return f"{self.url}/{name}"

    def entry(self, name: str) -> Entry:
        with self._errors("read", name):
            return _entry(self.filesystem.info(self.path(name)))

    def exists(self, name: str) -> bool:
        with suppress(MissingFileError):
            return bool(self.entry(name))
        return False

    def get(self, name: str) -> bytes:
        with self._errors("read", name):
            return bytes(self.filesystem.cat_file(self.path(name)))

    @contextmanager
    def open(self, name: str) -> Iterator[IO[bytes]]:
        with self._errors("read", name), self.filesystem.open(self.path(name)) as file:
            yield file

    def put(self, name: str, data: bytes) -> None:
        if is_s3(self.url):
            with self._errors("write", name):
                self.filesystem.pipe_file(self.path(name), data)
        else:
            with self.create(name) as file:
                file.write(data)

    def put_new(self, name: str, data: bytes) -> None:
        """Write a file unless it exists. Of two writers, one wins whole."""
        try:
            if is_s3(self.url):
                with self._errors("write", name):
                    self.filesystem.pipe_file(self.path(name), data, mode="create")
            else:
                with self.create(name, replace=False) as file:
                    file.write(data)
        except StoreError:
            # S3 servers differ in how they refuse.
            if not self.exists(name):
                raise

    @contextmanager
    def create(self, name: str, replace: bool = True) -> Iterator[IO[bytes]]:
        """A file that appears under its name only once the block has ended well."""
        with self._errors("write", name):
            if is_s3(self.url):
                with tempfile.NamedTemporaryFile(prefix="gazeline-") as file:
                    yield file
                    file.flush()
                    self.filesystem.put_file(file.name, self.path(name))
                return
            draft, final = Path(self.path(SCRATCH), uuid.uuid4().hex), Path(self.path(name))
            for folder in (draft.parent, final.parent):
                folder.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file)
                (os.replace if replace else os.link)(draft, final)
            finally:
                draft.unlink(missing_ok=True)

    def names(self, folder: str) -> list[str]:
        """The files and folders directly in a folder, sorted."""
        with suppress(MissingFileError), self._errors("list", folder):
            if not is_s3(self.url):
                return sorted(path.name for path in Path(self.path(folder)).iterdir())
            paths = self.filesystem.ls(self.path(folder), detail=False)
            return sorted(filter(None, (path.rpartition("/")[2] for path in paths)))
        return []

    def entries(self, folder: str) -> dict[str, Entry]:
        """Every file under a folder, by its name in the store."""
        root = self.url.removeprefix("s3://") + "/"
        with self._errors("list", folder):
            found = self.filesystem.find(self.path(folder), detail=True)
        # SeaweedFS also lists a folder that has become empty.
        files = {path: info for path, info in found.items() if info["type"] != "directory"}
        return {path.removeprefix(root): _entry(info) for path, info in files.items()}

    def remove(self, names: Sequence[str]) -> None:
        with self._errors("delete from", ""):
            if not is_s3(self.url):
                for name in names:
                    Path(self.path(name)).unlink(missing_ok=True)
            elif names:
                self.filesystem.rm([self.path(name) for name in names])

    def remove_folder(self, folder: str) -> None:
        if is_s3(self.url):
            self.remove(list(self.entries(folder)))
        else:
            shutil.rmtree(self.path(folder), ignore_errors=True)

    @contextmanager
    def _errors(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except STORAGE_ERRORS as error:
            kind = MissingFileError if isinstance(error, FileNotFoundError) else StoreError
            raise kind(f"Cannot {action} {self.path(name)}: {in_words(error)}.") from error


def _entry(info: dict[str, Any]) -> Entry:
    return Entry(
        info["size"], info["mtime"] if "mtime" in info else info["LastModified"].timestamp()
    )
