"""`gazeline gaze` from end to end, on data whose answers are known."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import gazeline
from benchmarks.synthetic import synthetic_gaze, write_asc
from gazeline.inputs.files import Files
from tests.rig.command import picture, run, table

FIXATIONS = """participant,stimulus,start_ms,end_ms,x,y
ann,a.png,0,200,50,50
ann,a.png,250,450,60,50
ann,a.png,500,800,300,200
ann,a.png,2900,3400,50,60
ann,a.png,3500,3600,-20,50
bob,a.png,100,400,300,200
"""
REGIONS = "name,x,y,w,h\nlogo,0,0,100,100\nphoto,200,100,200,200\nfooter,0,280,100,20"


@pytest.fixture
def gaze(cluster, store):
    def command(*arguments, out=store, status=0):
        return run("gaze", *arguments, "--out", out, "--scheduler", cluster.address, status=status)

    return command


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(exist_ok=True)
        if isinstance(content, str):
            Path(name).write_text(content)
        else:
            Image.fromarray(content).save(name)


def blob(x, y):
    rows, columns = np.mgrid[:300, :400]
    return (255 * np.exp(-((columns - x) ** 2 + (rows - y) ** 2) / 1800)).astype(np.uint8)


def test_regions_get_counts_dwell_first_looks_revisits_and_viewers(gaze, store):
    write({"looks.csv": FIXATIONS, "boxes.csv": REGIONS, "shown/A.PNG": blob(300, 200)})
    options = ["looks.csv", "--regions", "boxes.csv", "--stimuli", "shown"]
    gaze(*options, "--run-id", "all")
    figures = [
        "region",
        "fixation_count",
        "dwell_ms",
        "time_to_first_fixation_ms",
        "revisits",
        "share_looked",
    ]
    assert table(store, "region_gaze")[figures].rows() == [
        ("logo", 3, 900, 0, 1, 0.5),
        ("photo", 2, 600, 300, 0, 1),
        ("footer", 0, 0, None, 0, 0),
    ]
    shares, seen = table(store, "region_gaze")["predicted_share", "seen_probability"]
    assert (shares < seen).all()
    assert shares.arg_sort().equals(seen.arg_sort())
    assert table(store, "region_trials", region="logo")["participant", "dwell_ms"].rows() == [
        ("ann", 900),
        ("bob", 0),
    ]
    assert table(store, "fixation_regions", region="logo")["fixation"].to_list() == [1, 2, 4]
    (stimulus,) = table(store, "stimuli").to_dicts()
    assert (stimulus["fixations"], stimulus["fixations_off_image"]) == (5, 1)
    assert picture(store / stimulus["heatmap_path"]).shape == (300, 400, 3)
    gaze(*options, "--to", 3, "--run-id", "early")
    assert table(store, "region_gaze", run_id="early", region="logo")["dwell_ms"].item() == 500
    assert table(store, "fixations", run_id="early")["included"].sum() == 5


def test_own_maps_stand_beside_models_and_baselines_and_the_papers_tests(gaze, store):
    random, lines, marks = (
        np.random.default_rng(0),
        ["subject,image,order,x,y"],
        ["participant,stimulus,order,x,y"],
    )
    for number, centre in enumerate(random.uniform(60, 240, (6, 2))):
        write({f"shown/{number}.png": blob(*centre), f"truth/{number}.png": blob(*centre)})
        points = random.normal(centre, 15, (30, 2)).round(1)
        lines += [f"s{n // 10},{number},{n % 10 + 1},{x},{y}" for n, (x, y) in enumerate(points)]
        marks += [f"s0,{number}.png,1,{centre[0]},{centre[1]}", f"s0,{number}.png,2,399,299"]
    write({"looks.csv": "\n".join(lines), "marks.csv": "\n".join(marks)})
    output = gaze(
        "looks.csv",
        "--stimuli",
        "shown",
        "--maps",
        "truth",
        "--model",
        "prior",
        "--marks",
        "marks.csv",
    )
    assert "fitted_prior" in output

    nss = table(store, "metrics", metric="nss")
    overall = {row["model"]: row for row in nss.filter(pl.col("stimulus").is_null()).to_dicts()}
    assert overall.keys() == {"prior", "truth", "fitted_prior", "human"}
    assert overall["fitted_prior"]["high"] < overall["truth"]["low"] < overall["truth"]["value"]
    fixations = table(store, "fixations").partition_by("stimulus")
    maps = [picture(f"truth/{number}.png")[..., 0] for number in range(6)]
    by_api = gazeline.evaluate(maps[0], fixations[0], other_fixations=pl.concat(fixations[1:]))
    for metric, value in table(store, "metrics", model="truth", stimulus="0.png")[
        "metric", "value"
    ].rows():
        assert metric == "information_gain" or value == pytest.approx(by_api[metric], abs=1e-5)

    x, y = fixations[0].filter(fixation=1)["x", "y"].to_numpy().astype(int).T
    scaled = [100.0 * it[y, x].mean() / it.max() for it in maps]
    first = table(store, "fixation_saliency", model="truth", stimulus="0.png", fixation=1)
    assert first["observed", "shuffled"].row(0) == pytest.approx(
        (scaled[0], np.mean(scaled[1:])), abs=0.5
    )
    anova = table(store, "statistics", model="truth", analysis="anova")
    assert anova["df1", "df2"].rows() == [(9, 90), (1, 10), (9, 90)]
    matches = table(store, "statistics", model="truth", analysis="marked_in_top", term="top 3")
    assert matches["n", "estimate", "ratio"].row(0) == (6, 1, 0.5)
    assert "F(9, 90)" in Path(run("report", store).strip()).read_text("utf-8")


def test_samples_give_events_and_quality_and_a_bad_file_is_one_failure(gaze, store):
    made = synthetic_gaze(20, noise_px=2)
    Path("lab").mkdir()
    write_asc(Path("lab/a.asc"), made)
    Path("lab/a.asc").write_text(Path("lab/a.asc").read_text().replace("RATE\t1000", "RATE\t500"))
    lost = pl.col("time_ms").is_between(1000, 1199)
    made.samples.with_columns(pl.when(~lost).then(pl.col("x", "y"))).write_csv("lab/b.csv")
    write({"lab/broken.csv": "Nothing here", "lab/README.txt": "Our study"})
    assert "broken.csv" in gaze("lab", "--max-loss", 0.01, "--run-id", "a", status=1)
    first, second = table(store, "recordings").to_dicts()
    assert (first["rate_hz"], first["declared_rate_hz"], first["fixations"]) == (1000, 500, 20)
    assert first["precision"] == pytest.approx(4, rel=0.05)
    assert first["precision_deg"] == pytest.approx(4 / 41, rel=0.05)
    assert second["loss"] == pytest.approx(200 / len(made.samples))
    assert table(store, "trials")["excluded"].to_list() == [None, "loss"]
    assert table(store, "blinks")["duration_ms"].to_list() == [200]
    assert len(table(store, "saccades", recording_id=first["recording_id"])) == 19
    assert table(store, "failures")["item"].to_list() == ["lab/broken.csv"]
    gaze("lab/a.asc", "--detector", "vendor", "--run-id", "vendor")
    assert table(store, "fixations", run_id="vendor")["x"].equals(made.fixations["x"].round(1))


def test_a_picture_smaller_than_the_screen_is_placed_only_when_told_how(gaze, store):
    write({"looks.csv": "start_ms,end_ms,x,y\n0,100,0.5,0.25", "a.png": blob(1, 1)})
    options = ["looks.csv", "--stimuli", "a.png", "--screen", "800x400"]
    assert "--fit centre" in gaze(*options, "--run-id", "unsure", status=1)
    assert table(store, "fixations")["x", "unit"].rows() == [(0.5, "fraction")]
    gaze(*options, "--fit", "centre", "--run-id", "told")
    assert table(store, "fixations", run_id="told")["x", "y", "unit"].rows() == [(200, 50, "px")]


def test_the_elements_of_a_pages_run_with_pro_labs_scroll_offsets(gaze, pages, site, store):
    url = site.page(
        "<h1 id=top style=height:1000px;margin:0>Top</h1><h2 id=low style=margin:0>Low</h2>"
    )
    pages(url, "--full-page", "--run-id", "shots")
    scrolled = pl.col("Recording timestamp [ms]") >= 500
    pl.DataFrame({"Recording timestamp [ms]": range(0, 1000, 10)}).with_columns(
        **{"Sensor": pl.lit("Eye Tracker"), "Presented Media name": pl.lit(url)},
        **{"Gaze point X [DACS px]": 70 + 200 * scrolled, "Gaze point Y [DACS px]": 200},
        **{"Client area position X [px]": 20, "Client area position Y [px]": 100},
        **{"Viewport position X [px]": 0, "Viewport position Y [px]": 910 * scrolled},
    ).write_csv("export.tsv", separator="\t")
    gaze("export.tsv", "--pages-run", "shots")
    assert table(store, "fixations")["x", "y"].rows() == [(50, 100), (250, 1010)]
    assert table(store, "fixation_regions")["region"].to_list() == ["#top", "#low"]
    assert table(store, "statistics", term="top 3")["model"].item() == "pages run shots"


def test_an_address_stands_for_its_page_and_not_for_a_journey_from_it(gaze, pages, site, store):
    url = site.page(f"<a href={site.page('<h1>Elsewhere</h1>')}>Onward</a>")
    steps = '[{click = "a"}, {capture = "there"}]'
    write({"j.toml": f'[[journeys]]\nname = "j"\nurl = "{url}"\nsteps = {steps}'})
    pages(url, "--config", "j.toml", "--run-id", "shots")
    write({"looks.csv": f"stimulus,start_ms,end_ms,x,y\n{url},0,200,15,15"})
    gaze("looks.csv", "--pages-run", "shots")
    assert table(store, "region_gaze", fixation_count=1)["text"].to_list() == ["Onward"]


def test_everything_on_s3_and_a_stimulus_with_no_fixation_on_it(gaze, bucket):
    write(
        {
            "looks.csv": FIXATIONS + "bob,b.png,0,100,900,900\nbob,pause,0,100,5,5",
            "a.png": blob(9, 9),
        }
    )
    for local, name in [
        ("looks.csv", "looks.csv"),
        ("a.png", "shown/a.png"),
        ("a.png", "shown/b.png"),
    ]:
        Files().filesystem(bucket).put_file(local, f"{bucket}/{name}")
    store = f"{bucket}/store"
    gaze(f"{bucket}/looks.csv", "--stimuli", f"{bucket}/shown", out=store)
    assert table(store, "stimuli")["status"].to_list() == ["ok", "ok", "no_picture"]
    nss = table(store, "metrics", model="web", metric="nss")
    assert nss["stimuli"].to_list() == [1, 0, 1]
    assert nss["value"].to_list() == [nss["value"][0], None, nss["value"][0]]


def test_a_folder_of_every_real_export(gaze, shared, store):
    gaze(shared / "trackers")
    recordings = table(store, "recordings")
    assert recordings["file"].n_unique() == 26
    assert recordings.filter(pl.col("file").str.contains("pupil_neon"))["samples"].to_list() == [
        1788
    ]


def test_the_shuffle_gives_the_same_in_many_partitions_as_in_one(gaze, store, monkeypatch):
    for number, names in enumerate(["ab", "bc", "d"]):
        rows = (
            f"p{number},{name},{at}00,{at}90,{at}5,{number}5" for name in names for at in (1, 2, 3)
        )
        write({f"in/{number}.csv": "\n".join([FIXATIONS.splitlines()[0], *rows])})
    write({"boxes.csv": REGIONS} | {f"shown/{name}.png": blob(ord(name), 50) for name in "abcd"})
    options = ["in", "--regions", "boxes.csv", "--stimuli", "shown", "--model", "spectral"]
    assert "1 partition" in gaze(*options, "--run-id", "one")
    monkeypatch.setattr("gazeline.pipelines.gaze.shuffle.ROWS_AT_ONCE", 5)
    assert "4 partitions" in gaze(*options, "--run-id", "many")
    assert table(store, "stimuli", run_id="many")["fixations"].to_list() == [3, 6, 3, 3]
    for name in ("stimuli", "metrics", "region_gaze"):
        one, many = (table(store, name, run_id=run_id).drop("run_id") for run_id in ("one", "many"))
        assert one.equals(many)
