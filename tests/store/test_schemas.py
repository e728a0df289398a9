import polars as pl
import pytest

import gazeline
from gazeline.store.run_tables import FAILURES
from infra.reference import schema_files
from tests.rig.command import ROOT

ROW = dict.fromkeys(FAILURES.arrow_schema.names, "a")


def test_the_published_schemas_follow_the_declarations():
    published = {path.name: path.read_text("utf-8") for path in (ROOT / "schemas").iterdir()}
    assert published == schema_files(), "Run `make schemas`."


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([ROW, ROW], "two rows with one run_id, item_id"),
        ([ROW | {"cause": None}], "failures.cause may not be null"),
        ([ROW | {"colour": "red"}], "no column colour"),
    ],
)
def test_a_writer_is_held_to_the_declaration(rows, message):
    with pytest.raises(ValueError, match=message):
        FAILURES.conform(pl.DataFrame(rows))


def test_scan_names_a_wrong_store_or_table(store):
    with pytest.raises(gazeline.InputError, match="no Gazeline store"):
        gazeline.scan(store, "pages")
    with pytest.raises(gazeline.InputError, match="no table 'page'"):
        gazeline.scan(store, "page")
