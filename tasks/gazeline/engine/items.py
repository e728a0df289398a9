"""A round's items are frozen dataclasses. In its plan, each is a row."""

import functools
import itertools
from collections.abc import Container, Iterable, Iterator
from dataclasses import is_dataclass
from operator import attrgetter
from typing import Any, get_args, get_origin, get_type_hints

import polars as pl
from pydantic import TypeAdapter

from gazeline.inputs.options import bare_type
from gazeline.store.run import Run

ROWS_AT_ONCE = 10_000
_SCALARS = {str: pl.String, int: pl.Int64, float: pl.Float64, bool: pl.Boolean}


def to_frame(kind: Any, items: Iterable[object], typed: bool = False) -> pl.DataFrame:
    """Unless it is `typed`, a column with nothing in it has no type, and so takes no memory."""
    hints, left, chunks = get_type_hints(kind), iter(items), []
    schema = pl.Schema({name: _dtype(hint) for name, hint in hints.items()})

    def column(name: str, values: list[Any]) -> pl.Series:
        if not typed and len(values) in (values.count(None), values.count(())):
            return pl.Series(name, dtype=pl.Null).clear(len(values))
        # Nested values are slow to convert, and many items share one, such as a watch.
        distinct: dict[Any, int] = {}
        places = [distinct.setdefault(value, len(distinct)) for value in values]
        dumped = _adapter(hints[name]).dump_python(list(distinct), mode="json")
        return pl.Series(name, dumped, schema[name]).gather(places)

    while chunk := list(itertools.islice(left, ROWS_AT_ONCE)):
        chunks.append(
            pl.DataFrame([column(name, list(map(attrgetter(name), chunk))) for name in hints])
        )
    return pl.concat(chunks or [schema.to_frame()], how="vertical_relaxed")


def read_batches(
    kind: Any, run: Run, wanted: Container[int] | None = None
) -> Iterator[tuple[int, list[Any]]]:
    """The number and the items of each batch of the round's plan. Null stands for a default."""
    rows = (row for chunk in run.plan_file().iter_batches(1000) for row in chunk.to_pylist())
    for number, batch in itertools.groupby(rows, key=lambda row: row["batch"]):
        if wanted is None or number in wanted:
            given = [{name: row[name] for name in row if row[name] is not None} for row in batch]
            yield number, _adapter(kind).validate_python(given)


@functools.cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(list[kind])


def _dtype(hint: Any) -> Any:
    hint = bare_type(hint)
    if get_origin(hint) is tuple:
        return pl.List(_dtype(get_args(hint)[0]))
    if not (hasattr(hint, "model_fields") or is_dataclass(hint)):
        return _SCALARS.get(hint, pl.String)  # Choices and times are kept as text.
    hints = get_type_hints(hint)
    return pl.Struct({name: _dtype(hints[name]) for name in getattr(hint, "model_fields", hints)})
