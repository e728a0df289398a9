"""Requests from a task, within a host's limits over all workers."""

import functools
import time
from collections.abc import Callable

from gazeline.crawl.politeness import MAX_WAIT_S, RateLimit, with_backoff
from gazeline.engine.coordinator import pause, slot
from gazeline.engine.tasks import HostBusyError
from gazeline.errors import ItemError


def within_limit[T](limit: RateLimit, request: Callable[[], T]) -> T:
    """Raises `HostBusyError` rather than wait, so that the thread can serve another host."""
    with slot(limit.host, limit.at_once, limit.gap_s):
        try:
            return request()
        except ItemError as refusal:
            # Before the turn ends, or the next page would slip in.
            if refusal.transient == "host" and 0 < (refusal.retry_after_s or 0) <= MAX_WAIT_S:
                pause(limit.host, refusal.retry_after_s or 0)
            raise


def wait_and_request[T](limit: RateLimit, request: Callable[[], T]) -> T:
    """For a task that has nothing to do but wait for this one host."""

    def when_free() -> T:
        while True:
            try:
                return within_limit(limit, request)
            except HostBusyError as busy:
                if busy.seconds > MAX_WAIT_S:
                    cause = f"{limit.host} has asked us to wait another {busy.seconds:.0f} s."
                    raise ItemError("rate_limited", cause) from None
                time.sleep(busy.seconds)

    return with_backoff(when_free, functools.partial(pause, limit.host))
