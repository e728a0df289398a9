"""Local paths and `s3://` URLs behind one reader."""

import errno
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import IO, Any

import fsspec
from botocore.exceptions import BotoCoreError, ClientError

from gazeline.errors import InputError, StoreError
from gazeline.inputs.locations import is_s3
from gazeline.inputs.text import SAVE_AS_UNICODE, encoding_of
from gazeline.layout import without_stores

MAX_FILE_BYTES = 512 * 2**20
# Exponential back-off over this many attempts rides out about a minute of 503s.
S3_RETRIES = {"max_attempts": 7, "mode": "legacy"}
STORAGE_ERRORS = (OSError, BotoCoreError, ClientError)


def describe_error(error: Exception) -> str:
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
        return "the disk is full"
    return str(getattr(error, "strerror", None) or error).rstrip(".")


def local_files(folder: str, deep: bool = True, hidden: bool = True) -> Iterator[os.DirEntry[str]]:
    """Unlike fsspec's `find`, it raises at a folder that it may not list."""
    with os.scandir(folder) as listing:
        found = [entry for entry in listing if hidden or not entry.name.startswith(".")]
    for entry in found:
        if entry.is_file():
            yield entry
        elif deep and entry.is_dir(follow_symlinks=False):
            with suppress(FileNotFoundError):
                yield from local_files(entry.path, deep, hidden)


@dataclass(frozen=True)
class Files:
    """Access to files. `s3_options` are s3fs arguments; without them the AWS chain applies."""

    s3_options: Mapping[str, Any] = field(default_factory=dict, repr=False)

    def filesystem(self, location: str) -> Any:
        if not is_s3(location):
            return fsspec.filesystem("file")
        # Other processes write to the same bucket, so a cached listing would go stale.
        config = {"retries": S3_RETRIES, **self.s3_options.get("config_kwargs", {})}
        options = {**self.s3_options, "config_kwargs": config}
        return fsspec.filesystem("s3", use_listings_cache=False, **options)

    def read(self, location: str) -> bytes:
        with self._reading(location) as filesystem:
            if filesystem.size(location) > MAX_FILE_BYTES:
                raise InputError(f"{location} is over the limit of {MAX_FILE_BYTES >> 20} MB.")
            return bytes(filesystem.cat_file(location))

    def read_text(self, location: str) -> str:
        data = self.read(location)
        encoding, mark = encoding_of(data)
        try:
            return data[mark:].decode(encoding)
        except UnicodeDecodeError as error:
            raise InputError(
                f"{location} is not {encoding.upper()} text (byte {error.start}). {SAVE_AS_UNICODE}"
            ) from None

    @contextmanager
    def open(self, location: str, block_bytes: int | None = None) -> Iterator[IO[bytes]]:
        """For a file of any size, to be read a piece at a time."""
        with (
            self._reading(location) as filesystem,
            filesystem.open(location, block_size=block_bytes) as file,
        ):
            yield file

    def exists(self, location: str) -> bool:
        with self._reading(location) as filesystem:
            return bool(filesystem.exists(location))

    def is_folder(self, location: str) -> bool:
        with self._reading(location) as filesystem:
            return bool(filesystem.isdir(location))

    def names_in(self, folder: str) -> list[str]:
        """Of its own files and folders."""
        with self._reading(folder) as filesystem:
            return sorted(path.rpartition("/")[2] for path in filesystem.ls(folder, detail=False))

    def below(self, folder: str) -> list[str]:
        """Every file under a folder, sorted, but for hidden ones and those of a store in it."""
        with self._reading(folder) as filesystem:
            if is_s3(folder):
                found = [f"s3://{path}" for path in filesystem.find(folder)]
            elif filesystem.isdir(folder):
                found = [entry.path for entry in local_files(folder, hidden=False)]
            else:
                found = filesystem.find(folder)
        return without_stores(
            sorted(path for path in found if "/." not in path.removeprefix(folder))
        )

    @contextmanager
    def _reading(self, location: str) -> Iterator[Any]:
        try:
            yield self.filesystem(location)
        except FileNotFoundError:
            raise InputError(f"{location} does not exist.") from None
        except STORAGE_ERRORS as error:
            # An outage of S3 is no fault of the input: it ends the run, which can be resumed.
            outage = is_s3(location) and not isinstance(error, PermissionError)
            kind = StoreError if outage else InputError
            where = getattr(error, "filename", None) or location
            raise kind(f"Cannot read {where}: {describe_error(error)}.") from error
