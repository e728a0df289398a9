"""Limits on a shared resource, such as a web host, that hold over all workers and runs."""

import itertools
import math
from dataclasses import dataclass, field

LOOK_AGAIN_S = 0.1
SWEEP_EVERY = 10_000
LONGEST_PAUSE_S = 3600  # A scheduler outlives its runs, and tomorrow's may ask again.


@dataclass
class _Resource:
    holders: dict[int, tuple[str, float]] = field(default_factory=dict)
    """For each turn in progress, its worker and the gap to leave after it."""
    free_at: float = -math.inf


@dataclass
class RateLimiter:
    """The bookkeeping. Times are in seconds, on any one clock."""

    _resources: dict[str, _Resource] = field(default_factory=dict)
    _tickets: itertools.count[int] = field(default_factory=lambda: itertools.count(1))

    def acquire(
        self, name: str, at_once: int | None, gap_s: float, worker: str, now: float
    ) -> tuple[int | None, float]:
        """A ticket, or else how long to wait before asking again."""
        resource = self._resources.setdefault(name, _Resource())
        if (wait_s := resource.free_at - now) > 0:
            return None, wait_s
        if at_once is not None and len(resource.holders) >= at_once:
            return None, LOOK_AGAIN_S
        ticket = next(self._tickets)
        resource.holders[ticket] = (worker, gap_s)
        resource.free_at = now + gap_s
        if ticket % SWEEP_EVERY == 0:
            self._resources = {
                key: held
                for key, held in self._resources.items()
                if held.holders or held.free_at > now
            }
        return ticket, 0

    def release(self, name: str, ticket: int, now: float) -> None:
        resource = self._resources.get(name)
        if resource and (held := resource.holders.pop(ticket, None)):
            # The gap counts from the end too: only then is it certain that the request was made.
            resource.free_at = max(resource.free_at, now + held[1])

    def pause(self, name: str, seconds: float, now: float) -> None:
        resource = self._resources.setdefault(name, _Resource())
        resource.free_at = max(resource.free_at, now + min(seconds, LONGEST_PAUSE_S))

    def drop_worker(self, worker: str, now: float) -> None:
        for name, resource in self._resources.items():
            for ticket in [key for key, held in resource.holders.items() if held[0] == worker]:
                self.release(name, ticket, now)
