"""A night that loses pages says so."""

from pathlib import Path

import pytest

from tests.rig.command import run, statuses, table
from tests.rig.site import Reply, plain


@pytest.fixture
def shop(site):
    """A home page, and a sitemap of two products."""
    products = [site.add(f"/p/{name}", f"<h1>{name}</h1>") for name in ("coat", "hat")]
    site.add("/sitemap.xml", plain("\n".join(products)))
    Path("gazeline.toml").write_text('[[watches]]\nselector = "h1"\nurl = "/p/*"')
    return site.add("/", "<h1>Shop</h1>"), *products


@pytest.mark.parametrize(
    ("path", "reply"),
    [
        ("/sitemap.xml", Reply("Sorry", 500)),
        ("/sitemap.xml", Reply("No", 403)),
        ("/sitemap.xml", plain("<urlset><url><loc>http://loc")),
        ("/sitemap.xml", plain("")),
        ("/robots.txt", Reply("Sorry", 500)),
    ],
    ids=["500", "403", "cut off", "empty", "robots.txt"],
)
def test_a_sitemap_that_cannot_be_read_fails_the_run(pages, site, shop, store, path, reply):
    site.add(path, reply)
    output = pages(shop[0], "--sitemaps", "--max-failure-rate", 0.99, status=1)
    assert table(store, "failures", stage="discover")["item"].item() == site.origin + path
    assert path in output


@pytest.mark.parametrize("reply", [Reply("No", 404), "<h1>Any address gives the app</h1>"])
def test_a_site_need_not_have_a_sitemap(pages, site, shop, reply):
    site.add("/sitemap.xml", reply)
    Path("gazeline.toml").unlink()
    assert "1 ok" in pages(shop[0], "--sitemaps")


def test_missing_pages_are_named_and_break_their_watch_until_they_return(pages, site, shop, store):
    home, *products = shop
    pages(home, "--sitemaps", "--run-id", "n1")
    assert " missing:" not in pages(home, "--run-id", "a-look-at-one-page")
    sitemap = site.routes.pop("/sitemap.xml")
    output = pages(home, "--sitemaps", "--run-id", "n2", status=3)
    assert f"2 pages of run n1 are missing: {products[0]}, {products[1]}" in output
    assert table(store, "missing_pages")["url"].to_list() == products
    assert table(store, "watches", run_id="n2")["status"].to_list() == ["page_missing"] * 2
    assert products[1] in (store / "reports/n2/report.html").read_text()

    output = run("compare", "n1", "n2", "--out", store, status=3)
    assert products[0] in output
    assert "No element has changed" not in output

    assert "2 watches are broken" in pages(home, "--sitemaps", status=3)
    site.add("/sitemap.xml", sitemap)
    assert " missing:" not in pages(home, "--sitemaps")


def test_what_went_during_an_outage_is_missing_after_it(pages, site, shop, store):
    pages(shop[0], "--sitemaps", "--run-id", "n1")
    site.add("/sitemap.xml", Reply("Sorry", 500))
    pages(shop[0], "--sitemaps", status=1)
    site.add("/sitemap.xml", plain(shop[1]))
    assert f"1 page of run n1 is missing: {shop[2]}" in pages(shop[0], "--sitemaps", status=3)


def test_a_renamed_catalogue_that_loses_a_watched_row(pages, site, store):
    urls = [site.page("<h1>Hi</h1>") for _ in range(3)]
    Path("monday.csv").write_text("url,watch\n" + "".join(f"{url},h1\n" for url in urls))
    Path("tuesday.csv").write_text("url,watch\n" + "".join(f"{url},h1\n" for url in urls[:2]))
    pages("monday.csv")
    assert " missing:" not in pages(site.page("Another job"))
    assert f"missing: {urls[2]}" in pages("tuesday.csv", status=3)
    pages("tuesday.csv")


def test_a_dated_catalogue_that_is_cut_short(pages, site):
    urls = [site.page("Hi") for _ in range(3)]
    Path("2027-01-04.txt").write_text("\n".join(urls))
    Path("2027-01-05.txt").write_text(urls[0])
    pages("2027-01-04.txt", "--run-id", "n1")
    assert "2 pages of run n1 are missing" in pages("2027-01-05.txt")


def test_two_jobs_on_parts_of_one_site_do_not_miss_each_others_pages(pages, shop):
    Path("gazeline.toml").unlink()
    outputs = [pages(shop[0], "--sitemaps", "--include", it) for it in ("/p/coat", "/p/hat") * 2]
    assert [" missing:" in output for output in outputs[2:]] == [False, False]


def test_small_runs_between_two_crawls_cost_no_baseline(pages, site, store, monkeypatch):
    monkeypatch.setattr("gazeline.pipelines.pages.baselines.LOOK_BACK_RUNS", 2)
    urls = [site.page(f"<h1>{n}</h1>") for n in range(4)]
    pages(*urls, "--run-id", "crawl")
    for _ in range(3):
        pages(urls[0])
    pages(*urls, "--run-id", "next")
    assert table(store, "pages", run_id="next")["compared_run_id"].to_list()[1:] == ["crawl"] * 3
    assert set(statuses(store).values()) == {"ok"}


def test_a_blank_night_is_no_baseline(pages, site, store):
    shop = "<h1>Lanterns</h1><button>Buy</button>"
    for night, html in enumerate([shop, "<div id=root></div><script src=/app.js></script>", shop]):
        pages(site.add("/", html), "--run-id", f"n{night}", status=night % 2)
    rows = table(store, "pages").sort("run_id")
    assert rows["status", "compared_run_id"].rows() == [("ok", None), ("blank", None), ("ok", "n0")]
    assert rows["failed_requests"][1].to_list() == [f"script {site.origin}/app.js (HTTP 404)"]
    assert (store / rows["screenshot_path"][1]).is_file()
    assert table(store, "element_changes").is_empty()
