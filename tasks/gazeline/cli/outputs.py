"""Files that a command writes outside the store."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gazeline.errors import GazelineError, InputError, ItemError

if TYPE_CHECKING:
    from gazeline.browser.browser import Browser

PRINT_WITHIN_S = 120
PDF_MARK = b"%Written by Gazeline\n"  # A comment, which may follow a PDF's last line.


def printed(html: str, browser: Browser) -> bytes:
    """As a PDF that ends in `PDF_MARK`."""
    from gazeline.browser.documents import print_pdf

    try:
        return browser.make(lambda devtools: print_pdf(devtools, html), PRINT_WITHIN_S) + PDF_MARK
    except ItemError as failure:
        raise GazelineError(f"The PDF could not be made. {failure}") from None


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
