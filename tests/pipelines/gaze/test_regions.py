"""Regions of any shape, for a time or for one trial, and what is measured in them."""

from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest

from gazeline.regions.files import Region
from gazeline.regions.shapes import holds
from tests.rig.command import run, table

REGIONS = """name,shape,x,y,w,h,points,from_ms,to_ms
disc,ellipse,0,0,100,100,,,
wedge,,,,,,"200,0 300,0 200,100",,
ball,,400,0,50,50,,0,450
ball,,500,0,50,50,,450,900
"""
# In the disc; in its box only; in the wedge; in its box only; where the ball was; where it is.
LOOKS = [(50, 50), (5, 5), (210, 10), (290, 90), (410, 10), (410, 10), (510, 10), (50, 50)]


@pytest.fixture
def gaze(store, cluster):
    def command(*arguments, **checks):
        return run("gaze", *arguments, "--out", store, "--scheduler", cluster.address, **checks)

    return command


def test_shapes_times_bins_transitions_and_figures(gaze, store):
    rows = [
        f"{who},{task},{task},a.png,{100 * at},{100 * at + 100},{x},{y}"
        for who in "pq"
        for task, looks in (("scan", LOOKS), ("<b>rest", [(50, 50)]))
        for at, (x, y) in enumerate(looks)
    ]
    Path("a.csv").write_text("\n".join(["subject,trial,task,image,start_ms,end_ms,x,y", *rows]))
    Path("regions.csv").write_text(REGIONS)
    gaze("a.csv", "--regions", "regions.csv", "--bin", 200, "--by", "task")
    own = {"participant": "p", "trial_index": table(store, "trials")["trial_index"][0]}
    dwell = table(store, "region_trials", **own)["region", "dwell_ms"]
    assert dict(dwell.rows()) == {"disc": 200, "wedge": 100, "ball": 150}
    moves = table(store, "region_transitions", **own)["from_region", "to_region"].rows()
    assert sorted(moves) == [("ball", "disc"), ("disc", "wedge"), ("wedge", "ball")]
    course = table(store, "time_courses", region="ball", group="scan").sort("bin_start_ms")
    assert course["mean"].to_list() == [0, 0, 0.25, 0.5]

    run("figures", store, "--out", "figures")
    texts = [
        "".join(ElementTree.parse(path).getroot().itertext()) for path in Path().glob("*/*.svg")
    ]
    assert any("Time from onset" in text and "<b>rest" in text for text in texts)
    first = next(Path("figures").iterdir())
    first.write_text("my own drawing")
    run("figures", store, "--out", "figures", status=2)
    assert first.read_text() == "my own drawing"


def test_each_trial_has_its_own_interest_areas(gaze, store):
    Path("aoi").mkdir()
    Path("aoi/two.ias").write_text("# A comment\nFREEHAND\t1\t0,0 99,0 0,99\tword\n")
    lines = []
    for at, area in ((1000, "RECTANGLE 1 200 0 300 100 word"), (5000, "FILE ../x/two.ias")):
        lines += [f"MSG {at} TRIALID {at}", f"START {at} LEFT EVENTS", f"MSG {at} !V IAREA {area}"]
        lines += [f"MSG {at} !V IMGLOAD TOP_LEFT a.png 0 0"]
        lines += [
            f"EFIX L {at} {at + 100} 100 20 20 9",
            f"EFIX L {at + 200} {at + 500} 300 250 20 9",
        ]
        lines += [f"END {at + 900}", f"MSG {at + 901} TRIAL_RESULT 0"]
    Path("a.asc").write_text("\n".join(lines))
    gaze("a.asc", "--interest-areas")
    found = table(store, "region_trials").sort("trial_index")["region", "dwell_ms"]
    assert found.rows() == [("1 word", 300), ("1 word", 100)]


def test_a_fixed_header_keeps_its_gaze_on_the_viewport_that_fits(gaze, store, site, cluster):
    url = site.page(
        "<h1 id=bar style='position:fixed;top:0;margin:0;height:80px;width:100%'>Bar</h1>"
        "<p style=height:1000px;margin:0></p><h2 id=low style=margin:0;height:600px>Low</h2>"
    )
    viewports = ["--viewport", "1280x720", "--viewport", "800x600", "--full-page"]
    run("pages", url, *viewports, "--run-id", "a", "--out", store, "--scheduler", cluster.address)
    late = pl.col("Recording timestamp [ms]") >= 500
    pl.DataFrame({"Recording timestamp [ms]": range(0, 1000, 10)}).with_columns(
        **{"Sensor": pl.lit("Eye Tracker"), "Presented Media name": pl.lit(url)},
        **{"Gaze point X [DACS px]": 30, "Gaze point Y [DACS px]": 20 + 180 * late},
        **{"Client area position X [px]": 0, "Client area position Y [px]": 0},
        **{"Viewport position X [px]": 0, "Viewport position Y [px]": 820},
    ).write_csv("export.tsv", separator="\t")
    gaze("export.tsv", "--pages-run", "a", "--screen", "800x600")
    assert table(store, "fixations")["y"].to_list() == [20, 1020]
    assert table(store, "fixation_regions")["region"].to_list() == ["#bar", "#low"]
    assert table(store, "stimuli")["width"].item() == 800
    said = gaze(
        "export.tsv", "--pages-run", "a", "--screen", "1920x1080", "--run-id", "b", status=1
    )
    assert "1920 px wide" in said


def test_a_polygon_of_many_corners_holds_what_its_ellipse_does():
    points = np.random.default_rng(0).uniform(0, (80, 40), (500, 2))
    turn = np.linspace(0, 2 * np.pi, 900)
    polygon = Region.polygon("", "", np.c_[40 + 40 * np.cos(turn), 20 + 20 * np.sin(turn)].ravel())
    inside = holds(Region("", "", 0, 0, 80, 40, "ellipse"), points)
    assert inside.mean() == pytest.approx(np.pi / 4, abs=0.05)
    assert (holds(polygon, points) == inside).all()
