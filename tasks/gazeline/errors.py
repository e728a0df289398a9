"""Errors whose message is written for the user."""

from typing import Any, Literal

from gazeline.redaction import redact_text

LONGEST_MESSAGE = 2000


def for_display(message: str) -> str:
    """Without secrets, and without the middle of a long quotation."""
    message, half = redact_text(message), LONGEST_MESSAGE // 4
    return message if len(message) <= LONGEST_MESSAGE else f"{message[:half]} … {message[-half:]}"


class GazelineError(Exception):
    """The run cannot go on. The command exits with `exit_status`."""

    exit_status = 1

    def __init__(self, message: str = "") -> None:
        super().__init__(for_display(message))


class InputError(GazelineError, ValueError):
    """An argument, a setting or an input file is wrong."""

    exit_status = 2


class StoreError(GazelineError):
    """The store cannot be read or written. This ends the run, and is never an item's failure."""


class PageError(GazelineError):
    """`score_page` could not capture its page. `status` is as in the table `pages`."""

    def __init__(self, message: str, status: str = "error") -> None:
        super().__init__(message)
        self.status = status


class ItemError(Exception):
    """One item cannot be done. It gets a failure row, and the batch goes on.

    `transient` says that another try may go well, and whether the fault seems to be the item's
    alone or its whole host's. `retry_after_s` is how long the host has asked us to wait.
    """

    def __init__(
        self,
        status: str,
        cause: str,
        transient: Literal["item", "host"] | None = None,
        retry_after_s: float | None = None,
    ) -> None:
        self.status, self.cause = status, for_display(cause)
        self.transient, self.retry_after_s = transient, retry_after_s
        self.evidence: Any = None
        """Whatever else the round's `failure_rows` should know."""
        super().__init__(status, self.cause)

    def __str__(self) -> str:
        return self.cause


class WatchError(GazelineError):
    """A watched element does not get the attention that it should."""

    exit_status = 3
