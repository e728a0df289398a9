"""A store of each released format must open for ever. Never make an archive here anew."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

from gazeline.pipelines import all_tables
from gazeline.pipelines.config import runner_for
from gazeline.store.store import Store
from gazeline.store.table import FORMAT_VERSION
from tests.rig.command import on_disk, rewrite, run, table, top_texts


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


def test_a_column_that_a_released_table_lacks_is_optional(old):
    for name, declared in all_tables().items():
        for path in (old / name).rglob("*.parquet"):
            required = {column.name for column in declared.columns if not column.nullable}
            assert required <= pl.read_parquet_schema(path).keys()


@pytest.mark.parametrize("on_s3", [False, True])
def test_runs_with_fewer_and_with_more_columns_read_together(pages, site, store, request, on_s3):
    for run_id, html in {"a": "<h1>Hi</h1><h2>Sale</h2>", "b": "<h1>Hi</h1>"}.items():
        pages(url := site.add("/", html), "--run-id", run_id)
    rewrite(store, "pages", "a", lambda rows: rows.drop_columns(["title", "change_map_path"]))
    for name in ("pages", "runs"):
        rewrite(store, name, "b", lambda rows: rows.add_column(2, "later", [[7]]))
    if on_s3:
        local, store = store, request.getfixturevalue("bucket")
        for name, data in on_disk(local).items():
            Store.at(store).put(name, data)
    assert table(store, "pages")["run_id", "title", "later"].rows() == [
        ("a", None, None),
        ("b", "", 7),
    ]
    assert table(store, "runs")["later"].to_list() == [None, 7]
    assert "vanished" in pages(url, "--baseline", "a", out=store)
    pages("--from-run", "a", out=store)
    assert "Dropped 4 runs" in run("prune", store, "--before", "2100-01-01", "--yes")


def test_a_run_that_an_earlier_release_left_unfinished_starts_again(pages, site, store):
    url = site.page("<h1>Hi</h1>")
    runner_for("pages", [url], store, {}, "a").plan(0)
    path = store / "_staging/a/manifest.json"
    manifest = json.loads(path.read_text())
    del manifest["plan_version"]
    path.write_text(json.dumps(manifest))
    (store / manifest["plan_name"]).write_text("Items of another form.")
    assert "It starts again" in pages(url, "--run-id", "a")
    assert top_texts(store) == ["Hi"]
