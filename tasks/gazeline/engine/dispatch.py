"""Which batch goes to a worker next. Nothing here touches Dask, and times are on any one clock.

An item may need a host. While its host is busy, slow or down, it waits here and holds no thread.
A run has two passes. The final pass is for each item's last try, and for hosts that were down.
"""

import heapq
import logging
import math
import pickle
import random
import sys
import zlib
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

from gazeline.engine.tasks import NO_HOST, Task, TaskResult
from gazeline.errors import ItemError

Batch = tuple[int, list[Any]]

READ_AHEAD_BATCHES, READ_AT_ONCE = 2000, 200
RETRY_AFTER_S, LAST_TRY_AFTER_S = 2.0, 10.0
FIRST_PAUSE_S, LONGEST_PAUSE_S = 1.0, 30.0
LONGEST_RETRY_AFTER_S = 120.0
"""A run cannot wait out a longer Retry-After. Other pages show whether it was for the host."""
DOWN_AFTER_S, DOWN_AFTER_REFUSALS = 30.0, 3

logger = logging.getLogger(__name__)


@dataclass(eq=False, slots=True)
class PendingBatch:
    """A batch that is not staged yet. Its items are known by their places in it."""

    batch: int
    packed_items: bytes
    hosts: dict[int, str]
    """Those of the items that are still to do."""
    done: dict[int, bytes | None]
    tries: Counter[int] = field(default_factory=Counter)
    not_before: dict[int, float] = field(default_factory=dict)
    for_final_pass: set[int] = field(default_factory=set)
    verdicts: dict[int, ItemError] = field(default_factory=dict)
    worker: str | None = None
    """The last one, which has the host's robots.txt and an open tab."""


@dataclass(eq=False)
class Host:
    name: str
    waiting: deque[PendingBatch] = field(default_factory=deque)
    running: int = 0
    free_at: float = -math.inf
    """When its next turn is expected."""
    paused_until: float = -math.inf
    at_once: float = math.inf
    gap_s: float = 0
    item_s: float | None = None
    """How long its items have taken of late."""
    refusals: int = 0
    """In a row, counting those of one moment as one."""
    refused_at: float = -math.inf
    down_since: float = math.inf
    verdict: ItemError | None = None
    """Why it has been given up on, for this pass."""


@dataclass(frozen=True)
class Assignment:
    """A task that is on its way."""

    task: Task
    pending: PendingBatch
    host: Host
    sent_at: float
    alone: bool


class Dispatcher:
    def __init__(
        self,
        batches: Iterable[Batch],
        host_of: Callable[[Any], str],
        retries: int,
        staged_items: Iterable[tuple[int, int]] = (),
    ) -> None:
        self._unread: Iterator[PendingBatch] = map(self._as_pending, batches)
        self._all_read = False
        self._host_of, self._retries = host_of, retries
        self._staged: dict[int, list[int]] = {}
        for batch, place in staged_items:
            self._staged.setdefault(batch, []).append(place)
        self._hosts: dict[str, Host] = {}
        self._queued: dict[str, Host] = {}
        self._waiting = self._running = 0
        self._sleeping: list[tuple[float, int, PendingBatch]] = []
        self._for_final_pass: list[PendingBatch] = []
        self._fatal: list[PendingBatch] = []
        self._is_final_pass = self._alone = False
        self._random = random.Random(0)

    def take(self, room: int, now: float) -> list[Assignment]:
        """The next tasks, so that up to `room` are on their way."""
        while self._sleeping and self._sleeping[0][0] <= now:
            self._route(heapq.heappop(self._sleeping)[-1], now)
        room, assignments = 1 if self._alone else room, list[Assignment]()
        if self._running < room:
            self._read_ahead(room, now)
            if self._all_read and not (self._running or self._waiting or self._sleeping):
                self._next_pass()
        while self._running < room and (host := self._next_host(now)):
            if assignment := self._send(host, room, now):
                assignments.append(assignment)
        return assignments

    def next_look(self, room: int, now: float) -> float | None:
        """When `take` may have more, short of a result. None once all is done."""
        left = self._running, self._waiting, self._sleeping, self._for_final_pass, self._fatal
        if self._all_read and not any(left):
            return None
        if self._running >= (1 if self._alone else room):
            return math.inf
        if not (self._all_read and any(left[:3])):
            return now
        times = [host.free_at for host in self._queued.values() if host.free_at > now]
        return min([*times, *(first[0] for first in self._sleeping[:1])], default=math.inf)

    def report(self, assignment: Assignment, result: TaskResult, now: float) -> None:
        pending = assignment.pending
        self._running, assignment.host.running = self._running - 1, assignment.host.running - 1
        for name, wait in result.waits.items():
            host = self._host(name)
            host.free_at = max(host.paused_until, now + wait.seconds)
            host.at_once, host.gap_s = wait.at_once or math.inf, wait.gap_s
        for place, attempt in result.attempts.items():
            if pending.hosts[place] != NO_HOST:
                host = self._host(pending.hosts[place])
                host.item_s = (attempt.seconds + (host.item_s or attempt.seconds)) / 2
                self._judge(host, attempt.failure, assignment.sent_at, now)
            if attempt.failure and place not in result.done:
                self._put_off(pending, place, attempt.failure, now)
        names = set(pending.hosts.values())
        pending.worker, pending.done = result.worker, pending.done | result.done
        pending.hosts = {
            place: name for place, name in pending.hosts.items() if place not in pending.done
        }
        if not result.is_staged:
            self._route(pending, now)
        for name in names | {assignment.host.name}:
            self._forget_if_idle(name)

    def report_death(self, assignment: Assignment, now: float) -> None:
        """Its workers kept dying. With nothing else running, only the guilty item is blamed."""
        self._running, assignment.host.running = self._running - 1, assignment.host.running - 1
        if not self._alone:
            self._fatal.append(assignment.pending)
            return
        failure = ItemError("worker_killed", "Every worker that took this item died.")
        assignment.pending.verdicts |= dict.fromkeys(assignment.task.places, failure)
        self._route(assignment.pending, now)

    def _as_pending(self, batch: Batch) -> PendingBatch:
        number, items = batch
        done: dict[int, bytes | None] = dict.fromkeys(self._staged.pop(number, ()))
        hosts = {
            at: sys.intern(self._host_of(item)) for at, item in enumerate(items) if at not in done
        }
        return PendingBatch(number, zlib.compress(pickle.dumps(items), 1), hosts, done)

    def _read_ahead(self, room: int, now: float) -> None:
        """Far enough to see past the hosts that are slow or waiting."""
        window = READ_AHEAD_BATCHES if self._next_host(now) else math.inf
        for _ in range(0 if self._all_read else READ_AT_ONCE):
            hostless = self._queued.get(NO_HOST)
            if self._waiting >= window or (hostless and len(hostless.waiting) >= room):
                return
            if (pending := next(self._unread, None)) is None:
                self._all_read = True
                return
            self._route(pending, now, first=False)

    def _next_pass(self) -> None:
        if not self._is_final_pass:
            self._is_final_pass, batches, self._for_final_pass = True, self._for_final_pass, []
            for host in self._hosts.values():
                host.verdict = None
        else:
            self._alone, batches, self._fatal = True, self._fatal, []
        self._unread, self._all_read = iter(batches), not batches

    def _route(self, pending: PendingBatch, now: float, first: bool = True) -> None:
        """Put it with the host that can go on the soonest, or aside."""
        due = self._due(pending, now)
        if due or not pending.hosts:
            names = (NO_HOST if at in pending.verdicts else pending.hosts[at] for at in due)
            hosts = [self._host(name) for name in dict.fromkeys(names)] or [self._host(NO_HOST)]
            host = min(hosts, key=lambda host: (host.refusals, max(host.free_at, now)))
            (host.waiting.appendleft if first else host.waiting.append)(pending)
            self._queued[host.name], self._waiting = host, self._waiting + 1
        elif times := [pending.not_before[at] for at in self._in_this_pass(pending)]:
            heapq.heappush(self._sleeping, (min(times), pending.batch, pending))
        else:
            self._for_final_pass.append(pending)

    def _in_this_pass(self, pending: PendingBatch) -> list[int]:
        for place, name in pending.hosts.items():
            if (host := self._hosts.get(name)) and host.verdict:
                if self._is_final_pass:
                    pending.verdicts.setdefault(place, host.verdict)
                else:
                    pending.for_final_pass.add(place)
        put_off = () if self._is_final_pass else pending.for_final_pass
        return [place for place in pending.hosts if place not in put_off]

    def _due(self, pending: PendingBatch, now: float) -> list[int]:
        places = self._in_this_pass(pending)
        return [
            at for at in places if at in pending.verdicts or pending.not_before.get(at, now) <= now
        ]

    def _next_host(self, now: float) -> Host | None:
        """Slow hosts get few threads while others have work. Otherwise the plan's order holds."""
        ready = (host for host in self._queued.values() if self._is_ready(host, now))
        return min(
            ready,
            key=lambda host: (host.running * (host.item_s or 0), host.waiting[0].batch),
            default=None,
        )

    def _is_ready(self, host: Host, now: float) -> bool:
        if host.name == NO_HOST:
            return True
        is_unknown = host.item_s is None and len(self._hosts) > 1
        at_once = 1 if host.refusals or is_unknown else host.at_once
        return host.free_at <= now and host.running < at_once

    def _may_join(self, name: str, now: float) -> bool:
        """Whether an item may go along with those of another host in its batch."""
        host = self._hosts.get(name)
        return host is None or (self._is_ready(host, now) and not host.refusals)

    def _send(self, host: Host, room: int, now: float) -> Assignment | None:
        if host.refusals > 1:  # Perhaps only one part of the site is down. Try its far end.
            host.waiting.rotate(
                self._random.randrange(len(host.waiting)) if host.refusals % 2 else 1
            )
        pending, self._waiting = host.waiting.popleft(), self._waiting - 1
        if not host.waiting:
            del self._queued[host.name]
        hosts = set(pending.hosts.values())
        welcome = {name for name in hosts if name == host.name or self._may_join(name, now)}
        due = self._due(pending, now)
        places = [at for at in due if at in pending.verdicts or pending.hosts[at] in welcome]
        if pending.hosts and not places:
            self._route(pending, now)
            return None
        # One item is enough to learn how a host is, where others wait for the answer.
        is_trial = host.item_s is None and 1 < len(self._hosts) < room and host.name != NO_HOST
        if places and (self._alone or host.refusals or is_trial):
            places = places[::-1] if host.refusals > 1 else places
            places = [
                min(places, key=lambda at: (pending.hosts[at] != host.name, pending.tries[at]))
            ]
        task = Task(
            batch=pending.batch,
            items=pickle.loads(zlib.decompress(pending.packed_items)),
            places={place: pending.hosts[place] for place in places},
            done=pending.done,
            last_tries={place for place in places if pending.tries[place] >= self._retries},
            verdicts=pending.verdicts,
            is_first=pending.worker is None,
        )
        self._running, host.running = self._running + 1, host.running + 1
        host.free_at = max(host.free_at, now + host.gap_s)
        return Assignment(task, pending, host, now, self._alone)

    def _put_off(self, pending: PendingBatch, place: int, failure: ItemError, now: float) -> None:
        pending.tries[place] += 1
        asked_s = failure.retry_after_s or 0
        if pending.tries[place] == self._retries or asked_s > LONGEST_RETRY_AFTER_S:
            pending.for_final_pass.add(place)
            pending.not_before[place] = now + LAST_TRY_AFTER_S
        else:
            pending.not_before[place] = now + RETRY_AFTER_S * pending.tries[place]

    def _judge(self, host: Host, failure: ItemError | None, sent_at: float, now: float) -> None:
        """Leave a host that refuses alone for ever longer, and at last give up on it."""
        if not (failure and failure.transient == "host"):
            host.refusals, host.down_since, host.verdict = 0, math.inf, None
            return
        host.refusals += sent_at > host.refused_at or not host.refusals
        host.refused_at, host.down_since = now, min(host.down_since, now)
        asked_s = failure.retry_after_s or 0
        is_too_long = asked_s > LONGEST_RETRY_AFTER_S
        pause_s = min(FIRST_PAUSE_S * 2 ** min(host.refusals - 1, 30), LONGEST_PAUSE_S)
        pause_s = max(pause_s, 0 if is_too_long else asked_s)
        host.free_at = host.paused_until = max(host.paused_until, now + pause_s)
        is_down = is_too_long or now - host.down_since >= DOWN_AFTER_S or not self._retries
        if host.refusals == 2:
            logger.warning("%s: %s Waiting to try again.", host.name, failure.cause)
        if is_down and host.refusals >= DOWN_AFTER_REFUSALS and not host.verdict:
            cause = f"{host.name} failed {host.refusals} times in a row, and was given up on."
            host.verdict = ItemError(failure.status, f"{cause} {failure.cause}")
            batches, self._waiting = list(host.waiting), self._waiting - len(host.waiting)
            host.waiting.clear()
            self._queued.pop(host.name, None)
            for pending in batches:
                self._route(pending, now, first=False)

    def _host(self, name: str) -> Host:
        if name not in self._hosts:
            self._hosts[name] = Host(name)
        return self._hosts[name]

    def _forget_if_idle(self, name: str) -> None:
        host = self._hosts.get(name)
        if host and not (host.running or host.waiting or host.refusals):
            del self._hosts[name]
