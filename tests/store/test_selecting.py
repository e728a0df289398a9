import polars as pl
import pyarrow as pa
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from gazeline.store import publish
from gazeline.store.parts import Part
from gazeline.store.run import Run
from gazeline.store.selecting import select_rows
from gazeline.store.store import Store
from gazeline.store.table import INT, Column, optional, table

NUMBERS = table("numbers", "", ("at",), Column("at", INT, ""), optional("value", pa.int32(), ""))
ROWS = pl.DataFrame(
    {"at": range(200), "value": [None if n % 9 == 0 else n * 7 % 13 for n in range(200)]}
)


@pytest.fixture
def stored(store, monkeypatch):
    """In 40 row groups, and so in two files."""
    monkeypatch.setattr(publish, "ROW_GROUP_BYTES", 1)
    run, tables = Run(Store.at(store), "a"), {"numbers": NUMBERS}
    parts = (Part.of("a", tables, {"numbers": rows}) for rows in ROWS.iter_slices(5))
    publish.publish_tables(run, [NUMBERS], parts)
    return run


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=25)
@given(st.integers(0, 210), st.integers(0, 210), st.integers(0, 30))
def test_a_selection_is_that_of_the_whole_table(stored, least, start, most):
    where, order = pl.col("at") >= least, -pl.col("value")
    rows, total = select_rows(stored, NUMBERS, where, [order], start, most)
    right = ROWS.filter(where).sort(order, nulls_last=True, maintain_order=True)
    assert (rows.drop("run_id").rows(), total) == (right.slice(start, most).rows(), len(right))
