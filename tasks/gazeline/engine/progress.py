"""How a run tells its listener how far it has come."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Progress:
    """What a listener is called with, at the start of each step and after each batch.

    Attributes:
        run_id: The run's id, with which it can be resumed.
        step: `plan` and `process` come once for each round, and `publish` comes last.
        round: The round, from 0.
        noun: What the round's items are, such as `pages`.
        total: How many items the round has. Like those below, it is 0 except in `process`.
        done: How many of them are finished, by an earlier attempt too.
        failed: How many have failed in this attempt.
    """

    run_id: str
    step: Literal["plan", "process", "publish"]
    round: int
    noun: str = ""
    total: int = 0
    done: int = 0
    failed: int = 0


Listener = Callable[[Progress], None]


def ignore(progress: Progress) -> None:
    """The listener of a run that nobody watches."""
