"""The example site on two nights, and people who do not exist looking at it."""

import shutil
from pathlib import Path

import numpy as np
import polars as pl

from gazeline.example import SITE

NAMES = ("index", "shop", "journal", "sounds", "care", "trail")
WATCHES = [
    {"name": "Main button", "selector": "#shop-now", "url": "*/index.html", "max_rank": 5},
    {"name": "Buy the Hearth", "selector": "#buy-hearth", "url": "*/shop.html", "min_share": 0.005},
]
SALE = (
    '<main>\n  <section style="margin-top:8px;padding:70px 48px;'
    'border-radius:18px;background:#14213a">'
    '<h2 id="sale" style="color:#f6a623;font-size:54px">Winter sale: 20% off</h2></section>'
)
VIEWERS, RATE_HZ, FIXATIONS = 8, 120, 12
LIKING = {"heading": 4.0, "image": 3.0, "button": 3.0, "text": 1.5}


def write_site(folder: Path, with_sale: bool) -> list[str]:
    """The sale's banner pushes the shop's buttons off the first screenful."""
    shutil.copytree(SITE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if with_sale:
        shop = folder / "shop.html"
        shop.write_text(shop.read_text("utf-8").replace("<main>", SALE), "utf-8")
    return [str(folder / f"{name}.html") for name in NAMES]


def write_gaze(path: Path, elements: pl.DataFrame) -> None:
    """Samples that rest on elements by their role, size and place. No model has a part in them."""
    random, trials, steps = np.random.default_rng(0), [], RATE_HZ // 4
    for viewer in range(1, VIEWERS + 1):
        for number, ((url,), own) in enumerate(elements.group_by("url", maintain_order=True)):
            boxes = own["content_x", "content_y", "content_width", "content_height"].to_numpy()
            chances = (
                own["role"].replace_strict(LIKING, default=0.6).to_numpy()
                * boxes[:, 2:].prod(axis=1) ** 0.35
                * np.exp(-boxes[:, 1] / 400)
            )
            seen = boxes[random.choice(len(boxes), FIXATIONS, p=chances / chances.sum())]
            points = (seen[:, :2] + seen[:, 2:] * random.beta(2.5, 3, (FIXATIONS, 2))).repeat(
                steps, axis=0
            )
            points += random.normal(0, 1 + viewer / 4, points.shape)
            points[random.integers(len(points)) :][: 2 * viewer] = np.nan  # a blink
            time_ms = (number * len(points) + np.arange(len(points))) * 1000 / RATE_HZ
            columns = {"time_ms": time_ms, "x_px": points[:, 0], "y_px": points[:, 1]}
            trials.append(
                pl.DataFrame(columns | {"participant": f"synthetic-{viewer}", "url": url})
            )
    pl.concat(trials).fill_nan(None).write_csv(path, float_precision=2)
