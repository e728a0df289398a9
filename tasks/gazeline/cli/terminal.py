"""Print to the terminal. Text from pages and users never acts as markup or control codes."""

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
