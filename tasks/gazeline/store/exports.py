"""Rows for a spreadsheet."""

import io
import json

import polars as pl
from polars import col

_FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"


def as_csv(rows: pl.DataFrame, with_heading: bool = True) -> bytes:
    """A text that a spreadsheet would take for a formula gets an apostrophe in front."""
    flat = rows.with_columns(col(pl.List(pl.String)).list.join("; "))
    flat = flat.with_columns(_as_json(own) for own in flat if own.dtype.is_nested())
    file = io.BytesIO()
    safe = flat.with_columns(col(pl.String).str.replace(_FORMULA, "'$1"))
    safe.write_csv(
        file, include_bom=with_heading, include_header=with_heading, quote_style="non_numeric"
    )
    return file.getvalue()


def _as_json(values: pl.Series) -> pl.Series:
    texts = [None if value is None else json.dumps(value) for value in values.to_list()]
    return pl.Series(values.name, texts, pl.String)
