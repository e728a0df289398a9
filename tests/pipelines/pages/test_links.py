import json

import polars as pl
import pytest

from gazeline.pipelines.config import runner_for
from tests.rig.command import everything_in, run, statuses, table
from tests.rig.site import Reply, links, plain, redirect


def rendered(*paths):
    return (
        f"<h1>Shop</h1><div id=root></div>"
        f"<script>root.innerHTML = {json.dumps(links(*paths))}</script>"
    )


def paths(site, store):
    return sorted(url.removeprefix(site.origin) for url in table(store, "pages")["url"])


@pytest.fixture
def shop(site, other_site):
    site.add("/robots.txt", plain("User-agent: gazeline\nDisallow: /private"))
    unwanted = (other_site.origin, "/private", "/logout", "/a.pdf", "mailto:a@b.example", "#top")
    site.add("/shop", rendered("/shop/lamp", "/"))
    site.add("/blog", links("/blog/post", "/shop"))
    for path in ("/shop/lamp", "/blog/post"):
        site.add(path, rendered("/"))
    return site.add("/", rendered("shop", "/blog", *unwanted))


@pytest.mark.parametrize(
    ("options", "found"),
    [
        ("--depth 1", "/ /blog /shop"),
        ("--depth 2", "/ /blog /blog/post /shop /shop/lamp"),
        ("--depth 9 --max-pages 2", "/ /shop"),
        ("--depth 2 --exclude /blog*", "/ /shop /shop/lamp"),
        ("--depth 2 --include /*/*", "/blog/post /shop/lamp"),
    ],
)
def test_rendered_links_are_followed_within_the_site_and_loaded_once(
    pages, shop, site, other_site, store, options, found
):
    output = pages(shop, *options.split())
    assert paths(site, store) == found.split()
    assert f"{len(found.split())} pages in" in output
    loaded = [hit.path for hit in site.hits if hit.path not in ("/robots.txt", "/favicon.ico")]
    assert len(loaded) == len(set(loaded))
    assert other_site.hits == site.hits_on("/private") == site.hits_on("/logout") == []


def test_each_viewport_gets_the_pages_that_any_has_linked_to(pages, site, store):
    site.add("/a", "<h1>A</h1>")
    home = (
        f"<h1>Shop</h1><script>if (innerWidth >"
        f" 900) document.write({json.dumps(links('/a'))})</script>"
    )
    pages(site.add("/", home), "--depth", 1, "--viewport", "desktop", "--viewport", "phone")
    assert paths(site, store) == ["/", "/", "/a", "/a"]


def test_routes_after_a_hash_are_pages(pages, site, store):
    pages(site.add("/", rendered("#/", "#/news", "#top")), "--depth", 1)
    assert paths(site, store) == ["/", "/#/news"]


def test_a_named_host_that_redirects_to_another_name_of_the_machine_is_crawled(
    pages, shop, site, other_site, store
):
    pages(other_site.add("/", redirect(shop)), "--depth", 1)
    assert statuses(store) == dict.fromkeys(
        [f"{other_site.origin}/", f"{shop}shop", f"{shop}blog"], "ok"
    )


def test_a_stopped_crawl_goes_on_where_it_was(shop, site, store):
    def stop(progress):
        if site.hits_on("/blog") and progress.step == "plan":
            raise KeyboardInterrupt

    settings = {"depth": 2, "workers": 1}
    with pytest.raises(KeyboardInterrupt):
        runner_for("pages", [shop], str(store), settings, "night").run_all(stop)
    site.hits.clear()
    run("pages", shop, "--out", store, "--depth", 2, "--run-id", "night")
    assert len(paths(site, store)) == 5
    assert {hit.path for hit in site.hits} - {"/robots.txt", "/favicon.ico"} == {
        "/shop/lamp",
        "/blog/post",
    }


def test_a_retry_finds_the_pages_behind_one_that_had_failed(pages, shop, site, store):
    blog, site.routes["/blog"] = site.routes["/blog"], Reply("", 404)
    pages(shop, "--depth", 2, "--run-id", "night", status=1)
    site.add("/blog", blog)
    run("retry", "night", "--out", store)
    again = table(store, "pages").filter(pl.col("run_id") != "night")
    assert sorted(again["url", "status"].rows()) == [
        (f"{shop}blog", "ok"),
        (f"{shop}blog/post", "ok"),
    ]


def test_a_page_that_is_no_longer_linked_is_missing(pages, shop, site, store):
    pages(shop, "--depth", 2)
    site.add("/blog", links("/"))
    pages(shop, "--depth", 2)
    assert table(store, "missing_pages")["url"].to_list() == [f"{shop}blog/post"]


def test_a_links_secret_is_sent_and_not_stored(pages, site, store):
    site.add("/a", "<h1>Order</h1>")
    pages(site.add("/", links("/a?token=hunter2hunter2")), "--depth", 1)
    assert site.hits_on("/a?token=hunter2hunter2")
    assert b"hunter2" not in everything_in(store)
