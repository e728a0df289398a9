"""A blip costs nothing, and a host that is waiting holds no tab."""

import itertools
import os
import signal
import time
from pathlib import Path

import pytest

from tests.rig.clips import write_clip
from tests.rig.command import finish, run, start, statuses, table, wait_until
from tests.rig.site import NEVER, RESET, Reply, Site, plain, redirect


def at_first(*replies, then="<h1>Hi</h1>"):
    answers = itertools.chain(replies, itertools.repeat(then))
    return lambda hit: next(answers)


@pytest.mark.parametrize(
    "blip",
    [
        Reply("Oops", 500),
        Reply("Down", 502),
        Reply("Down", 503, {"Retry-After": "3600"}),
        RESET,
        Reply("<h1>Half", headers={"Content-Length": 999, "Connection": "close"}),
        NEVER,
    ],
    ids=["500", "502", "an hour", "reset", "cut off", "time-out"],
)
def test_a_page_that_fails_twice_is_tried_again(pages, site, store, blip):
    urls = [site.page(at_first(blip, blip)), site.page("<h1>Hi</h1>"), site.page("<h1>Hi</h1>")]
    pages(*urls, "--timeout", 3 if blip is NEVER else 30)
    assert table(store, "pages")["url", "text"].rows() == [(url, "Hi") for url in urls]


@pytest.mark.parametrize("options", [(), ("--sitemaps",), ("--depth", 1)], ids=str)
def test_a_blip_of_robots_txt_or_of_a_list_loses_no_page(pages, site, store, options):
    urls = [site.page("<h1>Hi</h1>") for _ in range(5)]
    site.add("/robots.txt", at_first(Reply("Oops", 500), then=plain("")))
    site.add("/sitemap.xml", at_first(RESET, then=plain("\n".join(urls))))
    links = "".join(f"<a href={url}>Go</a>" for url in urls)
    home = site.add("/", at_first(Reply("Down", 503), then=links))
    pages(
        home, *(options or urls), "--retries", 6
    )  # Waits are shorter here than robots.txt is kept.
    assert list(statuses(store).values()) == ["ok"] * 6


def test_what_cannot_mend_is_tried_once(pages, site):
    pages(site.page(Reply("No", 404)), site.page(Reply("No", 403)), status=1)
    assert len(site.hits_on("/page")) == 2


def test_a_host_that_refuses_holds_up_no_other(pages, site, other_site, store):
    site.routes = {f"/{n}": Reply("Slow down", 429, {"Retry-After": "2"}) for n in range(200)}
    healthy = [other_site.page("<h1>Hi</h1>") for _ in range(6)]
    Path("list.txt").write_text("\n".join([*(site.origin + it for it in site.routes), *healthy]))
    assert "200 rate_limited" in pages("list.txt", status=1)
    assert [statuses(store)[url] for url in healthy] == ["ok"] * 6
    refused = [hit for hit in site.hits if hit.path != "/robots.txt"]
    assert len(refused) < 10
    assert other_site.hits_on("/page")[0].started < refused[-2].started


def test_a_redirect_into_a_forbidden_path_is_not_followed(pages, site, other_site, store):
    for each in (site, other_site):
        each.add("/robots.txt", plain("User-agent: *\nDisallow: /private"))
    private, elsewhere = site.add("/private", "Hi"), other_site.add("/private", "Hi")
    replies = [redirect(private), redirect(elsewhere), f"<script>location='{private}'</script>"]
    urls = [*map(site.page, replies), site.page(redirect(other_site.page("Hi")))]
    pages(*urls, "--depth", 1, status=1)
    assert [statuses(store)[url] for url in urls] == ["disallowed"] * 3 + ["ok"]
    assert site.hits_on("/private") == other_site.hits_on("/private") == []


def test_retry_does_only_what_failed_with_the_same_settings(pages, site, store, cluster):
    def retry(*arguments, status=0):
        return run(
            "retry", *arguments, "--out", store, "--scheduler", cluster.address, status=status
        )

    good, bad = site.page("<h1>Good</h1>"), site.page(Reply("Oops", 500))
    Path("list.csv").write_text(f"url,watch\n{good},h1\n{bad}?token=SECRET,h1\n")
    output = pages("list.csv", "--viewport", "phone", "--run-id", "night", status=1)
    assert "gazeline retry night" in output
    site.add("/page-1", "<h1>Mended</h1>")
    site.hits.clear()
    retry("night", "--run-id", "again")
    assert [hit.path for hit in site.hits_on("/page")] == ["/page-1?token=SECRET"]
    assert table(store, "pages", run_id="again")["viewport", "text"].rows() == [("phone", "Mended")]
    assert table(store, "watches", run_id="again")["status"].to_list() == ["ok"]
    assert table(store, "missing_pages").is_empty()
    assert "Nothing failed" in retry("again")
    Path("list.csv").write_text(f"url\n{good}")
    assert "no longer hold this page" in retry("night", status=1)


def test_retry_finds_the_pages_of_a_sitemap_that_failed(pages, site, store, cluster):
    home, product = site.add("/", "Shop"), site.page("Coat")
    site.add("/sitemap.xml", Reply("Oops", 500))
    pages(f"{home}?key=SECRET-1", "--sitemaps", "--run-id", "night", status=1)
    site.add("/sitemap.xml", plain(product))
    command = ["--out", store, "--scheduler", cluster.address, "--run-id", "again"]
    assert "Give them again" in run("retry", "night", *command, status=2)
    run("retry", "night", f"{home}?key=SECRET-2", *command)
    assert table(store, "pages", run_id="again")["url"].to_list() == [product]


def test_retry_asks_for_the_settings_that_are_not_stored(pages, site, store, cluster):
    url = site.page(lambda hit: "Hi" if len(site.hits_on("/page")) > 1 else Reply("No", 403))
    Path("own.toml").write_text(f'[sites."{site.origin}"]\nheaders = {{ X-Key = "SECRET" }}')
    pages(url, "--config", "own.toml", "--run-id", "night", status=1)
    command = ["retry", "night", "--out", store, "--scheduler", cluster.address]
    assert "--config" in run(*command, status=2)
    run(*command, "--config", "own.toml")
    assert site.hits_on("/page")[1].headers["x-key"] == "SECRET"


@pytest.mark.parametrize("pipeline", ["gaze", "drives", "terms"])
def test_retry_repeats_a_run_of_another_pipeline_whole(pipeline, store, cluster):
    name = {"gaze": "a.csv", "drives": "a.mp4", "terms": "a.txt"}[pipeline]
    Path(name).write_bytes(b"\xff\x00broken")
    options = ["--out", store, "--scheduler", cluster.address]
    run(pipeline, name, *options, "--run-id", "first", status=1)
    Path("a.csv").write_text("start_ms,end_ms,x,y\n0,200,5,5")
    Path("a.txt").write_text("Paper lanterns glow in the garden at night.")
    write_clip("a.mp4", [0, 1, 2])
    run("retry", "first", *options)
    assert table(store, "runs")["settings"].n_unique() == 1


def test_pages_beside_one_that_waits_survive_a_kill(site, store):
    """With 40 pages, a batch holds two."""
    urls = [site.page(at_first(*[Reply("Oops", 500)] * 2)), *(site.page("Hi") for _ in range(39))]
    driver = start("pages", *urls, "--out", store, "--run-id", "a")
    wait_until(lambda: list(store.glob("_staging/a/parts/00000000-1")))
    driver.kill()
    finish(driver, -signal.SIGKILL)
    finish(start("pages", *urls, "--out", store, "--run-id", "a"))
    assert table(store, "pages", status="ok")["url"].to_list() == urls
    assert [hit.path for hit in site.hits].count("/page-1") == 1


def test_ctrl_c_stops_the_search_for_links(store):
    with Site() as site:
        links = "".join(f"<a href=/a?{n}>Go</a>" for n in range(900))
        site.add("/a", lambda hit: Reply(links, delay_s=0.1 if len(site.hits) < 5 else 3600))
        driver = start("pages", f"{site.origin}/a", "--depth", 3, "--out", store)
        wait_until(lambda: len(site.hits) >= 5)
        os.killpg(driver.pid, signal.SIGINT)
        stopped = time.monotonic()
        assert "Traceback" not in finish(driver, 130)
        assert time.monotonic() - stopped < 20  # The request alone would take 30 s to fail.
        assert len(site.hits) < 20
