"""Small tables as people save them: any separator or case, title lines, empty rows."""

import csv
import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow as pa

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.headers import header_candidates, place_columns
from gazeline.inputs.parquet import ParquetReader

HEADER_WITHIN_LINES = 30
# A short cell in quotes, such as a spreadsheet's wrapped heading, may hold a line break.
_LINE = re.compile(r'(?:[^\r\n"]+|(?<![^,;\t|\r\n])"[^"]{1,80}"(?![^,;\t|\r\n])|")*+(?:\r\n?|\n|$)')

Columns = Mapping[str, Sequence[str]]
"""Our name for each column, with the other names that people give it."""


class NoHeaderError(InputError):
    """No line names the required columns."""


@dataclass(frozen=True)
class Row:
    """The non-empty cells of one row, by our column names."""

    file: str
    line: int
    cells: dict[str, str]
    has_decimal_commas: bool = False

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.file}, line {self.line}: {problem}")

    def number(self, column: str) -> float:
        """Read a number with a decimal point or comma, and perhaps `px` after it."""
        text = unicodedata.normalize("NFKC", self.cells.get(column, ""))
        marks = ",." if self.has_decimal_commas else ","
        if re.fullmatch(rf"-?[1-9]\d{{0,2}}[{marks}]\d{{3}}", text):
            raise self.error(
                f"{column} is {text!r}, which may hold a decimal mark or a thousands mark. "
                "Write it with a decimal point and no thousands mark."
            )
        try:
            value = float(text.lower().removesuffix("px").replace(",", ".").replace("\u2212", "-"))
        except ValueError:
            value = math.nan
        if not math.isfinite(value):
            raise self.error(f"{column} is {text!r}, which is not a number.")
        return value


def read_rows(
    files: Files, location: str, columns: Columns, required: Sequence[str]
) -> Iterator[Row]:
    """Yield the rows under the first line that names the required columns."""
    patterns = {
        role: [re.escape(_plain(name)) for name in (role, *columns[role])] for role in columns
    }
    if is_parquet := location.lower().endswith(".parquet"):
        text, lines = "", _parquet_lines(files.read(location), location)
        candidates: Iterable[tuple[int, str, list[str]]] = [(0, "", next(lines)[1])]
    else:
        text = files.read_text(location)
        candidates = header_candidates(_lines(text), HEADER_WITHIN_LINES)
    found: dict[str, tuple[int, list[str], dict[str, int]]] = {}
    for index, separator, names in candidates:
        if separator not in found and not any("://" in name for name in names):
            places = place_columns(list(map(_plain, names)), patterns)
            found |= {separator: (index, names, places)} if places.keys() >= set(required) else {}
    if not found:
        raise NoHeaderError(f"{location} needs a header with the columns {', '.join(required)}.")
    separator = max(found, key=lambda mark: len(found[mark][1]))
    index, header, places = found[separator]
    lines = lines if is_parquet else _delimited_lines(text, separator, index + 1, location)
    commas = bool(re.search(r'[;\t|"]-?\d+,\d+(?![\d,.])|\d,\d+;', text))
    for number, cells in lines:
        values = {name: cells[at].strip() for name, at in places.items() if at < len(cells)}
        row = Row(
            location, number, {name: value for name, value in values.items() if value}, commas
        )
        if len(header) == 1:
            # With one column there is no separator: a comma is part of the value.
            row.cells.update(dict.fromkeys(row.cells, ",".join(cells).strip(", ")))
        elif any(cell.strip() for cell in cells[len(header) :]):
            raise row.error("it has more cells than the header. Quote cells that hold a separator.")
        if row.cells and cells != header:
            yield row


def _lines(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def _delimited_lines(
    text: str, separator: str, skip: int, name: str
) -> Iterator[tuple[int, list[str]]]:
    """Yield the number and cells of each line below the header, without empty lines."""
    reader = csv.reader(_lines(text), delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if reader.line_num > skip and any(cell.strip() for cell in cells):
                yield reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}.") from None


def _parquet_lines(data: bytes, name: str) -> Iterator[tuple[int, list[str]]]:
    try:
        file = ParquetReader(data)
        yield 0, file.schema_arrow.names
        rows = (row for batch in file.iter_batches(4096) for row in batch.to_pylist())
        for number, row in enumerate(rows, start=1):
            yield number, ["" if value is None else str(value) for value in row.values()]
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{name} is not a readable Parquet file: {error}") from None


def _plain(name: str) -> str:
    return re.sub(r"[\s_-]|[(\[]px[)\]]|[ _]px$", "", name.strip().lower())
