import threading

import pytest
from websockets.sync.server import serve

from gazeline.browser.viewports import parse_viewport
from gazeline.errors import ItemError
from tests.rig.site import NEVER, Reply, plain

SHOW = "h.textContent = 'Ready'"
ARTICLE = "<p>" + "A coat for cold days, in wool. " * 40


def waiting(script, rest=""):
    return f"<h1 id=h>Loading</h1>{rest}<script>{script}</script>"


def in_worker(code):
    return f"new Worker(URL.createObjectURL(new Blob([`{code}`]))).onmessage = () => {SHOW}"


@pytest.mark.parametrize("rest", ["", ARTICLE], ids=["bare", "full"])
@pytest.mark.parametrize(
    "script",
    [
        in_worker("setTimeout(() => postMessage(1), 400)"),
        in_worker("fetch('${location.origin}/slow').then(() => postMessage(1))"),
        f"new EventSource('/events').onmessage = () => {SHOW}",
        f"scheduler.postTask(() => {SHOW}, {{delay: 1200}})",
        (
            f"onmessage = () => {SHOW}; setTimeout(() =>"
            f" h.after(Object.assign(document.createElement('iframe'), {{src: '/frame'}})), 900)"
        ),
    ],
    ids=["worker", "worker's fetch", "events", "postTask", "late frame"],
)
def test_content_comes_by_any_channel(capture, site, script, rest):
    site.add("/slow", Reply(delay_s=0.5))
    site.add("/events", Reply("data: 1\n\n", 200, {"Content-Type": "text/event-stream"}, 0.5))
    site.add("/frame", Reply("<script>parent.postMessage(1)</script>", delay_s=0.4))
    assert capture(waiting(script, rest)).text.startswith("Ready")


def test_content_comes_by_websocket(capture):
    def answer(socket):
        for _ in socket:
            threading.Timer(0.5, socket.send, ["1"]).start()

    with serve(answer, "127.0.0.1", 0) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        script = f"const s = new WebSocket('ws://127.0.0.1:{server.socket.getsockname()[1]}');"
        page = capture(waiting(f"{script} s.onopen = () => s.send(1); s.onmessage = () => {SHOW}"))
    assert page.text == "Ready"


def test_a_slow_api_is_awaited_up_to_the_time_limit(capture, site):
    site.add("/api", Reply(delay_s=3.6))
    page = capture(waiting(f"fetch('/api').then(() => {SHOW})"), timeout_s=4.5)
    assert (page.text, page.notes) == ("Ready", [])


@pytest.mark.parametrize(
    "script",
    [
        "fetch('/unread')",
        "setInterval(() => fetch('/unread'), 500)",
        "fetch('/long-poll')",
        "(async () => { for (;;) await fetch('/news') })()",
    ],
)
def test_unread_replies_and_polls_are_not_waited_out(capture, site, script):
    site.add("/unread", Reply("{}", headers={"Cache-Control": "no-store"}))
    site.add("/long-poll", NEVER)
    site.add("/news", lambda _: NEVER if len(site.hits_on("/news")) > 1 else plain("{}"))
    page = capture(f"<h1>Ready</h1><script>{script}</script>", timeout_s=60)
    assert (page.notes, page.failed_requests) == ([], [])


@pytest.mark.parametrize("settle_s", [0.5, 2.5, 4])
def test_the_clock_stops_at_settle_s(capture, settle_s):
    html = "<h1 id=h>0</h1><script>setInterval(() => h.textContent++, 100)</script>"
    assert capture(html, settle_s=settle_s).text == f"{settle_s * 10:.0f}"


def test_the_page_meets_a_usual_visitor(capture, site):
    queries = ["hover: hover", "pointer: fine", "prefers-color-scheme: dark"]
    url = site.page(f"""<h1 id=h></h1><script>h.textContent = [navigator.language,
        (0.5).toLocaleString(),
        ...{queries}.map((query) => matchMedia(`(${{query}})`).matches)].join(" ")</script>""")
    assert capture(url).text == "en-US 0.5 true true false"
    headers = site.hits[0].headers
    assert headers["accept-language"] == "en-US,en;q=0.9"
    assert "Chromium" in headers["sec-ch-ua"]
    phone = capture(url, viewport=parse_viewport("phone"), locale="de-DE", color_scheme="dark")
    assert phone.text == "de-DE 0,5 false false true"
    headers = site.hits_on("/page")[-1].headers
    assert (headers["accept-language"][:5], headers["sec-ch-ua-mobile"]) == ("de-DE", "?1")


def test_half_a_page_is_never_taken_for_the_whole(capture, site):
    html = f"<!doctype html><h1>Top</h1>{ARTICLE * 9}<h2>End</h2>"
    assert capture(site.page(Reply(html, stall_s=1.5)), timeout_s=5).text.endswith("End")
    with pytest.raises(ItemError, match="part of the page's HTML"):
        capture(site.page(Reply(html, stall_s=60)), timeout_s=3)
