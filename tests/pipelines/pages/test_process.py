"""`gazeline pages` from end to end."""

import gzip
import json
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pyarrow.dataset
import pytest
from PIL import Image

import gazeline
from benchmarks.serving import serving
from gazeline.example import SITE
from gazeline.inputs.files import Files
from gazeline.pipelines import all_tables
from gazeline.regions.boxes import boxes_of, corners, iou
from tests.rig.command import picture, run, statuses, table, top_texts
from tests.rig.site import Reply, plain

PICTURES = ["screenshot_path", "heatmap_path", "region_map_path", "summary_map_path"]
SHOP = "<title>Shop</title><h1 style=margin:200px;font-size:70px>Lanterns</h1><button>Buy</button>"


def mock_up(path, height=600):
    pixels = np.full((height, 800, 3), 255, np.uint8)
    pixels[200:280, 300:420] = np.random.default_rng(0).integers(0, 2, (80, 120, 1)) * (255, 0, 0)
    Image.fromarray(pixels).save(path)


def test_a_page_gives_tables_pictures_and_a_report(pages, site, store):
    url = site.page(SHOP)
    assert "Lanterns" in pages(url, f"{url}#again", "--run-id", "a")
    (page,) = table(store, "pages").to_dicts()
    assert (page["url"], page["status"], page["title"]) == (url, "ok", "Shop")
    assert [picture(store / page[name]).shape[1] for name in PICTURES] == [1280] * 4
    assert "Lanterns</h1>" in gzip.decompress((store / page["html_path"]).read_bytes()).decode()
    assert top_texts(store) == ["Lanterns", "Buy"]
    assert table(store, "scanpaths")["selector"][0] == "body > h1"
    stages = {it["stage"] for it in table(store, "runs")["stage_seconds"][0]}
    assert stages == {"plan", "capture", "saliency", "score", "compare", "publish"}
    for name in ("runs", "failures", "pages", "elements", "scanpaths"):
        files, count = f"{store}/{name}/**/*.parquet", len(table(store, name))
        assert duckdb.sql(f"select count(run_id) from '{files}'").fetchall() == [(count,)]
        assert pl.read_parquet(files).height == count
        assert (
            pyarrow.dataset.dataset(store / name).schema.names
            == all_tables()[name].arrow_schema.names
        )


def test_too_many_failures_change_the_exit_status_and_the_tables_are_there(pages, site, store):
    good, bad = site.page(SHOP), site.page(Reply("<h1>Sorry</h1>", 500))
    assert "75% of the items failed" in pages(good, bad, "gone.html", "ftp://a.example", status=1)
    assert statuses(store) == {
        good: "ok",
        bad: "http_error",
        "gone.html": "bad_input",
        "ftp://a.example": "bad_input",
    }
    assert table(store, "elements")["page_id"].n_unique() == 1
    assert "HTTP 500" in table(store, "failures", item=bad)["cause"].item()
    pages(good, bad, "--max-failure-rate", 0.5)


def test_an_unchanged_page_has_the_same_id_and_scores_and_costs_no_new_file(pages, site, store):
    url = site.page(SHOP)
    pages(url, "--run-id", "a")
    files = {path: path.stat().st_mtime_ns for path in store.glob("files/*/*")}
    pages(url, "--run-id", "b")
    first, second = (table(store, "elements", run_id=name).drop("run_id") for name in "ab")
    assert first.equals(second)
    assert {path: path.stat().st_mtime_ns for path in store.glob("files/*/*")} == files


def test_each_viewport_is_a_page(pages, site, store):
    pages(site.page(SHOP), "--viewport", "phone", "--viewport", "800x600")
    sizes = table(store, "pages").select("viewport", "width", "height").rows()
    assert sizes == [("phone", 390, 844), ("800x600", 800, 600)]


def test_a_full_page_with_100vh_a_sticky_header_and_a_lazy_image(pages, site, store):
    Image.new("RGB", (200, 200), "lime").save("lazy.png")
    site.add("/lazy.png", plain(Path("lazy.png").read_bytes(), "image/png"))
    screens = "".join(f"<section style=height:100vh><h1>Part {n}</h1></section>" for n in range(6))
    url = site.page(f"""<style>h1{{margin:0;padding:99px}}</style>
        <div style=position:fixed;top:0;width:100%;height:40px;background:red>Fixed</div>
        <div style=position:sticky;top:40px;height:40px;background:blue>Sticky</div>{screens}
        <img loading=lazy src=/lazy.png width=200 height=200 alt=Lazy style=display:block>""")
    pages("--full-page", url)
    (page,) = table(store, "pages").to_dicts()
    shot = picture(store / page["screenshot_path"])
    assert (len(shot), page["screens"]) == (40 + 6 * 900 + 200, 7)
    assert picture(store / page["heatmap_path"]).shape == shot.shape
    for colour in [(255, 0, 0), (0, 0, 255)]:
        assert (shot[:, 1200] == colour).all(axis=1).sum() == 40
    assert tuple(shot[-100, 100]) == (0, 255, 0)
    headings = table(store, "elements", tag="h1")
    assert headings.select("screen", "y").rows() == [(n + 1, 40 + 900 * n) for n in range(6)]
    assert table(store, "elements", rank=1)["screen"].to_list() == list(range(1, 8))
    assert table(store, "elements", text="Lazy").select("screen", "y").rows() == [(7, 5440)]


def test_a_screenshot_is_ranked_as_its_live_page_is():
    live = gazeline.score_page(SITE / "index.html")
    live.picture("screenshot").resize((2560, 1800)).save("home@2x.png")
    theirs, ours = (
        page.elements.drop_nulls("rank").sort("rank")
        for page in (live, gazeline.score_page("home@2x.png"))
    )
    overlap = iou(
        corners(boxes_of(theirs.head(5), "content_"))[:, None], corners(boxes_of(ours)) / 2
    )
    assert (overlap.max(axis=1) > 0.5).sum() >= 4
    assert set(ours["role"]) >= {"heading", "text", "button", "image"}


def test_a_picture_without_elements_gives_hotspots_or_scores_for_its_regions(pages, store):
    mock_up("home.png")
    pages("home.png", "--run-id", "a")
    best = table(store, "elements", rank=1).row(0, named=True)
    assert best["tag"] == "hotspot"
    assert 300 < best["x"] + best["width"] / 2 < 420
    Path("boxes.csv").write_text("name,x,y,w,h\ncorner,700,500,99,99\nlogo,280,180,160,120")
    pages("home.png", "--regions", "boxes.csv", "--run-id", "b")
    assert top_texts(store, run_id="b") == ["logo", "corner"]


def test_stored_captures_are_scored_again_with_no_browser(pages, site, store, monkeypatch):
    mock_up("home.png")
    pages(site.page(SHOP), "home.png", f"{site.origin}/gone", "--run-id", "a", status=1)
    site.hits.clear()
    monkeypatch.setenv("GAZELINE_BROWSER", "there-is-none")
    pages("--from-run", "a", "--run-id", "same", status=1)
    first, second = (table(store, "elements", run_id=it).drop("run_id") for it in ("a", "same"))
    assert first.equals(second)
    pages("--from-run", "a", "--run-id", "paper", "--method", "inagaki", status=1)
    again = table(store, "pages", run_id="paper").sort("status")
    assert again["status"].to_list() == ["http_error", "ok", "ok"]
    assert again["model"][1].startswith("itti")
    assert site.hits == []
    assert "no finished pages run b" in pages("--from-run", "b", status=2)


def test_a_finished_run_is_not_redone_and_other_settings_are_refused(pages, site):
    url = site.page(SHOP)
    pages(url, "--run-id", "a")
    assert "finished earlier" in pages(url, "--run-id", "a")
    output = pages(url, "--run-id", "a", "--model", "itti", status=2)
    assert 'model was "web" and is now "itti"' in output
    assert len(site.hits_on("/page")) == 1


def test_inputs_tables_and_pictures_on_s3(pages, bucket, site):
    mock_up("home.png")
    s3 = Files().filesystem(bucket)
    s3.put_file("home.png", f"{bucket}/in/home.png")
    s3.pipe_file(f"{bucket}/in/a.html", b"<link rel=stylesheet href=a.css><h1>A</h1><p>Unseen")
    s3.pipe_file(f"{bucket}/in/a.css", b"p {display: none}")
    s3.pipe_file(f"{bucket}/in/list.txt", f"home.png\na.html\n{site.page(SHOP)}".encode())
    store = f"{bucket}/store"
    pages(f"{bucket}/in/list.txt", out=store)
    assert set(statuses(store).values()) == {"ok"}
    assert table(store, "pages", url="a.html")["text"].item() == "A"
    assert s3.find(f"{store}/_staging") == []
    run("report", store, "--out", "copy")
    assert len(list(Path("copy").glob("files/*/*"))) == 12


def test_the_example_site_puts_its_headline_first(pages, store):
    pages(SITE / "index.html")
    assert top_texts(store)[0] == "Stay out after the sun goes in"
    assert json.loads(table(store, "runs")["settings"].item())["model"] == "web"


@pytest.mark.timeout(400)
def test_real_pages_are_ok(pages, shared, store):
    paths = (shared / "pages/pages.txt").read_text().split()[::3]
    with serving(shared / "pages") as origin:
        pages(*(f"{origin}/{path}" for path in paths))
    assert list(statuses(store).values()) == ["ok"] * 16
    assert len(table(store, "elements", rank=1)) == 16
