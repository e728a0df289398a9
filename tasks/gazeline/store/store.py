"""A folder or an S3 prefix in which no reader ever meets half a file."""

import os
import tempfile
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from gazeline.errors import InputError, StoreError
from gazeline.inputs.files import STORAGE_ERRORS, Files, describe_error, local_files
from gazeline.inputs.locations import StrPath, absolute, is_s3
from gazeline.layout import CONTENT, SCRATCH

KEYS_PER_DELETE = 1000  # S3's limit
CONFLICT_WAITS_S = (0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 6.4)
REQUESTS_AT_ONCE = 8


class BadFileError(StoreError):
    """One file or folder cannot be used. The rest of the store may be well."""


class MissingFileError(BadFileError):
    """The store has no such file."""


class DamagedFileError(BadFileError):
    """The file does not hold what Gazeline writes under its name."""


@dataclass(frozen=True)
class Entry:
    size: int
    modified: float
    """By the store's clock, in seconds."""
    is_link: bool = False


@dataclass(frozen=True)
class Store:
    url: str
    files: Files = field(default_factory=Files, compare=False)

    @classmethod
    def at(cls, location: StrPath, files: Files | None = None) -> Store:
        text = os.fspath(location).removeprefix("file://")
        if not text or ("://" in text and not is_s3(text)):
            raise InputError(f"A store is a folder or an s3:// URL, not {text!r}.")
        return cls(absolute(text), files or Files())

    @property
    def filesystem(self) -> Any:
        return self.files.filesystem(self.url)

    def path(self, name: str) -> str:
        return f"{self.url}/{name}"

    def damaged(self, name: str) -> DamagedFileError:
        return DamagedFileError(f"{self.path(name)} is damaged, or Gazeline did not write it.")

    def map[T, R](self, request: Callable[[T], R], arguments: Iterable[T]) -> list[R]:
        """On S3, several requests wait for their answers at once."""
        if not is_s3(self.url):
            return list(map(request, arguments))
        with ThreadPoolExecutor(REQUESTS_AT_ONCE) as pool:
            return list(pool.map(request, arguments))

    def entry(self, name: str) -> Entry:
        with self._errors("read", name):
            info = self.filesystem.info(self.path(name))
            if info["type"] == "directory":
                raise FileNotFoundError("it is a folder")
            return _entry(info)

    def size(self, name: str) -> int | None:
        """None if there is no such file."""
        with suppress(MissingFileError):
            return self.entry(name).size
        return None

    def exists(self, name: str) -> bool:
        return self.size(name) is not None

    def get(self, name: str, start: int | None = None, end: int | None = None) -> bytes:
        with self._errors("read", name):
            if start is end is None and not is_s3(self.url):
                return Path(self.path(name)).read_bytes()
            # s3fs would first ask for the size, to fetch a large file in pieces.
            single = {"max_concurrency": 1} if is_s3(self.url) else {}
            return bytes(self.filesystem.cat_file(self.path(name), start=start, end=end, **single))

    def tail(self, name: str, count: int) -> bytes:
        """The last bytes of a file, or all if it has fewer, in one request."""
        try:
            return self.get(name, -count)
        except StoreError as error:
            if _s3_code(error) != "InvalidRange":  # as for an empty file
                raise
            return b""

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

    def touch(self, name: str) -> None:
        """Make an empty file, or renew its time. A full disk mostly allows that."""
        if is_s3(self.url):
            return self.put(name, b"")
        with self._errors("write", name):
            Path(self.path(name)).parent.mkdir(parents=True, exist_ok=True)
            return Path(self.path(name)).touch()

    def put_new(self, name: str, data: bytes) -> None:
        """Write a file unless it exists. Of two writers, one wins whole."""
        for wait_s in (*CONFLICT_WAITS_S, None):
            try:
                if is_s3(self.url):
                    with self._errors("write", name):
                        self.filesystem.pipe_file(self.path(name), data, mode="create")
                else:
                    with self.create(name, replace=False) as file:
                        file.write(data)
                return
            except StoreError as error:
                # S3 servers differ in how they refuse.
                if self.exists(name):
                    return
                if wait_s is None or _s3_code(error) != "ConditionalRequestConflict":
                    raise
                time.sleep(wait_s)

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
            draft.parent.mkdir(parents=True, exist_ok=True)
            try:
                with draft.open("wb") as file:
                    yield file
                    file.flush()
                    os.fsync(file)
                final.parent.mkdir(parents=True, exist_ok=True)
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

    def entries(self, folder: str, deep: bool = True) -> dict[str, Entry]:
        """The files under a folder, by their names in the store. It leaves none out in silence."""
        root, path = self.url.removeprefix("s3://") + "/", self.path(folder)
        found: dict[str, Entry] = {}
        with suppress(MissingFileError), self._errors("list", folder):
            if is_s3(self.url):
                s3 = self.filesystem
                infos = s3.find(path, detail=True).values() if deep else s3.ls(path, detail=True)
                # SeaweedFS also lists a folder that has become empty.
                found = {info["name"]: _entry(info) for info in infos if info["type"] == "file"}
            else:
                for file in local_files(path, deep):
                    with suppress(FileNotFoundError):
                        stat = file.stat()
                        found[file.path] = Entry(stat.st_size, stat.st_mtime, file.is_symlink())
        return {name.removeprefix(root): found[name] for name in sorted(found)}

    def remove(self, names: Sequence[str]) -> None:
        """Delete exactly these files, or raise."""
        if is_s3(self.url):
            for start in range(0, len(names), KEYS_PER_DELETE):
                self._remove_objects(names[start : start + KEYS_PER_DELETE])
            return
        for name in names:
            with self._errors("delete", name):
                Path(self.path(name)).unlink(missing_ok=True)
        # A run's folders go once they are empty. Others may be about to get a file.
        shared = (f"{CONTENT}/", f"{SCRATCH}/")
        own = (Path(name) for name in names if not name.startswith(shared))
        for folder in sorted(
            {parent for path in own for parent in path.parents[:-2]}, reverse=True
        ):
            with suppress(OSError):
                Path(self.url, folder).rmdir()

    def _remove_objects(self, names: Sequence[str]) -> None:
        """s3fs's own `rm` takes names for patterns, and passes over the keys that S3 refuses."""
        paths = [self.path(name).removeprefix("s3://").partition("/") for name in names]
        request = {"Objects": [{"Key": key} for _, _, key in paths], "Quiet": True}
        with self._errors("delete", names[0]):
            answer = self.filesystem.call_s3("delete_objects", Bucket=paths[0][0], Delete=request)
        if refused := answer.get("Errors"):
            first = refused[0]
            raise StoreError(
                f"Cannot delete s3://{paths[0][0]}/{first.get('Key')}: {first.get('Code')}, "
                f"{first.get('Message', '').rstrip('.')}. S3 refused {len(refused):,} in all."
            )

    @contextmanager
    def _errors(self, action: str, name: str) -> Iterator[None]:
        try:
            yield
        except STORAGE_ERRORS as error:
            kind: type[StoreError] = StoreError
            if isinstance(error, FileNotFoundError | NotADirectoryError | IsADirectoryError):
                kind = MissingFileError
            elif action in ("read", "list") and not is_s3(self.url):
                kind = BadFileError  # On S3 it is rather the server or the credentials.
            raise kind(f"Cannot {action} {self.path(name)}: {describe_error(error)}.") from error


def _entry(info: dict[str, Any]) -> Entry:
    return Entry(
        info["size"], info["mtime"] if "mtime" in info else info["LastModified"].timestamp()
    )


def _s3_code(error: BaseException | None) -> str:
    """S3's own name for the error, which s3fs wraps."""
    while error and not hasattr(error, "response"):
        error = error.__cause__
    return str(getattr(error, "response", {}).get("Error", {}).get("Code"))
