from playwright.sync_api import expect

from tests.rig.command import run
from tests.rig.dashboard import chromium, text_of

MARKUP = "&lt;img src=x onerror=alert(1)&gt; [red]"
LOWER = (
    "<h2 style='margin-top:1100px;font-size:50px'>{}</h2><h2>Delivery</h2><p style='height:900px'>"
)


def test_the_report_works_with_no_server_and_shows_text_as_text(pages, site, store):
    url = site.add("/long", "<title>Coats</title><h1>Coats</h1>" + LOWER.format("Wool"))
    pages(url, "--full-page")
    site.add("/long", "<title>Coats</title><h1>Jackets</h1>" + LOWER.format("Linen"))
    odd = site.page(f"<title>{MARKUP}</title><h1>{MARKUP}</h1>")
    assert "[red]" in pages(odd, url, "--full-page")
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"file://{run('report', store).strip()}")
        long, other = page.locator(".page").all()
        expect(other.locator("h2")).to_have_text("<img src=x onerror=alert(1)> [red]")
        shown = set()
        for label in ("Heat map", "Summary", "Screenshot", "Regions"):
            other.get_by_role("button", name=label).click()
            shown.add(other.locator("img:visible").evaluate("it => it.decode().then(() => it.src)"))
        assert len(shown) == 4

        long.get_by_role("button", name="2", exact=True).click()
        long.locator("tr:visible", has_text="Delivery").click()
        long.locator("tr:visible", has_text="Linen").hover()
        expect(long.locator("rect[aria-current=true]:visible")).to_contain_text("Delivery")
        for words, screen in (("Linen", 2), ("Jackets", 1)):
            page.locator(".change summary", has_text=words).click()
            expect(page.locator(".change[open]").get_by_text(f"screenful {screen}")).to_have_count(
                2
            )

        for words, count in (("RED onerror", 1), ("admin login", 0)):
            page.get_by_label("Filter pages").fill(words)
            expect(page.locator(".page:visible")).to_have_count(count)
        expect(page.get_by_text("No page here has all of these words.")).to_be_visible()


def test_a_comparison_names_what_came_before(pages, site, store):
    before, after = site.page("<h1>Coats</h1>"), site.page("<h1>Jackets</h1>")
    pages(before, "--run-id", "a")
    pages(after, "--run-id", "b", "--baseline", "a")
    report = text_of((store / "reports/b/report.html").read_text("utf-8"))
    assert f"Before: {before} in run a" in report
