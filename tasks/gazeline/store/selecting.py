"""A few rows of a table of any size. Only the columns that choose them are read throughout."""

from collections.abc import Sequence

import polars as pl
import pyarrow as pa
from polars import col

from gazeline.store.reading import read_chunks, table_files
from gazeline.store.run import Run
from gazeline.store.table import Table
from gazeline.store.table_files import open_parquet

ALL = pl.lit(True)
ROWS_AT_ONCE = 8192
_ROW = "_row"


def select_rows(
    run: Run,
    table: Table,
    where: pl.Expr = ALL,
    order: Sequence[pl.Expr] = (),
    start: int = 0,
    most: int = 2**31,
    columns: Sequence[str] = (),
) -> tuple[pl.DataFrame, int]:
    """The rows from `start` on, and how many there are in all.

    They are sorted by `order`, rising and with nulls last, and then as the table has them.
    """
    keys = {name for expression in (where, *order) for name in expression.meta.root_names()}
    keys, read, total = {"run_id", *keys}, 0, 0
    best = table.empty()[sorted(keys)].with_row_index(_ROW)
    for chunk in read_chunks(run, table, sorted(keys)):
        found = chunk.with_row_index(_ROW, read).filter(where)
        read, total = read + len(chunk), total + len(found)
        if len(found):
            best = pl.concat([best, found]).sort(*order, _ROW, nulls_last=True).head(start + most)
    return _rows_at(run, table, best[_ROW][start:], columns or table.arrow_schema.names), total


def among(name: str, values: Sequence[str] | pl.Series) -> pl.Expr:
    return col(name).is_in(pl.Series(values, dtype=pl.String).implode())


def with_words(words: str, *columns: str) -> pl.Expr:
    """True for a row that has each of the words in one of the columns, in any case."""
    text = pl.concat_str(columns, separator=" ", ignore_nulls=True).str.to_lowercase()
    found = (text.str.contains(word, literal=True) for word in words.lower().split())
    return pl.all_horizontal(ALL, *found)


def _rows_at(run: Run, table: Table, numbers: pl.Series, columns: Sequence[str]) -> pl.DataFrame:
    """A row group is read only as far as its last wanted row."""
    rising, end, pieces = numbers.sort().to_numpy(), 0, [table.empty()[list(columns)]]
    for file in table_files(run, table) if len(numbers) else ():
        with open_parquet(run.store, file.name, file.entry) as parquet:
            for group in range(file.row_groups):
                at, end = end, end + parquet.metadata.row_group(group).num_rows
                left = rising[(rising >= at) & (rising < end)].astype(int)
                batches = parquet.iter_batches(ROWS_AT_ONCE, list({"run_id", *columns}), group)
                while len(left):
                    rows = pa.table(next(batches))
                    own, left = left[left < at + len(rows)], left[left >= at + len(rows)]
                    if len(own):
                        pieces.append(
                            pl.DataFrame(
                                table.complete(rows, columns).take(pl.Series(own - at).to_arrow())
                            )
                        )
                    at += len(rows)
    return pl.concat(pieces)[numbers.rank("ordinal") - 1]
