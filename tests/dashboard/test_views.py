"""What the views say, read without a browser."""

import csv
import io
import shutil

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.pipelines import PIPELINES
from gazeline.store.exports import as_csv
from gazeline.store.run import Manifest, Run
from gazeline.store.store import Store
from tests.rig.command import ROOT, run, table
from tests.rig.dashboard import reader, text_of


@pytest.mark.parametrize(
    "address",
    [
        *(f"{view}?run=nope" for view in ("pages", "changes", "gaze", "drives", "terms", "runs")),
        *("pages?sort=nope", "pages?pages_from=nope", "changes?finding=nope", "?run=nope"),
        *("gaze?stimulus=nope", "gaze?model=nope", "terms?turn=nope", "download/nope.csv"),
        *(f"pages?page=PAGE&{name}=nope" for name in ("screen", "picture", "element")),
    ],
)
def test_what_an_address_names_is_never_replaced_by_something_else(demo, address):
    page_id = table(demo[0], "element_changes").sort("run_id")["page_id"][-1]
    assert "'nope'" in reader(demo[0])("/" + address.replace("PAGE", page_id), 404)


def test_every_table_downloads_whole_with_names_for_its_ids(demo):
    read = reader(demo[0])
    names = {"page_id": {"url", "title"}, "recording_id": {"file", "participant"}}
    for run_id, pipeline in table(demo[0], "runs")["run_id", "pipeline"].rows()[-4:]:
        for name in PIPELINES[pipeline].tables:
            rows = pl.read_csv(
                read(f"/download/{name}.csv?run={run_id}").encode(), infer_schema=False
            )
            assert len(rows) == len(table(demo[0], name, run_id=run_id))
            for key in (
                names.keys() & set(rows.columns)
                if name != "stimuli" and pipeline != "drives"
                else ()
            ):
                assert names[key] <= set(rows.columns), name
    assert "stage_seconds" in read("/download/runs.csv")


@given(st.text("=+-@\t\r\n \"',a1"))
def test_no_cell_of_a_download_starts_as_a_formula(text):
    data = as_csv(pl.DataFrame({"text": [text], "notes": [[text]], "number": [-1]}))
    _, (*cells, number) = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert all(
        it in (text, f"'{text}") and not it.lstrip().startswith(tuple("=+-@")) for it in cells
    )
    assert number == "-1"


def test_exclusions_and_failures_stand_beside_the_totals_everywhere(cluster, store, tmp_path):
    for name, lost in (("ann", 0), ("bo", 300)):
        (tmp_path / "exports" / name).mkdir(parents=True)
        rows = "".join(
            f"{4 * at},{'' if at < lost else 100},{'' if at < lost else 100}\n" for at in range(500)
        )
        (tmp_path / "exports" / name / "gaze.csv").write_text(f"time_ms,x_px,y_px\n{rows}")
    (tmp_path / "exports/broken.csv").write_text("a,b\n1,2\n")
    options = "--max-loss", 0.1, "--max-failure-rate", 1, "--scheduler", cluster.address
    printed = run("gaze", "exports", "--out", store, *options)
    report = text_of(next(store.glob("reports/*/report.html")).read_text("utf-8"))
    for shown in (printed, report, reader(store)("/gaze"), reader(store)("/runs")):
        assert "Excluded because too many samples are lost: 1 of 2 trials" in shown
        assert "1 whole recording" in shown
        assert "bo/gaze.csv" in shown
        assert "broken.csv" in shown
    assert table(store, "recordings")["excluded"].to_list() == [None, "loss"]


def test_runs_tells_bad_news_unfinished_runs_and_damage(pages, site, store):
    gone = site.page("").replace(site.page("").rpartition("/")[2], "gone")
    pages(
        site.page("<h1>Coat</h1>"),
        gone,
        "--viewport",
        "phone",
        "--viewport",
        "desktop",
        "--max-failure-rate",
        1,
    )
    manifest = Manifest("pages", [], {}, "2027-01-01T00:00:00+00:00", 0, 9, 3, False)
    Run(Store.at(store), "cut-short").freeze(manifest, pl.DataFrame({"batch": [0, 1, 2]}))
    (store / "runs/spoilt.parquet").write_bytes(b"PAR1")
    shown = reader(store)("/runs")
    for words in ("2 failed", "(phone)", "(desktop)", "0 of 3 batches", "--run-id cut-short"):
        assert words in shown
    assert "spoilt.parquet is damaged" in shown


def test_the_demo_has_its_verdicts_and_a_damaged_table_is_not_shown_as_empty(demo, store):
    shutil.copytree(demo[0], store)
    read = reader(store)
    for words in ("1 broken watch, ", "approved", "excluded trials"):
        assert words in read("/runs")
    assert "Predicted by itti" in read("/gaze?model=itti")
    for path in store.glob("findings/with-*/*.parquet"):
        path.write_bytes(b"")
    assert "is damaged" in read("/changes", 500)
    for path in store.glob("pages/with-*/*.parquet"):
        path.unlink()
    assert "is gone" in read("/pages", 404)


def test_a_store_of_format_1_opens_in_every_view(store):
    shutil.unpack_archive(ROOT / "tests/store/format-1.zip", store)
    read, page = reader(store), table(store, "pages", status="ok").row(0, named=True)
    for view in ("", "changes", "gaze", "drives", "terms", "runs"):
        assert "Gazeline" in read(f"/{view}")
    state = f"run={page['run_id']}&page={page['page_id']}"
    assert "Over the nights: Paper lanterns" in read(f"/pages?{state}")
    assert "Drag on the picture" in read(f"/areas?{state}")
    assert read(f"/picture/region_map.jpg?{state}").startswith(b"\xff\xd8")
    assert page["url"] in read(f"/download/elements.csv?{state}")
