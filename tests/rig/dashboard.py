"""`gazeline dashboard` in a process of its own, seen through Chromium."""

import os
from contextlib import contextmanager, suppress

import httpx
from playwright.sync_api import expect, sync_playwright

from gazeline.browser.chromium import find_chromium
from tests.rig.command import free_port, start, wait_until

expect.set_options(timeout=40_000)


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

    def __enter__(self):
        wait_until(self._is_up, every_s=0.1)
        return self

    def __exit__(self, *_):
        self.page.close()
        self.process.terminate()
        self.process.communicate(timeout=30)

    def open(self, view, *texts):
        """Go to a view as a user does, and wait until it has finished and shows these."""
        if self.page.url == "about:blank":
            self.page.goto(self.origin)
        self.page.get_by_role("link", name=view, exact=True).click()
        expect(self.page.locator("h1")).to_have_text(view)
        self.shows(*texts)

    def shows(self, *texts):
        for text in texts:
            expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        self.page.wait_for_selector("[data-test-script-state=notRunning]")
        assert self.page.get_by_test_id("stException").count() == 0

    def _refuse(self, route):
        self.strays.append(route.request.url)
        route.abort()

    def _is_up(self):
        with suppress(httpx.HTTPError):
            return httpx.get(f"{self.origin}/_stcore/health", trust_env=False).is_success
