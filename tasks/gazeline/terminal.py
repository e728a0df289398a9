"""Print to the terminal. Text from pages and users never acts as markup or control codes."""

import logging
import re

from rich.console import Console

out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def plain(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def say(text: str = "", style: str | None = None) -> None:
    out.print(plain(text), style=style, soft_wrap=True)


def complain(text: str) -> None:
    err.print(plain(text), style="red", soft_wrap=True)


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


class Warnings(logging.Handler):
    """Shows each of the library's warnings once, above any progress bar."""

    def __init__(self) -> None:
        super().__init__(logging.WARNING)
        self._shown: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (text := record.getMessage()) not in self._shown:
            self._shown.add(text)
            err.print(plain(text), style="yellow", soft_wrap=True)


def shortened(text: str, most: int = 40) -> str:
    return text if len(text) <= most else re.sub(r" \S{0,20}$", "", text[: most - 1]) + "…"
