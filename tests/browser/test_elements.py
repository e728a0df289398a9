import os

import polars as pl
import pytest
from playwright.sync_api import sync_playwright

from gazeline.browser.chromium import find_chromium
from gazeline.browser.viewports import parse_viewport

DOT = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'/%3E"
COVER = "position:fixed;inset:0;"
MODERN = f"""
<h4 id=heading>Heading</h4><p id=para>Words</p><ul><li id=item>Item</ul>
<button id=button>Buy</button><input id=field placeholder=Search><a id=link href=/>Home</a>
<svg id=svg width=40 height=40><circle r=20 /></svg><video id=video width=90 height=50></video>
<canvas id=canvas width=50 height=50></canvas><iframe id=frame srcdoc=Hi></iframe>
<img id=img alt=Logo width=70 height=70 src="{DOT}">
<div id=ground style="height:80px;background:url(&quot;{DOT}&quot;)"></div>
<div id=host><template shadowrootmode=open><button>Inner</button><slot></slot></template>
  <span id=slotted>Slotted</span></div>
<p id=twin>One</p><p id=twin>Two</p><p id="1 odd:id">Odd</p>
"""


def test_modern_elements_have_a_role_and_text(capture):
    found = {row[0]: row[1:] for row in capture(MODERN).elements["selector", "role", "text"].rows()}
    assert found.items() >= {
        "#heading": ("heading", "Heading"),
        "#para": ("text", "Words"),
        "#item": ("text", "Item"),
        "#button": ("button", "Buy"),
        "#field": ("field", "Search"),
        "#link": ("link", "Home"),
        "#svg": ("image", ""),
        "#video": ("media", ""),
        "#canvas": ("media", ""),
        "#frame": ("media", ""),
        "#img": ("image", "Logo"),
        "#ground": ("image", ""),
        "#host >> button": ("button", "Inner"),
        "#slotted": ("text", "Slotted"),
    }.items()  # fmt: skip


def test_each_selector_finds_its_element_again(capture, site):
    url = site.page(MODERN)
    elements = capture(url).elements
    with sync_playwright() as playwright:
        program = find_chromium(os.environ.get("GAZELINE_BROWSER"))
        page = playwright.chromium.launch(executable_path=program).new_page(
            viewport={"width": 1280, "height": 900}
        )
        page.goto(url)
        for element in elements.iter_rows(named=True):
            box = page.locator(element["selector"]).bounding_box()
            assert box == pytest.approx({name: element[name] for name in box}, abs=1)
    assert len(elements) > 15


@pytest.mark.parametrize(
    "html",
    [
        "<p hidden>Unseen</p>",
        "<p style=visibility:hidden>Unseen</p>",
        "<div style=opacity:0><p>Unseen</p></div>",
        "<p style=color:transparent>Unseen</p>",
        "<p style=position:absolute;left:-999px>Unseen</p>",
        "<p style=margin-top:2000px>Unseen</p>",
        "<div style=height:0;overflow:hidden><p>Unseen</p></div>",
        "<div style=height:30px;overflow:hidden><p style=margin-top:50px>Unseen</p></div>",
        "<p style=clip-path:inset(50%)>Unseen</p>",
        "<p style='position:absolute;clip:rect(0 0 0 0)'>Unseen</p>",
        "<p style=transform:scale(0)>Unseen</p>",
        "<details><summary>More</summary><p>Unseen</p></details>",
        f"<p>Unseen</p><div style={COVER}background:white></div>",
        f"<p>Unseen</p><div style={COVER}background:white;pointer-events:none></div>",
    ],
)
def test_what_nobody_can_see_is_left_out(capture, html):
    texts = capture(f"<h1 style=position:relative;z-index:9>Seen</h1>{html}").elements["text"]
    assert "Seen" in texts
    assert not texts.str.contains("Unseen").any()


@pytest.mark.parametrize(
    "html",
    [
        f"<p>Seen</p><div style={COVER}></div>",
        f"<p>Seen</p><div style={COVER}background:#0006></div>",
        "<p style=pointer-events:none>Seen</p>",
        "<div style=height:0;overflow:hidden><p style=position:fixed>Seen</p></div>",
        "<div style=display:contents><p>Seen</p></div>",
        "<div style=visibility:hidden><p style=visibility:visible>Seen</p></div>",
        "<p>Seen</p><dialog id=d>Hi</dialog><script>d.showModal()</script>",
    ],
)
def test_what_a_person_sees_is_kept(capture, html):
    assert "Seen" in capture(html).elements.filter(tag="p")["text"]


def test_the_values_of_fields_are_never_read(capture):
    page = capture("""
        <label>Name <input value=SECRET></label><input type=password value=SECRET>
        <input type=hidden value=SECRET><textarea>SECRET</textarea><div contenteditable>SECRET</div>
        <input id=late><script>late.value = "SECRET"</script><input type=submit value=Send>
        <a href="http://me:SECRET@localhost/">http://me:SECRET@localhost/?password=SECRET</a>""")
    assert {"Name", "Send"} <= set(page.elements["text"])
    assert "SECRET" not in page.html + page.text + page.elements.write_json() + str(page.unseen)


@pytest.mark.parametrize(("meta", "width"), [(True, 100), (False, 100 * 390 / 980)])
def test_boxes_on_a_phone_are_in_the_screenshots_pixels(capture, meta, width):
    head = "<meta name=viewport content='width=device-width'>" * meta
    page = capture(f"{head}<h1 style=width:100px>Hi</h1>", viewport=parse_viewport("phone"))
    assert page.elements.filter(pl.col("tag") == "h1")["width"].item() == pytest.approx(width, 0.01)
