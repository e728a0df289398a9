import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

from tests.rig.command import run


def test_the_demo_prints_top_elements_and_where_the_report_is(demo):
    _, output = demo
    assert "Stay out after the sun goes in" in output
    assert "Broken watch: Buy the Hearth" in output
    assert Path(output.partition("Report: ")[2].splitlines()[0]).is_file()


def test_help_imports_no_heavy_library():
    command = [sys.executable, "-X", "importtime", "-m", "gazeline", "pages", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "polars", "pyarrow", "cv2", "distributed", "httpx", "fsspec"}


def test_doctor_says_what_is_missing_and_how_to_get_it(monkeypatch):
    assert "captures pages" in run("doctor")
    monkeypatch.delenv("GAZELINE_BROWSER", raising=False)
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr("gazeline.browser.chromium.NAMES", ("chromium",))
    monkeypatch.setattr("gazeline.browser.chromium._playwright_shells", list)
    assert "apt-get install chromium-headless-shell" in run("doctor", status=1)


def test_wrong_usage_exits_with_2(store):
    assert "Name the pages" in run("pages", "--out", store, status=2)
    assert "does not exist" in run("pages", "gone.csv", "--out", store, status=2)
    assert "--out" in run("pages", "a.html", status=2)


def test_training_without_its_libraries_says_how_to_get_them(store, monkeypatch):
    monkeypatch.setattr("gazeline.cli.train.find_spec", lambda name: None)
    assert "pip install '.[train]'" in run("train", "saliency", store, "--out", "a.onnx", status=1)
    Image.new("RGB", (9, 9)).save("a.png")
    Path("a.txt").write_text("0 0.5 0.5 0.5 0.5")
    command = ["train", "detector", ".", "--out", "a.onnx", "--architecture", "yolov5"]
    assert "--yolo yolo/bin/yolo" in run(*command, status=2)


RELEASED_FLAGS = {
    "pages": "viewport full-page no-full-page wait-for hide timeout offline sitemaps depth "
    "max-pages include exclude model method regions from-run baseline",
    "gaze": "stimuli pages-run regions screen fit detector from to max-loss model maps marks "
    "column time-unit unit origin",
    "drives": "fps max-fps field-of-view video detector confidence boxes boards model threshold "
    "calibration-run gaze gaze-offset tolerance",
    "terms": "pages-run language text-field top vectors dictionary search search-url explain page "
    "want plot",
    "retry": "timeout",
}


def flags_of(command):
    return set(re.findall(r"--([\w-]+)", run(command, "--help")))


@pytest.mark.parametrize("command", RELEASED_FLAGS)
def test_released_flags_keep_their_names(command):
    general = "out run-id scheduler workers config max-failure-rate"
    assert flags_of(command) >= {*RELEASED_FLAGS[command].split(), *general.split()}


def test_compare_takes_the_options_of_pages(site, store):
    assert flags_of("pages") - flags_of("compare") == {"run-id", "from-run", "baseline", "retry-of"}
    before, after = (site.page(f"<h1>Hi</h1><h2 id=ad>{text}</h2>") for text in ("", "A sale"))
    assert "No element has changed" in run(
        "compare", before, after, "--out", store, "--hide", "#ad"
    )
