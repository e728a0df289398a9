"""The plain script that `benchmarks.pages` times: four tabs that take screenshots, and no more."""

import asyncio
import sys
from collections.abc import Iterator
from pathlib import Path

from playwright.async_api import BrowserContext, async_playwright

TABS = 4


async def work(context: BrowserContext, urls: Iterator[tuple[int, str]], out: str) -> None:
    page = await context.new_page()
    for number, url in urls:
        await page.goto(url)
        await page.screenshot(path=f"{out}/{number}.png")


async def main(program: str, catalogue: str, out: str) -> None:
    urls = Path(catalogue).read_text().split()
    async with async_playwright() as playwright:
        browser = await playwright.chromium.launch(executable_path=program)
        context = await browser.new_context(viewport={"width": 1280, "height": 900})
        queue = enumerate(urls)
        await asyncio.gather(*(work(context, queue, out) for _ in urls[:TABS]))


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))
