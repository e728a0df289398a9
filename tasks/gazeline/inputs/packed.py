"""A file that may be gzipped, and that is refused if it unpacks to far more than any real one."""

import gzip
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from io import BufferedReader, RawIOBase
from typing import IO, Any

from gazeline.errors import InputError
from gazeline.inputs.files import Files

# Real exports and texts pack 5 to 50 times, and gzip can reach 1,000.
MAX_RATIO, RATIO_FROM_BYTES = 300, 2**23
GZIP_MAGIC = b"\x1f\x8b"


@contextmanager
def open_unpacked(files: Files, location: str) -> Iterator[IO[bytes]]:
    with files.open(location) as file:
        packed = file.read(len(GZIP_MAGIC)) == GZIP_MAGIC
        file.seek(0)
        yield BufferedReader(_Unpacking(file, location), 2**16) if packed else file


class _SmallReads:
    """How far gzip has read must tell how much it has unpacked, so it may not read far ahead."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file = file

    def read(self, size: int, /) -> bytes:
        return self._file.read(min(size, 2**13))

    def seek(self, offset: int, /) -> int:
        return self._file.seek(offset)


class _Unpacking(RawIOBase):
    def __init__(self, file: IO[bytes], location: str) -> None:
        self._file, self._gzip, self._location = (
            file,
            gzip.GzipFile(fileobj=_SmallReads(file)),
            location,
        )

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._gzip.seek(offset, whence)

    def tell(self) -> int:
        return self._gzip.tell()

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._gzip.readinto1(buffer)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self._location} is a damaged gzip file: {error}.") from None
        if self.tell() > max(RATIO_FROM_BYTES, MAX_RATIO * self._file.tell()):
            raise InputError(f"{self._location} unpacks to over {MAX_RATIO} times its size.")
        return count
