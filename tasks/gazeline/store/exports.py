"""Rows for a spreadsheet."""

import io

import polars as pl
from polars import col

_FORMULA = r"^(\s*[=+\-@\uff1d\uff0b\uff0d\uff20]|[\t\r\n])"


def as_csv(rows: pl.DataFrame) -> bytes:
    """A text that a spreadsheet would take for a formula gets an apostrophe in front."""
    flat = rows.with_columns(col(pl.List(pl.String)).list.join("; "))
    file = io.BytesIO()
    safe = flat.with_columns(col(pl.String).str.replace(_FORMULA, "'$1"))
    safe.write_csv(file, include_bom=True, quote_style="non_numeric")
    return file.getvalue()
