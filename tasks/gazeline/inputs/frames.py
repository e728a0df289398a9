"""A caller's table as a Polars frame. Its columns are found by name, never by place."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import polars as pl

from gazeline.errors import InputError

Frame = Any
"""A Polars or pandas frame, an Arrow table, or a dictionary or record array of columns."""


def column_names(table: Frame) -> list[str] | None:
    """None for what has no names, such as a plain array."""
    if isinstance(table, pl.LazyFrame):
        return table.collect_schema().names()
    names = getattr(table, "column_names", None) or getattr(table, "columns", None)
    if names is None and isinstance(table, Mapping | np.ndarray):
        names = table if isinstance(table, Mapping) else table.dtype.names
    return None if names is None else list(names)


def as_frame(table: Frame, wanted: Collection[str]) -> pl.DataFrame:
    """Those of the wanted columns that the table has. Others may hold anything."""
    if (names := column_names(table)) is None:
        raise InputError(f"This takes a frame with named columns, not {type(table).__name__}.")
    own = [name for name in names if name in wanted]
    if isinstance(table, pl.DataFrame | pl.LazyFrame):
        return table.lazy().select(own).collect()
    try:
        return pl.DataFrame([pl.Series(name, table[name]) for name in own])
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise InputError(f"The columns {', '.join(own)} cannot be read: {error}") from None
