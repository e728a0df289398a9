"""Requests from a task, within a host's limits over all workers."""

import functools
from collections.abc import Callable
from typing import TypeVar

from gazeline.engine.coordinator import pause, turn
from gazeline.web.manners import MAX_WAIT_S, Pace, with_backoff
from gazeline.web.statuses import HttpError

T = TypeVar("T")


def politely(pace: Pace, request: Callable[[], T]) -> T:
    def in_turn() -> T:
        with turn(pace.host, pace.at_once, pace.gap_s, MAX_WAIT_S):
            try:
                return request()
            except HttpError as refusal:
                if refusal.busy:  # Before the turn ends, or the next page would slip in.
                    pause(pace.host, refusal.retry_after_s or 0)
                raise

    return with_backoff(in_turn, functools.partial(pause, pace.host))
