"""What the driver asks of a worker, and what it hears back."""

from dataclasses import dataclass, field
from typing import Any

from gazeline.errors import ItemError

NO_HOST = ""


class HostBusyError(Exception):
    """It is not the item's turn at its host. That costs it no try."""

    def __init__(self, seconds: float, at_once: int | None, gap_s: float) -> None:
        super().__init__(seconds, at_once, gap_s)
        self.seconds, self.at_once, self.gap_s = seconds, at_once, gap_s


@dataclass(frozen=True)
class Task:
    """Do some items of a batch, and stage the batch if that completes it."""

    batch: int
    items: list[Any]
    places: dict[int, str]
    """The items to do now, by their places in the batch, and the host that each needs."""
    done: dict[int, bytes | None]
    """The part of each finished item, or None where that is staged on its own."""
    last_tries: set[int]
    verdicts: dict[int, ItemError]
    """These items fail without being tried."""
    is_first: bool


@dataclass(frozen=True)
class Attempt:
    seconds: float
    failure: ItemError | None = None


@dataclass
class TaskResult:
    worker: str
    is_staged: bool = False
    items: int = 0
    """How many were finished, and then how many of those failed."""
    failed: int = 0
    done: dict[int, bytes | None] = field(default_factory=dict)
    attempts: dict[int, Attempt] = field(default_factory=dict)
    waits: dict[str, HostBusyError] = field(default_factory=dict)
    unstaged: list[Any] = field(default_factory=list, repr=False)
