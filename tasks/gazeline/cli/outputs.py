"""Files that a command writes outside the store."""

from collections.abc import Callable
from pathlib import Path

from gazeline.errors import GazelineError, InputError


def refuse_foreign(path: Path, is_own: Callable[[bytes], bool]) -> None:
    """Raise unless the path is free, or `is_own` knows the file there as Gazeline's."""
    try:
        if path.is_file() and not is_own(path.read_bytes()):
            raise InputError(
                f"{path} exists, and Gazeline did not write it. Move it, or name another place."
            )
    except OSError as error:
        raise GazelineError(f"Cannot read {path}: {error.strerror}.") from None


def write_output(path: Path, data: bytes, is_own: Callable[[bytes], bool]) -> None:
    refuse_foreign(path, is_own)
    try:
        path.write_bytes(data)
    except OSError as error:
        raise GazelineError(f"Cannot write {path}: {error.strerror}.") from None
