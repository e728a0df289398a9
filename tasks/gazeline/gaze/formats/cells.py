"""Cells as numbers: with a decimal point or comma, and with the usual words for "lost"."""

from collections.abc import Mapping

import polars as pl

from gazeline.errors import InputError

LOST = ("", ".", "-", "--", "na", "n/a", "#n/a", "nan", "inf", "-inf", "infinity", "null", "none")
CLOCKS = ("time", "start", "end", "fine_time")
"""The roles that stay whole numbers if they are, since a float cannot hold nanoseconds."""
_THOUSANDS = r"^-?[1-9]\d{0,2}(,\d{3})+$"


def as_text(cells: pl.Series) -> pl.Series:
    text = cells.cast(pl.String).str.strip_chars()
    return text.set(text == "", None)


def as_numbers(
    columns: Mapping[str, pl.Series], file: str, strict: bool
) -> tuple[dict[str, pl.Series], pl.Series]:
    """The columns by role, and which rows hold data. Others are empty, or repeat the header."""
    parsed = {role: _parse(cells, role in CLOCKS, file, strict) for role, cells in columns.items()}
    is_data = pl.DataFrame(parsed).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
    for role, cells in columns.items() if strict else ():
        unread = cells.filter(parsed[role].is_null() & is_data).drop_nulls().cast(pl.String)
        wrong = unread.filter(~unread.str.strip_chars().str.to_lowercase().is_in(LOST))
        if len(wrong):
            raise InputError(f"{file}: the column {cells.name} holds {wrong[0]!r}, not a number.")
    return parsed, is_data


def _parse(cells: pl.Series, is_clock: bool, file: str, strict: bool) -> pl.Series:
    if isinstance(cells.dtype, pl.Datetime | pl.Duration | pl.Time):
        return cells
    if is_clock and (cells.dtype.is_integer() or cells.dtype == pl.String):
        whole = cells.cast(pl.Int64, strict=False)
        unread = cells.filter(whole.is_null()).drop_nulls().cast(pl.String)
        if not unread.str.contains(r"^\s*-?\.?\d").any():
            return whole
        if unread.str.contains(r"^\d{4}-\d\d-\d\d[T ]\d\d:").any():
            return cells.str.to_datetime(time_unit="ns", time_zone="UTC", strict=False)
    numbers = cells.cast(pl.Float64, strict=False)
    if numbers.null_count() > cells.null_count() and cells.dtype == pl.String:
        text = cells.str.strip_chars().str.replace("\u2212", "-", literal=True)
        if strict:
            _check_commas(text, file)
        numbers = text.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
    return numbers.set(~numbers.is_finite().fill_null(True), None)


def _check_commas(text: pl.Series, file: str) -> None:
    """Where every comma could mark thousands, and other numbers have none, nobody can tell."""
    numbers = text.filter(text.str.contains(r"\d"))
    with_comma = numbers.filter(numbers.str.contains(",", literal=True))
    if 0 < len(with_comma) < len(numbers) and with_comma.str.contains(_THOUSANDS).all():
        raise InputError(
            f"{file}: {with_comma[0]!r} in the column {text.name} may hold a decimal comma or a "
            "thousands mark. Save it without thousands marks."
        )
