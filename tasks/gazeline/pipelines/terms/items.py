"""The items of the three rounds of `terms`."""

from collections.abc import Sequence
from dataclasses import dataclass

from pydantic import TypeAdapter


@dataclass(frozen=True)
class Entry:
    """Where a page's words are: in one of `file`, `html_path`, `html` and `text`."""

    url: str
    page_id: str = ""
    file: str | None = None
    html_path: str | None = None
    html: str | None = None
    text: str = ""
    error: str | None = None
    """Why it cannot be read."""
    title: str | None = None
    language: str | None = None
    final_url: str | None = None
    pages_run_id: str | None = None
    viewport: str | None = None
    screens: int = 1
    summary_map_path: str | None = None
    elements: Sequence[tuple[str, int, float]] = ()
    """The text, screenful and attention share of each ranked element."""


ENTRIES = TypeAdapter(dict[str, Entry])
"""A batch's file of entries, by `page_id`."""


@dataclass(frozen=True)
class TextItem:
    page_id: str
    url: str
    entries: str = ""
    """In the first round: the staged file that holds its `Entry`."""
    source: int = 0
    """In the third: its batch in the first."""


@dataclass(frozen=True)
class Shard:
    number: int
    start: int
    stop: int
    """Of a range of the first round's batches."""
