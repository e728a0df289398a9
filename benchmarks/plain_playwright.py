"""The plain script that `benchmarks.pages` times: a screenshot and the boxes, and nothing else."""

import json
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

BOXES = """[...document.querySelectorAll('div, h1, h2, h3, a, span, img')].map((it) => {
  const { x, y, width, height } = it.getBoundingClientRect();
  return [it.tagName, x, y, width, height];
})"""

if __name__ == "__main__":
    program, catalogue, out = sys.argv[1:]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        for number, url in enumerate(Path(catalogue).read_text().split()):
            context = browser.new_context(viewport={"width": 1280, "height": 900})
            page = context.new_page()
            page.goto(url)
            page.screenshot(path=f"{out}/{number}.png")
            Path(f"{out}/{number}.json").write_text(json.dumps(page.evaluate(BOXES)))
            context.close()
