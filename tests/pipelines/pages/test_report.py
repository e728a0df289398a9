import os

from playwright.sync_api import sync_playwright

from gazeline.browser.chromium import find_chromium
from tests.rig.command import run

MARKUP = "&lt;img src=x onerror=alert(1)&gt; [red]"


def test_the_report_works_with_no_server_and_shows_text_as_text(pages, site, store):
    output = pages(site.page(f"<title>{MARKUP}</title><h1>{MARKUP}</h1>"), site.page("<h1>Other"))
    assert "[red]" in output
    with sync_playwright() as playwright:
        program = find_chromium(os.environ.get("GAZELINE_BROWSER"))
        page = playwright.chromium.launch(executable_path=program).new_page()
        page.goto(f"file://{run('report', store).strip()}")
        assert page.locator("h2").first.text_content() == "<img src=x onerror=alert(1)> [red]"
        assert page.locator("img").count() == 2
        shown = set()
        for label in ("Heat map", "Summary", "Screenshot", "Regions"):
            page.get_by_role("button", name=label).first.click()
            shown.add(page.locator("img").first.evaluate("it => it.decode().then(() => it.src)"))
        assert len(shown) == 4
        page.get_by_label("Filter pages").fill("onerror")
        assert page.locator(".page:visible").count() == 1
