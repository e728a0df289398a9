"""A store of each released format must open for ever. Never make an archive here anew."""

import shutil
from pathlib import Path

import polars as pl
import pytest

from gazeline.store.tables.declaration import FORMAT_VERSION
from tests.rig.command import run, table, top_texts


@pytest.fixture(params=range(1, FORMAT_VERSION + 1))
def old(request, store):
    """One page with its terms. The other tables are there, and empty."""
    shutil.unpack_archive(Path(__file__).with_name(f"format-{request.param}.zip"), store)
    return store


def test_every_row_and_column_is_read(old):
    names = {path.relative_to(old).parts[0] for path in old.rglob("*.parquet")} - {"files"}
    assert len(names) > 25
    for name in names:
        stored = pl.read_parquet(old / name / "**/*.parquet")
        read = table(old, name).select(stored.columns)
        assert read.schema == stored.schema
        assert read.equals(stored)


def test_its_captures_are_scored_again_and_reported(old, pages):
    pages("--from-run", "pages-1", "--run-id", "again")
    assert set(top_texts(old, run_id="again")) == set(top_texts(old, run_id="pages-1"))
    assert "Paper lanterns" in top_texts(old, run_id="again")
    run("report", old, "--run-id", "pages-1", "--out", "copy")
    assert "Paper lanterns" in Path("copy/report.html").read_text("utf-8")
    assert len(list(Path("copy").rglob("*.jpg"))) == 3
