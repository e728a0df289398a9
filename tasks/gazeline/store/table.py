"""A table is declared once. Writers, `schemas/` and the docs all follow from that."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl
import pyarrow as pa

FORMAT_VERSION = 1
VERSION_KEY = b"gazeline.format_version"

TEXT, INT, LONG, REAL = pa.string(), pa.int32(), pa.int64(), pa.float64()
TIME = pa.timestamp("us", tz="UTC")


@dataclass(frozen=True)
class Column:
    name: str
    type: pa.DataType
    description: str
    unit: str = ""
    nullable: bool = False
    is_file: bool = False
    """It holds the path of a file in the store, which `prune` must keep."""


def optional(name: str, kind: pa.DataType, description: str, unit: str = "") -> Column:
    return Column(name, kind, description, unit, nullable=True)


def file_column(name: str, description: str) -> Column:
    return Column(name, TEXT, f"{description} Relative to the store.", nullable=True, is_file=True)


RUN_ID = Column(
    "run_id", TEXT, "The run that wrote the row. Join on `runs` to see finished runs only."
)


@dataclass(frozen=True)
class Table:
    name: str
    description: str
    key: tuple[str, ...]
    columns: tuple[Column, ...]

    @cached_property
    def arrow_schema(self) -> pa.Schema:
        fields = [pa.field(column.name, column.type) for column in self.columns]
        return pa.schema(fields, metadata={VERSION_KEY: str(FORMAT_VERSION)})

    @property
    def file_columns(self) -> list[str]:
        return [column.name for column in self.columns if column.is_file]

    def empty(self) -> pl.DataFrame:
        # `Schema.empty_table` would import pandas, which takes longer than a page does.
        return pl.DataFrame(pa.Table.from_batches([], self.arrow_schema))

    def select(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Only the columns that the table declares."""
        return rows.select(name for name in self.arrow_schema.names if name in rows)

    def conform(self, rows: pl.DataFrame) -> pa.Table:
        """The rows with the declared columns, order and types. Absent nullable columns are null."""
        if unknown := set(rows.columns) - set(self.arrow_schema.names):
            raise ValueError(f"{self.name} has no column {', '.join(sorted(unknown))}")
        given = rows.to_arrow()
        arrays = []
        for column in self.columns:
            values = given[column.name] if column.name in rows else pa.nulls(len(rows))
            if values.null_count and not column.nullable:
                raise ValueError(f"{self.name}.{column.name} may not be null")
            arrays.append(values.cast(column.type))
        if len(rows) > 1 and rows.n_unique([name for name in self.key if name in rows]) < len(rows):
            raise ValueError(f"{self.name} has two rows with one {', '.join(self.key)}")
        return pa.Table.from_arrays(arrays, schema=self.arrow_schema)

    def complete(self, rows: pa.Table, columns: Sequence[str] = ()) -> pa.Table:
        """Those columns, or all. Rows that were stored before a column was added get null in it."""
        if not columns and rows.schema.equals(self.arrow_schema):
            return rows
        names, stored = columns or self.arrow_schema.names, set(rows.schema.names)
        for field in (self.arrow_schema.field(name) for name in names if name not in stored):
            rows = rows.append_column(field, pa.nulls(len(rows), field.type))
        return rows.select(names)


Tables = Mapping[str, Table]
"""By name."""


def table(name: str, description: str, key: tuple[str, ...], *columns: Column) -> Table:
    """A pipeline's table. `run_id` is put before its columns and its key."""
    return Table(name, description, (RUN_ID.name, *key), (RUN_ID, *columns))
