"""A run as a report or the dashboard shows it. Both draw on the same functions and templates."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import urlencode

import polars as pl

from gazeline.errors import InputError
from gazeline.store.run import Run
from gazeline.store.selecting import ALL, select_rows
from gazeline.store.table import Table

STORE_FROM_REPORT = "../../"
DASHBOARD_HOST, DASHBOARD_PORT = "127.0.0.1", 8501


@dataclass(frozen=True)
class Excerpt:
    """Some of a list's rows. The macro `rest` says which, and leads to the others."""

    name: str
    rows: list[dict[str, Any]]
    total: int
    start: int
    most: int

    def __iter__(self) -> Iterator[dict[str, Any]]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, name: str) -> list[Any]:
        return [row[name] for row in self.rows]


@dataclass(frozen=True)
class View:
    """This is a report's. In the dashboard's, `state` has the parameters of the address."""

    is_live: ClassVar[bool] = False

    run: Run
    state: Mapping[str, str] = field(default_factory=dict)

    def file(self, path: str) -> str:
        """The address of a file in the store."""
        return STORE_FROM_REPORT + path

    def link(self, path: str, anchor: str = "", **state: Any) -> str:
        """The address of one of the dashboard's views of this run."""
        origin = f"http://{DASHBOARD_HOST}:{DASHBOARD_PORT}"
        return origin + address(path, {"run": self.run.id} | state, anchor)

    def choice[T](self, name: str, options: Sequence[T], default: T | None = None) -> T:
        """What the address asks for. Nothing else is ever shown in its place."""
        if (wanted := self.state.get(name)) is None:
            return options[0] if default is None else default
        for option in options:
            if str(option) == wanted:
                return option
        raise InputError(f"Run {self.run.id} has no {name} {wanted!r} here.")

    def excerpt(
        self,
        name: str,
        table: Table,
        most: int,
        where: pl.Expr = ALL,
        order: Sequence[pl.Expr] = (),
        columns: Sequence[str] = (),
    ) -> Excerpt:
        start = start_of(name, self.state)
        rows, total = select_rows(self.run, table, where, order, start, most, columns)
        return Excerpt(name, rows.to_dicts(), total, start, most)

    def excerpt_of(self, name: str, rows: pl.DataFrame, most: int) -> Excerpt:
        start = start_of(name, self.state)
        return Excerpt(name, rows.slice(start, most).to_dicts(), len(rows), start, most)


def start_of(name: str, state: Mapping[str, str]) -> int:
    given = state.get(f"{name}_from", "0")
    if not (given.isdecimal() and len(given) < 10):
        raise InputError(f"{name}_from must be the number of a row, not {given!r}.")
    return int(given)


def address(path: str, state: Mapping[str, Any], anchor: str = "") -> str:
    query = urlencode({name: value for name, value in state.items() if value not in (None, "")})
    return f"/{path}?{query}".removesuffix("?") + (anchor and f"#{anchor}")
