"""An export with columns, as delimited text, xlsx or Parquet, a block of rows at a time."""

import io
import itertools
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import polars as pl
import pyarrow as pa

from gazeline.errors import InputError
from gazeline.gaze.export import LABELS, VARIABLE, Export
from gazeline.gaze.formats.cells import as_numbers, as_text
from gazeline.gaze.source import Source
from gazeline.inputs.headers import header_candidates, place_columns
from gazeline.inputs.parquet import ParquetReader

HEADER_WITHIN_LINES = 200
TOTALS = ("total", "totals", "grand total", "sum", "average")  # A spreadsheet's last row.
MOST_VARIABLES = 200
ROWS_PER_BLOCK = 500_000
MAX_WORKBOOK_BYTES = 2**30  # unpacked

Blocks = Callable[[Sequence[int]], Iterator[pl.DataFrame]]
"""Reads the columns at these places, which are in rising order."""


@dataclass(frozen=True)
class Header:
    """A line that may name the columns."""

    names: Sequence[str]
    above: Sequence[str]
    blocks: Blocks


@dataclass(frozen=True)
class Layout:
    name: str
    columns: Mapping[str, str]
    """For each role, patterns for its `plain_name`, best first, with spaces between them."""
    required: Sequence[str]
    """Sets of roles, with spaces between them. A header must have all of one set."""
    read: Callable[[Export, Sheet], Iterator[pl.DataFrame]]
    texts: Sequence[str] = ()
    """The roles, besides `LABELS`, that are not numbers."""
    strict: bool = False
    """Other text among the numbers is an error, and not a lost value."""
    has_variables: bool = False
    """The user chose its columns, so the others may be trial variables."""

    def place(self, header: Header, mapping: Mapping[str, str]) -> dict[str, int] | None:
        names = [plain_name(name) for name in header.names]
        chosen = {role: plain_name(name) for role, name in mapping.items()}
        if not set(chosen.values()) <= set(names):
            return None
        free = ["" if name in chosen.values() else name for name in names]
        places = place_columns(free, {role: own.split() for role, own in self.columns.items()})
        places |= {role: names.index(name) for role, name in chosen.items()}
        return (
            places if any(places.keys() >= set(roles.split()) for roles in self.required) else None
        )


@dataclass(frozen=True)
class Sheet:
    source: Source
    layout: Layout
    header: Header
    places: Mapping[str, int] = field(default_factory=dict)

    def title(self, role: str) -> str:
        return self.header.names[self.places[role]].strip()

    def fact(self, label: str) -> str | None:
        """The value after `label:` in the lines above the header."""
        return fact_in(self.header.above, label)

    def with_variables(self) -> Sheet:
        """With the other columns that, in the first block, do not change within a trial."""
        taken, labels = set(self.places.values()), [role for role in LABELS if role in self.places]
        names = {name.strip(): at for at, name in enumerate(self.header.names) if at not in taken}
        others = {VARIABLE + name: at for name, at in names.items() if name}
        others = dict(itertools.islice(others.items(), MOST_VARIABLES))
        if not (others and self.layout.has_variables):
            return self
        first = next(replace(self, places={**self.places, **others}).blocks(), None)
        if first is None:
            return self
        trial = first.select(
            pl.struct(labels).rank("dense") if labels else pl.repeat(0, pl.len())
        ).to_series()

        def is_constant(name: str) -> bool:
            pairs = pl.DataFrame({"trial": trial, "value": first[name]}).drop_nulls().unique()
            return bool(pairs["trial"].is_unique().all())

        kept = {name: at for name, at in others.items() if is_constant(name)}
        return replace(self, places={**self.places, **kept})

    def blocks(self) -> Iterator[pl.DataFrame]:
        """Rows with a column for each role that the file has."""
        wanted = sorted(set(self.places.values()))
        variables = (role for role in self.places if role.startswith(VARIABLE))
        texts = {*LABELS, *self.layout.texts, *variables}
        for block in self.header.blocks(wanted):
            cells = {role: block[:, wanted.index(at)] for role, at in self.places.items()}
            numeric = (role for role in cells if role not in texts)
            numbers = {role: cells[role].alias(self.title(role)) for role in numeric}
            parsed, is_data = as_numbers(numbers, self.source.location, self.layout.strict)
            words = {role: as_text(own) for role, own in cells.items() if role in texts}
            rows = pl.DataFrame(parsed | words).filter(is_data)
            if (
                self.layout.strict
                and len(rows)
                and any(str(rows[word][-1]).lower() in TOTALS for word in words if word in LABELS)
            ):
                rows = rows.head(-1)
            if len(rows):
                yield rows


def plain_name(name: str) -> str:
    """`Gaze point X [DACS px]` is `gazepointxdacspx`."""
    lowered = re.sub("[\u03bc\u00b5\ufffd](?=s)", "u", name.lower()).replace("°", "deg")
    return re.sub(r"[\W_]", "", lowered)


def fact_in(lines: Sequence[str], label: str) -> str | None:
    pattern = re.compile(rf"[#\s]*{re.escape(label)}\s*:(.*)", re.IGNORECASE)
    values = (found[1].strip(' \t,;"') for line in lines if (found := pattern.match(line)))
    return next(filter(None, values), None)


def numbers_in(text: str | None) -> list[float]:
    return [float(number) for number in re.findall(r"\d+(?:\.\d+)?", text or "")]


def headers(source: Source) -> Iterator[Header]:
    if source.head.startswith(b"PAR1"):
        yield _parquet_header(source)
    elif source.head.startswith(b"PK\x03\x04"):
        yield from _workbook_headers(source)
    elif b"\0" not in source.head[:1000]:
        for index, separator, names in header_candidates(source.head_lines, HEADER_WITHIN_LINES):
            if len(names) > 1:
                blocks = text_blocks(source, separator, len(names), skip_lines=index + 1)
                yield Header(names, source.head_lines[:index], blocks)


def text_blocks(source: Source, separator: str, width: int, skip_lines: int) -> Blocks:
    # Trackers write tabs and no quotes, so there a quote within a cell is only a character.
    quoted = separator != "\t" or bool(re.search(rb'(^|[\t\n])"[^\t\n]*"[\t\r\n]', source.head))
    header = separator.join(map(str, range(width))).encode() + b"\n"

    def read(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        skip = skip_lines
        for block in source.blocks(quoted):
            lines, skip = block.split(b"\n", skip)[-1], 0
            try:
                yield pl.read_csv(
                    header + lines,
                    separator=separator,
                    quote_char='"' if quoted else None,
                    columns=[str(at) for at in wanted],
                    infer_schema=False,
                    truncate_ragged_lines=True,
                    encoding="utf8-lossy",
                )
            except pl.exceptions.PolarsError as error:
                cause = str(error).splitlines()[0][:200]
                raise InputError(
                    f"{source.location} has a quote that never ends: {cause}"
                ) from None

    return read


def _parquet_header(source: Source) -> Header:
    def opened() -> Iterator[ParquetReader]:
        try:
            with source.open() as file:
                yield ParquetReader(file)
        except pa.ArrowException as error:
            raise InputError(f"{source.location} is not a readable Parquet file: {error}") from None

    (names,) = (file.schema_arrow.names for file in opened())

    def read(wanted: Sequence[int]) -> Iterator[pl.DataFrame]:
        for file in opened():
            for batch in file.iter_batches(ROWS_PER_BLOCK, columns=[names[at] for at in wanted]):
                yield pl.DataFrame(batch)

    return Header(names, (), read)


def _workbook_headers(source: Source) -> Iterator[Header]:
    import fastexcel

    try:
        with source.open() as file:
            # One large read would claim all that memory at once.
            data = b"".join(file.read(2**24) for _ in range(MAX_WORKBOOK_BYTES >> 24))
        if (
            sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(data)).filelist)
            > MAX_WORKBOOK_BYTES
        ):
            raise InputError(f"{source.location} unpacks to over 1 GB. Export it as text.")
        book = fastexcel.read_excel(data)
        grids = [
            book.load_sheet(name, header_row=None, dtypes="string").to_polars()
            for name in book.sheet_names
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        raise InputError(f"{source.location} is not a readable xlsx file: {error}") from None
    tops = [grid.head(HEADER_WITHIN_LINES).fill_null("").rows() for grid in grids]
    for top in tops:
        for number, names in enumerate(top):

            def read(
                wanted: Sequence[int], names: tuple[str, ...] = names
            ) -> Iterator[pl.DataFrame]:
                sheets = zip(book.sheet_names, grids, tops, strict=True)
                alike = [sheet for sheet in sheets if names in sheet[2]]
                if len(alike) > 1:
                    raise InputError(
                        f"{source.location} has gaze on both {alike[0][0]} and {alike[1][0]}. "
                        "Save each as a file, or join them with a `participant` column."
                    )
                yield alike[0][1][alike[0][2].index(names) + 1 :, list(wanted)]

            yield Header(names, ["\t".join(row) for row in top[:number]], read)
