import pytest

from gazeline.browser.viewports import parse_viewport
from gazeline.errors import ItemError
from tests.rig.site import NEVER, Reply, plain, redirect

SHOP = (
    "<h1>Winter sale</h1><p>Up to half off coats and boots.</p><button class=buy>Shop now</button>"
)
LOGIN = "<h1>Welcome</h1><form><input name=user><input type=password><button>Go on</button></form>"
FOOTER = "<footer>" + "We have made coats in Leeds since 1920. " * 20
GETS = "<script>fetch('{}').then((r) => r.json()).then(() => root.textContent = 'Coats')</script>"
SKELETON = (
    "<h1>Shop</h1><div id=root>"
    "<div class=skeleton style='height:200px;background:#ddd'></div></div>"
)


@pytest.fixture(autouse=True)
def _routes(site):
    site.add("/broken", Reply("No", 500))
    site.add("/stalled", NEVER)
    site.add("/login", LOGIN)
    site.add("/enter", f"<title>Sign in</title>{LOGIN}{FOOTER}")


@pytest.mark.parametrize(
    ("html", "status", "cause"),
    [
        ("<div id=root></div><script src=/app.js></script>", "blank", "app.js"),
        ("<div id=root></div><script>render()</script>", "blank", "render is not defined"),
        ("<body style='background:linear-gradient(#fff,#048)'>", "blank", "nothing"),
        ("<p>Loading…", "blank", "nothing"),
        ("<h1 style='color:white'>Shop</h1>", "blank", "nothing"),
        ("<h1>Shop</h1><ul class=products></ul>" + GETS.format("/broken"), "incomplete", "500"),
        (f"<div id=x7></div>{FOOTER}" + GETS.format("/broken"), "incomplete", "500"),
        (redirect("/enter"), "login_wall", "/enter"),
        (f"<body style='opacity:0'>{SHOP}", "blank", "nothing"),
        (f"<link rel=stylesheet href=/site.css>{SHOP}", "incomplete", "site.css"),
        (f"<link rel=stylesheet href=/login>{SHOP}", "incomplete", "HTML came"),
        (f"<link rel=stylesheet href=/stalled>{SHOP}", "incomplete", "never came"),
        ("<h1>Shop</h1><div id=root></div><script src=/app.js></script>", "incomplete", "app.js"),
        (SKELETON + GETS.format("/broken"), "incomplete", "HTTP 500"),
        (SKELETON + GETS.format("/stalled"), "incomplete", "never came"),
        (f"{SKELETON}<script>render()</script>", "incomplete", "render is not defined"),
        (redirect("/login?next=/account"), "login_wall", "/login"),
        (
            f"{LOGIN}<script>history.replaceState(0, '', '/signin')</script>",
            "login_wall",
            "/signin",
        ),
    ],
)
def test_a_spoilt_page_is_tried_twice_and_fails_with_a_screenshot(
    capture, site, html, status, cause
):
    with pytest.raises(ItemError, match=cause) as failure:
        capture(site.add("/account", html), timeout_s=2)
    assert failure.value.status == status
    assert failure.value.evidence.png
    assert len(site.hits_on("/account")) >= 2


@pytest.mark.parametrize(
    ("extra", "recorded"),
    [
        ("<img src=/gone.jpg>", "gone.jpg"),
        (
            "<style>@font-face {font-family: f; src: url(/f.woff)} h1 {font-family: f}</style>",
            "f.woff",
        ),
        ("<link rel=stylesheet media=print href=/paper.css>", "paper.css"),
        ("<div id=widget></div><script src=/counter.js></script>", "counter.js"),
        ("<script>fetch('/broken')</script>", "HTTP 500"),
        ("<div id=ad></div><script src=OTHER/ad.js></script><script>showAd()</script>", "ad.js"),
        ("<link rel=stylesheet href=OTHER/widget.css>", "widget.css"),
    ],
)
def test_what_the_page_does_without_is_only_recorded(capture, other_site, extra, recorded):
    other = other_site.origin.replace("localhost", "ads.localhost")
    [request] = capture(SHOP + extra.replace("OTHER", other)).failed_requests
    assert recorded in request


def test_a_second_try_may_succeed(capture, site):
    site.add(
        "/site.css",
        lambda _: (
            plain("h1 {color: red}", "text/css")
            if site.hits_on("/site.css")[1:]
            else Reply("", 503)
        ),
    )
    assert capture(f"<link rel=stylesheet href=/site.css>{SHOP}").failed_requests == []


def test_a_login_form_that_was_asked_for_is_a_page(capture, site):
    assert capture(site.add("/signin", redirect("/login"))).text.startswith("Welcome")


def test_a_page_with_no_words_is_not_blank(capture):
    assert capture("<svg><circle cx=99 cy=80 r=60 /></svg>").text == ""


def test_offline_an_outside_request_is_a_note(capture):
    page = capture(f"<link rel=stylesheet href=https://cdn.invalid/a.css>{SHOP}")
    assert page.failed_requests == []
    assert page.notes == ["The run is offline, so nothing came from cdn.invalid."]


def test_what_is_recorded_has_no_secrets(capture):
    script = (
        "const url = '/api?token=' + 'hunter2'.repeat(3); fetch(url);"
        " throw Error(location.origin + url)"
    )
    page = capture(f"{SHOP}<script>{script}</script>")
    assert len(page.failed_requests) == len(page.script_errors) == 1
    assert "hunter2" not in str([page.failed_requests, page.script_errors])


@pytest.mark.parametrize("viewport", ["desktop", "phone"])
def test_a_page_under_its_spinner_is_blank(capture, viewport):
    veil = "<meta name=viewport content='width=device-width'><svg style='position:fixed;inset:0;"
    veil += "width:100%;height:100%;background:navy'><circle cx=50% cy=50% r=30 fill=white /></svg>"
    with pytest.raises(ItemError, match="shows nothing"):
        capture(SHOP + veil, viewport=parse_viewport(viewport))
