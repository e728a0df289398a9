"""The dashboard in Chromium."""

from pathlib import Path

import httpx
import polars as pl
import psutil
import pytest
from playwright.sync_api import expect

from gazeline.inputs.files import Files
from gazeline.regions.files import read_regions
from tests.rig.command import run, table, top_texts
from tests.rig.dashboard import Dashboard, chromium, fits_its_window

NASTY = '=1+1 **bold** <img src=http://localhost:9/a> </script> "quoted"'
HOME = "Emberlight: lanterns for long evenings"


@pytest.fixture(scope="module")
def viewer():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="module")
def filled(viewer, demo):
    with Dashboard(viewer, demo[0]) as dashboard:
        yield dashboard


@pytest.fixture
def nights(demo):
    """The ids of the run and the home page, on each night."""
    home = table(demo[0], "pages", title=HOME, viewport="desktop").sort("captured_at")
    return home["run_id", "page_id"].to_dicts()


def test_the_address_holds_the_run_the_search_the_picture_and_the_element(filled, demo, nights):
    page, ranked = filled.page, top_texts(demo[0], **nights[0])

    def is_lit(rank):
        filled.shows(f"Over the nights: {ranked[rank - 1][:30]}")
        expect(page.locator("tr[aria-current=true] .rank")).to_have_text(str(rank))
        expect(page.locator("rect[aria-current=true]")).to_contain_text(f"{rank}. ")
        expect(page.get_by_label("Run")).to_have_value(nights[0]["run_id"])

    filled.go("")
    assert f"run={nights[1]['run_id']}" in page.url
    with page.expect_navigation():
        page.get_by_label("Run").select_option(nights[0]["run_id"])
    filled.enter("Filter pages", "long EVENINGS")
    page.reload()
    filled.click(page.locator(".listing tbody a"))
    filled.click(page.locator(".ranks tr").nth(4))
    is_lit(4)
    filled.click(page.locator("rect", has_text="3. ").first)
    is_lit(3)
    filled.click(page.locator(".ranks tr").nth(4))
    filled.click(page.get_by_role("button", name="Scanpath"))
    page.reload()
    is_lit(4)
    expect(page.locator(".path circle")).to_have_count(5)
    page.go_back()
    page.go_back()
    is_lit(3)
    for view in ("Gaze", "Terms", "Changes"):
        filled.open(view)
    expect(page.get_by_label("Run")).to_have_value(nights[0]["run_id"])


def test_areas_are_drawn_named_and_saved(filled, nights):
    page = filled.page
    filled.go(f"areas?page={nights[1]['page_id']}")
    shown = page.locator(".screenful").bounding_box()
    page.mouse.move(shown["x"] + shown["width"] / 8, shown["y"] + shown["height"] / 4)
    page.mouse.down()
    page.mouse.move(shown["x"] + shown["width"] / 2, shown["y"] + shown["height"] / 2, steps=3)
    with page.expect_navigation():
        page.mouse.up()
    filled.enter("Name", "<b>Hero")
    page.reload()
    filled.shows("seen by ")
    expect(page.locator("svg text")).to_have_text("<b>Hero")
    [[area]] = read_regions(Files(), str(filled.download("regions"))).by_stimulus.values()
    assert area.name == "<b>Hero"
    assert (area.x, area.width) == pytest.approx((160, 480), abs=3)


def test_a_finding_leads_to_its_changes_and_a_change_to_its_history(filled):
    page = filled.page
    filled.go("pages")
    filled.shows("pushed 'Add to basket' off", "5 pages like", "1 page strays")
    expect(page.locator(".template .quiet a").last).to_have_text("Emberlight: a loose handle")
    filled.click(page.get_by_role("link", name="Its changes"))
    page.locator(".change summary", has_text="Add to basket").first.click()
    page.wait_for_url("**#change-*")
    page.reload()
    expect(page.locator(".change[open] rect")).to_have_count(1)
    filled.click(page.locator(".change[open]").get_by_role("link", name="Its history"))
    filled.shows("Over the nights: Add to basket", "not seen")


def test_the_pages_sort_by_the_watched_element(filled):
    filled.go("pages")
    for first in ("Emberlight: shop", HOME):
        filled.click(filled.page.get_by_role("button", name="Watched"))
        expect(filled.page.locator(".listing tbody a").first).to_have_text(first)


def test_any_word_is_explained_and_the_plot_stays_turned(filled, demo):
    page = filled.page
    assert "Sky" not in table(demo[0], "term_vectors")["term"]
    filled.go("terms")
    filled.enter("Word", "Sky")
    filled.shows("\u201cSky\u201d in", "Other pages that use it most")
    filled.enter("Word", "lantern")
    for slider in ("Turn the plot", "Image wanted"):
        with page.expect_navigation():
            page.get_by_role("slider", name=slider).press("Home")
    expect(page.get_by_role("slider", name="Turn")).to_have_value("-45")
    expect(page.get_by_text("image in")).to_have_count(0)
    source = page.locator(".background a").first
    title = source.text_content()
    filled.click(source)
    filled.shows(f"\u201d in {title}")
    filled.enter("Word", "zeppelin")
    filled.shows("No page of this run has this word.")


def test_every_view_and_report_fits_a_phone_and_has_its_pictures(filled, demo, nights):
    page, runs = filled.page, table(demo[0], "runs")
    reviewed = runs.filter(pl.col("run_id").str.starts_with("mock-up-b"))["run_id"].item()
    views = ["pages", "changes", "gaze", "drives", "terms", "runs", f"review?run={reviewed}"]
    addresses = [
        f"{filled.origin}/{view}" for view in (*views, f"pages?page={nights[1]['page_id']}")
    ]
    addresses += [(demo[0] / path).as_uri() for path in runs["report_path"]]
    load = """async () => {
        const pictures = [...document.images];
        for (const picture of pictures) picture.loading = "eager";
        await Promise.all(pictures.map((picture) => picture.decode()));
    }"""
    phone = page.context.browser.new_page(viewport={"width": 390, "height": 844})
    for address in addresses:
        assert phone.goto(address).ok
        phone.evaluate(load)
        assert fits_its_window(phone), address
    phone.close()


def test_it_listens_on_loopback_and_serves_only_its_own(filled, demo):
    filled.go("runs")
    connections = filled.process.net_connections()
    assert {it.laddr.ip for it in connections if it.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
    assert filled.strays == []
    with httpx.Client(base_url=filled.origin, trust_env=False) as client:
        assert client.get("/pages", headers={"Host": "shop.example"}).status_code == 400
        for name in ("inputs/index.html", table(demo[0], "pages")["html_path"].drop_nulls()[0]):
            assert client.get(f"/store/{name}").status_code == 404
        clip = table(demo[0], "drives")["video_path"].item()
        piece = client.get(f"/store/{clip}", headers={"Range": "bytes=4-99"})
        assert piece.content == (demo[0] / clip).read_bytes()[4:100]


def test_a_store_on_s3_with_markup_for_text_and_views_that_are_empty(viewer, pages, site, bucket):
    text = NASTY.replace("<", "&lt;")
    pages(site.page(f"<title>{text}</title><h1>{text}</h1>"), out=bucket)
    with Dashboard(viewer, bucket) as dashboard:
        dashboard.go("")
        dashboard.click(dashboard.page.get_by_role("link", name=NASTY))
        dashboard.shows(f"Over the nights: {NASTY[:40]}", "captured once")
        dashboard.page.locator(".screenful img").evaluate("it => it.decode()")
        rows = pl.read_csv(dashboard.download("elements"))
        assert rows.filter(rank=1)["title", "text"].row(0) == (f"'{NASTY}",) * 2
        for view in ("Gaze", "Drives", "Terms"):
            dashboard.open(view, f"gazeline {view.lower()} ")
        assert dashboard.strays == []
    copy = viewer.new_page()
    copy.goto(Path(run("report", bucket, "--out", "copy").strip()).as_uri())
    expect(copy.locator(".page h2")).to_have_text(NASTY)
    for label in ("Heat map", "Summary", "Screenshot", "Regions"):
        copy.get_by_role("button", name=label).click()
        copy.locator(".page img:visible").evaluate("it => it.decode()")


def test_a_missing_store_and_a_taken_port_are_named(site, demo):
    assert "try `gazeline demo`" in run("dashboard", ".", status=2)
    assert "--port" in run("dashboard", demo[0], "--port", site.server_port, status=2)
