"""Files named by their content, or by what they are made from, and shared between runs."""

import hashlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

from gazeline.inputs.locations import is_s3
from gazeline.layout import CONTENT
from gazeline.store.store import BadFileError, Store

_END_OF_JPEG = b"\xff\xd9"


def digest(*pieces: bytes | str) -> str:
    hasher = hashlib.sha256()
    for piece in pieces:
        data = piece.encode() if isinstance(piece, str) else piece
        hasher.update(len(data).to_bytes(8))
        hasher.update(data)
    return hasher.hexdigest()[:32]


def file_key(file: Any) -> str:
    """The key of an open file that is too large to hold."""
    return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def content_name(key: str, ending: str) -> str:
    return f"{CONTENT}/{key[:2]}/{key}{ending}"


def seal(name: str) -> bytes:
    """The last bytes of a file whose name does not follow from its content. They show it is ours.

    To MP4 they are a box to skip, and readers of JPEG and `.npy` stop before them.
    """
    box = b"free" + f"gazeline:{digest(name)}".encode()
    return (4 + len(box)).to_bytes(4) + box


class ContentFiles:
    """Write only while the run holds its lease: `prune` must not delete what is found here."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, data: bytes, ending: str) -> str:
        """Write the file unless the store has it whole, and return its name."""
        name = content_name(digest(data), ending)
        if self._store.size(name) != len(data):
            self._store.put(name, data)
        return name

    def read(self, name: str) -> bytes:
        """What `add` wrote. Raises `BadFileError` if it is missing or has changed."""
        data = self._store.get(name)
        if digest(data) not in name:
            raise self._store.damaged(name)
        return data

    def keep_all(self, makers: Mapping[str, Callable[[], bytes]]) -> None:
        """Make and write files, named by their inputs, unless the store has them whole.

        The last one's name must follow from all their inputs. On S3, it stands for them all.
        """
        is_remote = is_s3(self._store.url)
        if not (is_remote and self._is_whole(list(makers)[-1])):
            for name, make in makers.items():
                if is_remote or not self._is_whole(name):
                    self.put(name, make())

    def put(self, name: str, data: bytes) -> None:
        self._store.put(name, data + seal(name))

    def _is_whole(self, name: str) -> bool:
        """A store may also hold pictures from before files were sealed."""
        with suppress(BadFileError):
            return self._store.tail(name, len(seal(name))).endswith((seal(name), _END_OF_JPEG))
        return False
