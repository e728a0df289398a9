"""Empty files by which runs and `prune` tell each other that they are at work.

A worker reuses a file that it finds in the store, so `prune` must not delete one at that moment.
Each side first takes its lease and then looks for the other's: `prune` leaves all shared files
alone while a run holds one, and a run waits while `prune` does.
"""

import re
import threading
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Self

from gazeline.errors import StoreError
from gazeline.layout import STAGING, UNIQUE
from gazeline.store.run import Run
from gazeline.store.store import Entry, Store

RENEW_EVERY_S = 10
PRUNE_LEASE = re.compile(rf"{STAGING}/_pruning-{UNIQUE}")
PRUNE_LEASE_S = 60
# It outlasts the batches that workers may still finish after their driver has frozen.
RUN_LEASE_S = 600
BETWEEN_STEPS_S = 1800
"""How long a run may wait for its next step, as in Airflow's queue, and still count as running."""


class Lease:
    """It is renewed in the background until the block ends."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._name = store, f"{prefix}-{uuid.uuid4().hex}"
        self._ended = threading.Event()
        self._renewing = threading.Thread(target=self._keep_renewing, daemon=True)

    def __enter__(self) -> Self:
        self._store.touch(self._name)
        self._renewed, self._longest_gap_s = time.time(), 0.0
        self.taken_at = self._store.entry(self._name).modified
        """By the store's clock, which may differ from ours."""
        self._renewing.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        self._renewing.join()
        with suppress(StoreError):  # Then it runs out by itself.
            self._store.remove([self._name])

    def longest_gap_s(self) -> float:
        """The longest time for which it has gone without being renewed."""
        return max(self._longest_gap_s, time.time() - self._renewed)

    def _keep_renewing(self) -> None:
        while not self._ended.wait(RENEW_EVERY_S):
            with suppress(StoreError):
                self._store.touch(self._name)
                self._longest_gap_s, self._renewed = self.longest_gap_s(), time.time()


def pruning(store: Store) -> Lease:
    return Lease(store, f"{STAGING}/_pruning")


@contextmanager
def working(run: Run) -> Iterator[None]:
    """Hold the run's lease. If the block fails, say that the run has stopped."""
    try:
        with Lease(run.store, f"{run.staging}/working") as lease:
            started = time.monotonic()
            while _is_being_pruned(run.store, lease.taken_at + time.monotonic() - started):
                time.sleep(1)
            yield
    except BaseException:
        with suppress(StoreError):
            if run.manifest():
                run.store.touch(f"{run.staging}/stopped")
        raise


def holds_lease(run: Run, staged: Mapping[str, Entry], now: float) -> bool:
    """`staged` are the run's own files in staging."""
    leases = (entry for name, entry in staged.items() if name.startswith(f"{run.staging}/working"))
    return any(now - lease.modified < RUN_LEASE_S for lease in leases)


def is_between_steps(run: Run, staged: Mapping[str, Entry], now: float) -> bool:
    newest = max((entry.modified for entry in staged.values()), default=0)
    stopped = staged.get(f"{run.staging}/stopped")
    return now - newest < BETWEEN_STEPS_S and not (stopped and stopped.modified == newest)


def _is_being_pruned(store: Store, now: float) -> bool:
    return any(
        PRUNE_LEASE.fullmatch(name) and now - entry.modified < PRUNE_LEASE_S
        for name, entry in store.entries(STAGING, deep=False).items()
    )
