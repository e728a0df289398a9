"""What a page costs in bytes and requests, and the pictures that are drawn only when asked for."""

import io
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import gazeline
from gazeline.pipelines.pages import report_pictures
from tests.rig.command import picture, table
from tests.rig.dashboard import reader

DRAWN = ["heatmap_path", "region_map_path", "summary_map_path"]
NOISE = """<canvas width=1200 height=500></canvas><script>
const pen = document.querySelector("canvas").getContext("2d");
const dots = pen.createImageData(1200, 500);
dots.data.forEach((_, at) => (dots.data[at] = at % 4 == 3 ? 255 : 100 + 14 * Math.random()));
pen.putImageData(dots, 0, 0)</script>"""


def test_pages_with_findings_are_drawn_first_and_any_other_on_demand(
    pages, site, store, monkeypatch
):
    monkeypatch.setattr(report_pictures, "MOST_PAGES", 2)
    urls = [site.add(f"/{n}", f"<h1>Coat {n}</h1><button>Buy</button>") for n in range(4)]
    pages(*urls, "--run-id", "all", "--pictures", "all")
    site.add("/3", "<h1>Coat 3</h1>")
    pages(*urls, "--run-id", "few")
    every, few = (table(store, "pages", run_id=name) for name in ("all", "few"))
    assert every[DRAWN].null_count().sum_horizontal().item() == 0
    assert few.drop_nulls(DRAWN)["url"].to_list() == [urls[0], urls[3]]
    assert few[DRAWN][0].equals(every[DRAWN][0])
    for column in DRAWN:
        drawn = gazeline.page_picture(store, urls[1], column.removesuffix("_path"))
        stored = picture(store / every[column][1])
        assert np.abs(np.asarray(drawn, float) - stored).mean() < 1.5
    shown = reader(store)(f"/picture/heatmap.jpg?page={few['page_id'][1]}")
    assert np.array_equal(picture(io.BytesIO(shown)), picture(store / every["heatmap_path"][1]))
    with pytest.raises(gazeline.InputError, match="has no page"):
        gazeline.page_picture(store, "elsewhere.html")


def test_a_heavy_screenshot_is_a_small_jpeg_and_keeps_its_true_contrasts(pages, site, store):
    words = "<p style='font:bold 15px sans-serif;color:{}'>Terms of delivery</p>".format
    html = f"<h1>Coats</h1>{words('#777')}{words('red')}<h2 style='color:white'>Unseen</h2>{NOISE}"
    pages(url := site.add("/", html), "--run-id", "a")
    pages("--from-run", "a", "--run-id", "again")
    site.add("/", html + "<p hidden>Something that does not show")
    pages(url, "--run-id", "b")
    path = store / table(store, "pages")["screenshot_path"][0]
    assert Image.open(path).format == "JPEG"
    assert path.stat().st_size < 100_000
    first, again = (table(store, "elements", run_id=name).drop("run_id") for name in ("a", "again"))
    assert first.equals(again)
    assert first.filter(tag="p")["contrast"].to_list() == [4.48, 4.0]
    assert first.filter(tag="h2")["rank"].item() is None
    assert table(store, "element_changes").is_empty()


def test_a_page_costs_few_requests_on_s3_and_no_more_as_nights_add_up(pages, site, s3, bucket):
    Path("pages.txt").write_text("\n".join(site.page(f"<h1>Coat {n}</h1>") for n in range(3)))
    nights = []
    s3.intercept = lambda request: nights[-1].append(request["PATH_INFO"])
    for _ in range(4):
        nights.append([])
        pages("pages.txt", "--pictures", "report", out=bucket)
    s3.intercept = None
    files = [sum("/files/" in path for path in night) for night in nights]
    drawing = 3 + 1 + 3  # Reading the capture, looking for its pictures, and writing them.
    assert files == [3 * (4 + drawing), *[3 * (2 + 1)] * 3]
    records = [sum("/runs/" in path for path in night) for night in nights]
    assert records[3] == records[2]
    assert gazeline.scan(bucket, "pages").select(pl.len()).collect().item() == 12
