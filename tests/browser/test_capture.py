import io
import ssl
import time

import psutil
import pytest
import trustme

from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.errors import ItemError
from tests.rig.command import free_port, named_like, picture
from tests.rig.site import NEVER, Reply, Site, plain, redirect

BANNER = """<h1>Shop</h1><div style="position:fixed;inset:0;background:#000d"></div>
<div style="position:fixed;bottom:0;background:white">We use cookies.
<button onclick="fetch('/pressed')">Accept all</button></div>"""


@pytest.mark.parametrize(
    "html",
    [
        "<script>setTimeout(() => document.body.innerHTML = '<h1>Ready</h1>', 1500)</script>",
        "<script>onload = async () => document.body.innerHTML = await (await fetch('/slow')).text()"
        "</script>",
        "<style>@keyframes a {from {opacity: 0}}</style><h1 style='animation: a 1s 9s both'>Ready",
        "<script>alert(1); confirm(2); prompt(3); onbeforeunload = () => 'd'</script><h1>Ready",
        "<script>setInterval(() => fetch('/poll'), 200)</script><h1>Ready",
        "<script>location.replace('/slow')</script>",
        "<meta http-equiv=refresh content='1;url=/slow'>",
        "<script>new EventSource('/never')</script><h1>Ready",
    ],
    ids=["timer", "fetch", "animation", "dialogs", "polling", "script", "refresh", "stream"],
)
def test_a_page_is_captured_once_it_has_settled(capture, site, html):
    site.add("/slow", Reply("<h1>Ready</h1>", delay_s=0.3))
    site.add("/never", NEVER)
    assert capture(html).elements.filter(tag="h1")["text"].to_list() == ["Ready"]


@pytest.mark.parametrize(
    "html",
    [
        "<style>@font-face {font-family: f; src: url(/never)} h1 {font-family: f}</style>",
        "<script src=/never></script>",
        "<img src=/never>",
        "<iframe src=/never></iframe>",
        "<script>fetch('/never')</script>",
    ],
    ids=["font", "script", "image", "frame", "fetch"],
)
def test_a_request_that_never_ends_does_not_stop_the_capture(capture, site, html):
    site.add("/never", NEVER)
    page = capture(f"{html}<h1>Ready</h1>", timeout_s=5)
    assert page.text == "Ready"
    assert picture(io.BytesIO(page.screens[0].png)).min() == 0


def test_two_captures_of_a_lively_page_agree(capture, site):
    url = site.page("""<style>@keyframes spin {to {rotate: 1turn}}</style>
        <h1 style="animation: spin 1s infinite">Spin</h1><input autofocus><p id=n>0</p><p id=r></p>
        <script>setInterval(() => n.textContent++, 70); r.textContent = Math.random()</script>""")
    first, second = capture(url), capture(url)
    assert first.screens == second.screens
    assert first.elements.equals(second.elements)


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (Reply("<h1>A handsome error page</h1>", 404), "http_error"),
        (Reply("", 500), "http_error"),
        (Reply("", 204), "http_error"),
        (Reply("Slow down", 429), "rate_limited"),
        (redirect("/bad"), "redirect_loop"),
        ("<script>location.reload()</script>", "redirect_loop"),
        (redirect("/gone"), "http_error"),
        ("<script>location = '/gone'</script>", "http_error"),
        (Reply("<title>Just a moment...</title>", 403), "bot_wall"),
        ("<h1>Please verify you are a human</h1>", "bot_wall"),
        (plain("%PDF-1.4", "application/pdf"), "download"),
        (Reply("<h1>Hi", headers={"Content-Disposition": "attachment"}), "download"),
        (plain("{}", "application/json"), "download"),
        ("<script>while (true) {}</script>", "timeout"),
        ("Hi<script>setTimeout(() => { while (true) {} }, 100)</script>", "timeout"),
        (NEVER, "timeout"),
    ],
)
def test_each_failure_has_its_status_in_time_and_harms_no_other_page(capture, site, reply, status):
    started = time.monotonic()
    with pytest.raises(ItemError) as failure:
        capture(site.add("/bad", reply), timeout_s=2 if status == "timeout" else 20)
    assert failure.value.status == status
    assert time.monotonic() - started < 20
    assert capture("<h1>Next</h1>").text == "Next"


def test_an_article_about_bot_walls_is_not_one(capture):
    assert capture(
        "<h1>Verify you are a human</h1>" + "<p>How these checks work." * 50
    ).elements.height


def test_a_bad_certificate(capture):
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("127.0.0.1").configure_cert(tls)
    with Site(tls=tls) as site, pytest.raises(ItemError) as failure:
        capture(site.page("Hi"))
    assert failure.value.status == "bad_certificate"


def test_a_server_that_is_down(capture):
    with pytest.raises(ItemError, match="accepts no connection") as failure:
        capture(f"http://127.0.0.1:{free_port()}/")
    assert failure.value.status == "unreachable"


def test_a_renderer_that_always_crashes(browser, capture, site):
    capture("Warm")
    (launcher,) = named_like(psutil.Process().children(), "gazeline-browser")

    def kill_our_renderers(hit):
        for renderer in named_like(launcher.children(recursive=True), "--type=renderer"):
            renderer.kill()
        return NEVER

    with pytest.raises(ItemError) as failure:
        capture(f"<img src={site.add('/crash', kill_our_renderers)}>")
    assert failure.value.status == "crashed"
    assert capture("Next").text == "Next"


READ_THEN_STORE = """<body><script>(async () => {
  const found = [document.cookie, localStorage.a, sessionStorage.a, window.name,
    ...(await indexedDB.databases()).map((it) => it.name)];
  document.body.append(`Found: ${found.join("")}.`);
  const store = () => {
    document.cookie = "a=cookie;max-age=999"; localStorage.a = "local";
    sessionStorage.a = "session"; window.name = "name"; indexedDB.open("database");
  };
  store();
  onpagehide = store;
})()</script>"""


def test_nothing_passes_from_one_page_to_the_next(capture, site, tmp_path):
    url = site.page(Reply(READ_THEN_STORE, headers={"Set-Cookie": "b=1; HttpOnly"}))
    (tmp_path / "a.html").write_text(READ_THEN_STORE)
    for page in [url] * 3 + [(tmp_path / "a.html").as_uri()] * 3:
        assert capture(page).text == "Found: ."
    assert not any("cookie" in hit.headers for hit in site.hits_on("/page"))


def test_a_cookie_banner_is_hidden_and_never_accepted(capture, site):
    page = capture(BANNER)
    assert (page.cookie_banner, page.elements["text"].to_list()) == ("hidden", ["Shop"])
    assert capture(BANNER, cookie_banners="keep").cookie_banner == "kept"
    assert not site.hits_on("/pressed")
    recipe = capture("<h1>Cookies</h1><p>We use butter in each cookie. <a href=/>OK</a>")
    assert recipe.cookie_banner == "none"


def test_waiting_for_and_hiding_by_selector(capture):
    html = "<p id=ad>Advert</p><script>setTimeout(() => ad.outerHTML += '<h1>Late', 8000)</script>"
    assert capture(html).text == "Advert"
    assert capture(html, wait_for="h1", hide=("#ad",)).text == "Late"
    with pytest.raises(ItemError, match="Nothing that matches 'h2' appeared"):
        capture(html, wait_for="h2", timeout_s=2)
    with pytest.raises(ItemError, match="not a valid selector"):
        capture(html, hide=("');alert(1",))


def test_a_sites_headers_go_to_that_site_only(browser, site, other_site):
    away = site.add("/away", redirect(f"{other_site.origin}/landed"))
    url = site.page(f"Hi<img src=/own><img src={other_site.origin}/theirs><img src={away}>")
    browser.capture(Visit(url, CaptureOptions(offline=True), headers={"X-Token": "secret"}))
    assert {hit.headers.get("x-token") for hit in site.hits} == {"secret"}
    assert [hit.headers.get("x-token") for hit in other_site.hits] == [None, None]
