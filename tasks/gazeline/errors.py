"""Errors whose message is written for the user."""


class GazelineError(Exception):
    """The run cannot go on. The command exits with `exit_status`."""

    exit_status = 1


class InputError(GazelineError, ValueError):
    """An argument, a setting or an input file is wrong."""

    exit_status = 2


class StoreError(GazelineError):
    """The store cannot be read or written. This ends the run, and is never an item's failure."""


class ItemError(Exception):
    """One item cannot be done. It gets a failure row, and the batch goes on."""

    def __init__(self, status: str, cause: str) -> None:
        super().__init__(status, cause)
        self.status = status
        self.cause = cause

    def __str__(self) -> str:
        return self.cause


class WatchError(GazelineError):
    """A watched element does not get the attention that it should."""

    exit_status = 3
