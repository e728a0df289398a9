"""Whatever else lies in a store is never deleted, overwritten, or taken for a run's."""

import hashlib
import io
import random
import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
import pytest

from gazeline.inputs.files import Files
from gazeline.pipelines import all_tables
from gazeline.store.store import Store
from tests.rig.clips import write_clip
from tests.rig.command import on_disk, run, statuses, table

FORMAT_1 = Path(__file__).with_name("format-1.zip")
RUNS = ["pages-1", "night", "words", "study", "trip"]
HARMLESS_NAMES = ["scene.mp4", "board.pdf", "notes.txt", "part-00000 (copy).parquet", "a/b.png"]
GAZELINES_NAMES = [
    *("report.html", "drive-1.mp4", "word-0123456789ab.svg", "part-00000.parquet"),
    *("manifest.json", "working", "stopped", "parts/00000000", "drives/0"),
]


def parquet(**columns):
    buffer = io.BytesIO()
    pl.DataFrame(columns).write_parquet(buffer)
    return buffer.getvalue()


def foreign_files(dice, copies, count):
    """Any name in any folder, but for the very names that the test's runs need."""
    contents = [b"", b"mine", b"{}", b"<!doctype html><title>Mine</title>", parquet(run_id=["x"])]
    files = {}
    for _ in range(count):
        folder = dice.choice(
            [dice.choice(list(all_tables())), "pages", "reports", "_staging", "files", "runs"]
        )
        run_id = dice.choice([*RUNS, "monday", "q4", "_scratch", "ab"])
        name = dice.choice(HARMLESS_NAMES + GAZELINES_NAMES * (run_id not in RUNS))
        files[f"{folder}/{run_id}/{name}"] = dice.choice([*contents, *copies])
    for data in (*contents, *copies):
        key = hashlib.md5(data + dice.randbytes(1)).hexdigest()  # Another program's hashed files.
        files[f"files/{key[:2]}/{key}{dice.choice(['.jpg', '.png', '.npy', '.sqlite'])}"] = data
        files[f"runs/{dice.choice(['a copy', 'b', 'c (1)', 'q4'])}.parquet"] = data
    return files


def read_all(store):
    return {name: store.get(name) for name in store.entries("")}


@pytest.mark.parametrize(("place", "seed"), [("store", 0), ("store", 1), ("bucket", 2)])
def test_every_command_that_writes_leaves_foreign_files_alone(place, seed, request, site, cluster):
    dice, store = random.Random(seed), Store.at(f"{request.getfixturevalue(place)}/shop")
    shutil.unpack_archive(FORMAT_1, "format-1")
    old = on_disk("format-1")
    copies = [old["runs/pages-1.parquet"], old["pages/pages-1/part-00000.parquet"]]
    foreign = foreign_files(dice, copies, 150 if place == "store" else 30)  # S3 is slow to read.
    for name, data in (old | foreign).items():
        store.put(name, data)
    Path("looks.csv").write_text("stimulus,start_ms,end_ms,x,y\na,0,200,5,5")
    Path("boxes.csv").write_text("name,x,y,w,h\nlogo,0,0,9,9")
    write_clip("a.mp4", [0, 1, 2])
    url = site.page("<title>Lanterns</title><h1>Paper lanterns</h1><p>Lanterns glow at night.")

    def write(*command, run_id):
        run(*command, "--out", store.url, "--run-id", run_id, "--scheduler", cluster.address)

    write("pages", url, run_id="night")
    for more in ((), ("--undo",)):
        run("approve", "night", "--out", store.url, *more)
    write("terms", "--explain", "lanterns", "--page", url, "--pages-run", "night", run_id="words")
    cutoff = datetime.now(UTC).isoformat()
    write("gaze", "looks.csv", "--regions", "boxes.csv", run_id="study")
    write("drives", "a.mp4", "--video", run_id="trip")
    run("compare", "night", url, "--out", store.url, "--scheduler", cluster.address)
    assert len(table(store.url, "runs")) == 7
    assert len(table(store.url, "pages")) == 3

    for date in (cutoff, "2100-01-01"):
        before = read_all(store)
        assert foreign.items() <= before.items()
        preview = run("prune", store.url, "--before", date, "--list")
        assert read_all(store) == before
        output = run("prune", store.url, "--before", date, "--yes")
        gone = before.keys() - read_all(store).keys()
        assert gone == set(re.findall(r"^  (\S+/\S+)$", preview, re.MULTILINE))
        assert f"and {sum(name.startswith('files/') for name in gone)} file" in output
    assert read_all(store) == foreign


@pytest.mark.parametrize(
    "name",
    [
        "reports/q4/report.html",
        "pages/q4/part-00000.parquet",
        "runs/q4.parquet",
        "_staging/q4/manifest.json",
        "_staging/q4/parts/00000000",
    ],
)
def test_a_run_whose_names_are_taken_is_refused_before_any_work(name, site, store):
    Store.at(store).put(name, parquet(run_id=["q4"]))
    before = on_disk(store)
    status = 1 if name.endswith(("q4.parquet", ".json")) else 2
    assert name in run("pages", site.page("Hi"), "--out", store, "--run-id", "q4", status=status)
    assert (on_disk(store), site.hits) == (before, [])


def test_a_run_named_after_its_input_folder_keeps_it(pages):
    Path("pages/monday").mkdir(parents=True)
    Path("pages/monday/a.html").write_text("<h1>Hi</h1>")
    pages("pages/monday", "--run-id", "monday", out=".")
    run("prune", ".", "--before", "0d", "--yes")
    assert on_disk(".") == {"pages/monday/a.html": b"<h1>Hi</h1>"}


@pytest.mark.parametrize("out", [".", "store"])
def test_a_folder_of_sources_leaves_out_the_store_in_it(pages, out):
    Path(out, "reports/q4").mkdir(parents=True)
    Path(out, "reports/q4/report.html").write_text("<h1>Ours, not Gazeline's</h1>")
    Path("a.html").write_text("<h1>Hi</h1>")
    inputs = Files().below(str(Path.cwd()))
    for _ in range(2):
        pages(".", out=out)
    assert len(statuses(out)) == 2
    assert Files().below(str(Path.cwd())) == inputs


def test_a_copy_of_a_report_or_a_plot_overwrites_only_an_earlier_copy(demo):
    Path("share").mkdir()
    Path("share/report.html").write_text("Mine")
    assert "did not write it" in run("report", demo[0], "--out", "share", status=2)
    url = table(demo[0], "term_pages")["url"][0]
    explain = ["terms", "--out", demo[0], "--explain", "lantern", "--page", url, "--plot"]
    assert "did not write it" in run(*explain, "share/report.html", status=2)
    assert on_disk("share") == {"report.html": b"Mine"}
    for _ in range(2):
        run("report", demo[0], "--out", "copy")
        run(*explain, "plot.svg")


def test_training_does_not_overwrite_someone_elses_model(store):
    Path("mine.onnx").write_bytes(b"\x08\x07")
    assert "did not write it" in run("train", "detector", "a", "--out", "mine.onnx", status=2)


def test_the_demo_leaves_a_folder_called_inputs_alone(monkeypatch):
    Path("inputs").mkdir()
    Path("inputs/index.html").write_text("Mine")
    monkeypatch.setenv("GAZELINE_WORKERS", "0")  # It stops once its inputs are written.
    run("demo", "--out", ".", status=2)
    assert on_disk("inputs") == {"index.html": b"Mine"}
    assert list(Path().glob("inputs-*/index.html"))
