import csv
import io
from pathlib import Path

import polars as pl
import psutil
import pytest
from gazeline.dashboard.queries import element_history, page_history
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect

from gazeline.inputs.files import Files
from gazeline.regions.files import read_regions
from gazeline.store.exports import as_csv
from gazeline.store.store import Store
from tests.rig.command import run, table, top_texts
from tests.rig.dashboard import Dashboard, chromium

NASTY = "=1+1 **bold** <img src=http://localhost:9/a> ![b](http://localhost:9/b) :red[c]"


@pytest.fixture(scope="module")
def viewer():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def filled(viewer, demo):
    with Dashboard(viewer, demo[0]) as dashboard:
        yield dashboard


def point_and_click(page, target, down_px):
    """Grids take a click only once the pointer has rested on them."""
    page.wait_for_timeout(1500)
    box = target.bounding_box()
    page.mouse.move(box["x"] + 200, box["y"] + down_px, steps=4)
    page.wait_for_timeout(700)
    page.mouse.click(box["x"] + 205, box["y"] + down_px, delay=50)


def test_a_page_is_found_opened_and_its_elements_are_tied_to_their_boxes(filled, demo):
    home = table(
        demo[0], "pages", title="Emberlight: lanterns for long evenings", viewport="desktop"
    )
    latest = home.sort("captured_at").select("run_id", "page_id").row(-1, named=True)
    page, ranked = filled.page, top_texts(demo[0], **latest)
    filled.open("Pages", "Emberlight: lantern care")
    page.get_by_placeholder("Search titles").fill("long EVENINGS")
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Open (")).to_have_count(1)
    page.get_by_role("button", name="Open (").click()
    filled.shows(f"Over the nights: {ranked[0][:30]}")
    page.locator("rect[data-index='2']").click()
    filled.shows(f"Over the nights: {ranked[2][:30]}")
    point_and_click(page, page.get_by_test_id("stDataFrame"), 33 * 4.5)
    filled.shows(f"Over the nights: {ranked[3][:30]}")
    page.get_by_text("Scanpath").click()
    expect(page.locator("svg:has(image) circle")).to_have_count(5)

    page.get_by_text("Draw areas").click()
    filled.shows("Drag on the picture")
    shown = page.locator("svg image").bounding_box()
    page.mouse.move(shown["x"] + shown["width"] / 8, shown["y"] + shown["height"] / 4)
    page.mouse.down()
    page.mouse.move(shown["x"] + shown["width"] / 2, shown["y"] + shown["height"] / 2, steps=3)
    page.mouse.up()
    filled.shows(", seen by ")
    page.get_by_label("Name").fill("<b>Hero")
    page.keyboard.press("Enter")
    expect(page.locator("svg text")).to_have_text("<b>Hero")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download regions").click()
    [[area]] = read_regions(Files(), str(download.value.path())).by_stimulus.values()
    assert area.name == "<b>Hero"
    assert (area.x, area.width) == pytest.approx((160, 480), abs=3)


def test_the_other_views_show_the_demo(filled):
    filled.open("Changes", "Broken watches", "Download element changes")
    filled.open("Gaze", "Download metrics")
    for tab, last in {
        "Stimuli and regions": "region gaze",
        "First fixations": "statistics",
        "Data quality": "recordings",
    }.items():
        filled.page.get_by_role("tab", name=tab).click()
        filled.shows(f"Download {last}")
    filled.open("Drives", "1. Track", "measured gaze on it")
    filled.page.get_by_role("tab", name="Against measured gaze").click()
    filled.shows("Download metrics")
    expect(filled.page.locator("td", has_text="Not looked at")).to_have_count(1)
    filled.open("Runs", "Nothing failed.")


def test_the_sliders_and_the_word_change_the_background(filled):
    filled.open("Terms", "the chorus of the frogs")
    filled.page.get_by_role("slider", name="Auditory").press("Home")
    expect(filled.page.get_by_role("heading", name="Audio")).to_have_count(0)
    filled.page.get_by_placeholder("Any word").fill("zeppelin")
    filled.page.keyboard.press("Enter")
    filled.shows("terms --explain WORD")


def test_it_listens_on_loopback_and_asks_nothing_of_any_other_host(filled):
    filled.open("Runs", "Nothing failed.")
    connections = filled.process.net_connections()
    assert {it.laddr.ip for it in connections if it.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert filled.strays == []


def test_a_store_on_s3_with_markup_for_text_and_views_that_are_empty(viewer, pages, site, bucket):
    text = NASTY.replace("<", "&lt;")
    pages(site.page(f"<title>{text}</title><h1>{text}</h1>"), out=bucket)
    with Dashboard(viewer, bucket) as dashboard:
        dashboard.open("Pages", NASTY)
        dashboard.page.get_by_role("button", name="Open (").click()
        dashboard.shows(f"Over the nights: {NASTY[:40]}", "captured once")
        with dashboard.page.expect_download() as download:
            dashboard.page.get_by_role("button", name="Download elements").click()
        assert f'"\'{NASTY}"' in Path(download.value.path()).read_text("utf-8-sig")
        for view, command in {
            "Changes": "pages",
            "Gaze": "gaze",
            "Drives": "drives",
            "Terms": "terms",
        }.items():
            dashboard.open(view, f"gazeline {command} ")
        assert dashboard.strays == []


def test_a_missing_store_and_a_taken_port_are_named(site, demo):
    assert "no Gazeline store" in run("dashboard", "nowhere", status=2)
    assert "--port" in run("dashboard", demo[0], "--port", site.server_port, status=2)


@given(st.text("=+-@\t\r\n \"',a1"))
def test_no_cell_of_a_download_starts_as_a_formula(text):
    data = as_csv(pl.DataFrame({"text": [text], "notes": [[text]], "number": [-1]}))
    _, (*cells, number) = csv.reader(io.StringIO(data.decode("utf-8-sig"), newline=""))
    assert all(
        it in (text, f"'{text}") and not it.lstrip().startswith(tuple("=+-@")) for it in cells
    )
    assert number == "-1"


def test_an_elements_history_follows_it_through_a_new_selector_and_shows_a_gap(pages, site, store):
    buy, other = "<button>Buy</button>", "<button>Help</button>"
    for night, html in enumerate((buy + other, other, other + buy)):
        pages(site.add("/", f"<h1>Coat</h1>{html}"), "--run-id", night)
    rows = table(store, "elements", text="Buy").sort("run_id")
    history = page_history(Store.at(store), rows["page_id"][0])
    first, last = rows["attention_share"]
    for element in rows.to_dicts():
        assert element_history(history, element)["attention_share"].to_list() == [first, None, last]
