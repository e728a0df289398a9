"""Requests from a task, within a host's limits over all workers."""

import functools
import time
from collections.abc import Callable
from typing import TypeVar

from gazeline.engine.coordinator import pause, turn
from gazeline.engine.orders import HostBusyError
from gazeline.errors import ItemError
from gazeline.web.manners import MAX_WAIT_S, Pace, with_backoff

T = TypeVar("T")


def in_turn(pace: Pace, request: Callable[[], T]) -> T:
    """Raises `HostBusyError` rather than wait, so that the thread can serve another host."""
    with turn(pace.host, pace.at_once, pace.gap_s):
        try:
            return request()
        except ItemError as refusal:
            # Before the turn ends, or the next page would slip in.
            if refusal.transient == "host" and 0 < (refusal.retry_after_s or 0) <= MAX_WAIT_S:
                pause(pace.host, refusal.retry_after_s or 0)
            raise


def politely(pace: Pace, request: Callable[[], T]) -> T:
    """For a task that has nothing to do but wait for this one host."""

    def when_free() -> T:
        while True:
            try:
                return in_turn(pace, request)
            except HostBusyError as busy:
                if busy.seconds > MAX_WAIT_S:
                    cause = f"{pace.host} has asked us to wait another {busy.seconds:.0f} s."
                    raise ItemError("rate_limited", cause) from None
                time.sleep(busy.seconds)

    return with_backoff(when_free, functools.partial(pause, pace.host))
