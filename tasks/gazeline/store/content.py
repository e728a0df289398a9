"""Files named by their content, shared between runs.

A worker skips a file that is already there, so `prune` must not delete one at that moment. Each
side first says that it is at work and then looks for the other: `prune` leaves all files alone
while a run is at work, and a worker waits while `prune` is.
"""

import hashlib
import threading
import time
from collections.abc import Callable

from gazeline.store.run import Run
from gazeline.store.store import STAGING, Store

FILES = "files"
PRUNING = f"{STAGING}/_pruning"
SIGN_OF_LIFE = "working"
RENEW_EVERY_S = 10
PRUNE_STALE_AFTER_S = 60
# Longer than any page can take, so that a batch's files are safe until it is staged.
RUN_STALE_AFTER_S = 1800


def digest(*pieces: bytes | str) -> str:
    hasher = hashlib.sha256()
    for piece in pieces:
        data = piece.encode() if isinstance(piece, str) else piece
        hasher.update(len(data).to_bytes(8))
        hasher.update(data)
    return hasher.hexdigest()[:32]


def content_name(key: str, ending: str) -> str:
    return f"{FILES}/{key[:2]}/{key}{ending}"


def store_time(store: Store, name: str) -> float:
    """Write a sign of life, and return the store's clock, which may differ from ours."""
    store.put(name, b"")
    return store.entry(name).modified


class ContentFiles:
    def __init__(self, run: Run) -> None:
        self._run, self._store = run, run.store
        self._renewing = threading.Lock()
        self._renewed = -float("inf")

    def has(self, name: str) -> bool:
        self.announce()
        return self._store.exists(name)

    def keep(self, name: str, make: Callable[[], bytes]) -> str:
        """Make and write the file only if the store lacks it."""
        if not self.has(name):
            self._store.put(name, make())
        return name

    def add(self, data: bytes, ending: str) -> str:
        return self.keep(content_name(digest(data), ending), lambda: data)

    def announce(self) -> None:
        with self._renewing:
            while time.monotonic() - self._renewed > RENEW_EVERY_S:
                now = store_time(self._store, f"{self._run.staging}/{SIGN_OF_LIFE}")
                if any(
                    now - it.modified < PRUNE_STALE_AFTER_S
                    for it in self._store.entries(PRUNING).values()
                ):
                    time.sleep(1)
                else:
                    self._renewed = time.monotonic()
