"""The paper's way, for `benchmarks.pages`: a call for each element, and a plain Itti-Koch."""

import importlib
import os
import shutil
import sys
from pathlib import Path

import cv2
import numpy as np
from selenium import webdriver

TAGS = ("div", "h1", "h2", "h3", "a", "span", "img")

if __name__ == "__main__":
    itti_checkout, catalogue = sys.argv[1:]
    sys.path.append(itti_checkout)
    cv2.waitKey = lambda *_: -1  # The model calls it, and the headless wheel has no windows.
    model = importlib.import_module("pySaliencyMap").pySaliencyMap
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = ["--headless", "--window-size=1280,900", "--disable-background-networking"]
    for flag in [*flags, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]:
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        for url in Path(catalogue).read_text().split():
            driver.get(url)
            image = cv2.imdecode(
                np.frombuffer(driver.get_screenshot_as_png(), np.uint8), cv2.IMREAD_COLOR
            )
            saliency, scores = model(image.shape[1], len(image)).SMGetSM(image), []
            for element in (it for tag in TAGS for it in driver.find_elements("tag name", tag)):
                x, y, width, height = (
                    max(0, int(it)) for it in map(element.rect.get, ("x", "y", "width", "height"))
                )
                scores.append(saliency[y : y + height, x : x + width].sum())
