"""`gazeline dashboard` in a process of its own, seen through Chromium."""

import os
from contextlib import contextmanager, suppress

import httpx
import lxml.html
from playwright.sync_api import expect, sync_playwright

from gazeline.browser.chromium import find_chromium
from gazeline.dashboard.app import create_app
from gazeline.store.store import Store
from tests.rig.command import free_port, start, wait_until

expect.set_options(timeout=15_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        path = find_chromium(os.environ.get("GAZELINE_BROWSER"))
        yield playwright.chromium.launch(executable_path=path)


class Dashboard:
    def __init__(self, browser, store):
        port = free_port()
        self.origin, self.process = (
            f"http://127.0.0.1:{port}",
            start("dashboard", store, "--port", port),
        )
        self.page, self.strays = browser.new_page(viewport={"width": 1366, "height": 850}), []
        self.page.route(lambda url: not url.startswith(self.origin), self._refuse)
        self.errors = []
        self.page.on("pageerror", lambda error: self.errors.append(error))

    def __enter__(self):
        wait_until(self._is_up, every_s=0.1)
        return self

    def __exit__(self, *_):
        self.page.close()
        self.process.terminate()
        self.process.communicate(timeout=30)

    def go(self, address):
        response = self.page.goto(f"{self.origin}/{address}")
        assert not self.errors
        return response.status

    def click(self, target):
        """What loads another address."""
        with self.page.expect_navigation():
            target.click()

    def enter(self, label, text):
        self.page.get_by_label(label, exact=True).fill(text)
        with self.page.expect_navigation():
            self.page.keyboard.press("Enter")

    def open(self, view, *texts):
        self.click(self.page.locator("#views").get_by_role("link", name=view, exact=True))
        self.shows(*texts)

    def shows(self, *texts):
        for text in texts:
            expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        assert not self.errors

    def download(self, name):
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=f"Download {name}", exact=True).click()
        return download.value.path()

    def _refuse(self, route):
        self.strays.append(route.request.url)
        route.abort()

    def _is_up(self):
        with suppress(httpx.HTTPError):
            return httpx.get(f"{self.origin}/health", trust_env=False).status_code == 404


def reader(store):
    """Without a browser or a server: a function from an address to the text that it shows."""
    client = create_app(Store.at(store)).test_client()

    def read(address, status=200):
        response = client.get(address, follow_redirects=True)
        assert response.status_code == status, response.text[-2000:]
        if response.mimetype == "image/jpeg":
            return response.data
        return response.text if response.mimetype == "text/csv" else text_of(response.text)

    return read


def text_of(html):
    tree = lxml.html.fromstring(html)
    for own in tree.xpath("//style | //script"):
        own.drop_tree()
    return " ".join(" ".join(tree.itertext()).split())


def fits_its_window(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")
