"""The bytes of an export, a block at a time, whether or not it is gzipped."""

import io
import re
from collections.abc import Generator, Iterator
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePosixPath
from typing import IO

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.packed import open_unpacked
from gazeline.inputs.text import encoding_of

HEAD_BYTES = 2**18
BLOCK_BYTES = 2**24


@dataclass(frozen=True)
class Source:
    files: Files
    location: str

    @property
    def name(self) -> str:
        return PurePosixPath(self.location).name

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name.removesuffix(".gz")).stem

    def beside(self, name: str) -> Source | None:
        """A sidecar in the same folder, gzipped or not."""
        plain = self.location.removesuffix(self.name) + name.removesuffix(".gz")
        found = filter(self.files.exists, (plain, f"{plain}.gz"))
        return next((Source(self.files, location) for location in found), None)

    @cached_property
    def head(self) -> bytes:
        with closing(self._pieces(HEAD_BYTES)) as pieces:
            return next(pieces, b"")

    @cached_property
    def head_lines(self) -> list[str]:
        lines = re.split(r"\r\n?|\n", self.head.decode(errors="replace"))
        return lines if len(self.head) < HEAD_BYTES else lines[:-1]

    def open(self) -> AbstractContextManager[IO[bytes]]:
        return open_unpacked(self.files, self.location)

    def blocks(self, quoted: bool = False) -> Iterator[bytes]:
        """Whole lines that end in a line feed. With `quoted`, no cut falls within quotes."""
        has_bare_returns, rest = re.search(rb"\r[^\n]", self.head), b""
        for data in self._pieces(BLOCK_BYTES):
            block = rest + (re.sub(rb"\r\n?", b"\n", data) if has_bare_returns else data)
            cut = block.rfind(b"\n") + 1 if len(data) >= BLOCK_BYTES else 0
            if quoted and cut and b'"' in block and block.count(b'"', 0, cut) % 2:
                cut = 0 if len(block) < 2 * BLOCK_BYTES else cut
            if cut:
                yield block[:cut]
            rest = block[cut:]
            if len(rest) > 2 * BLOCK_BYTES:
                raise InputError(f"{self.location} has a line of over {BLOCK_BYTES >> 20} MB.")
        if rest.strip():
            yield rest if rest.endswith(b"\n") else rest + b"\n"

    def _pieces(self, size: int) -> Generator[bytes]:
        """Without a byte order mark, and with UTF-16 turned into UTF-8."""
        with self.open() as file:
            encoding, mark = encoding_of(file.read(4))
            file.seek(mark)
            if encoding == "utf-8":
                yield from iter(lambda: file.read(size), b"")
                return
            text = io.TextIOWrapper(file, encoding, newline="")
            try:
                yield from iter(lambda: text.read(size).encode(), b"")
            except UnicodeError as error:
                raise InputError(f"{self.location} is damaged: {error}.") from None
