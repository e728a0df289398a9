"""The example site on two nights, and people who do not exist looking at it."""

import shutil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from gazeline.example import SITE
from gazeline.regions.boxes import BOX

NAMES = ("index", "shop", "journal", "sounds", "care", "trail", "recall")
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
REGIONS = {"heading": "Headline", "image": "Picture"}
LIKING = {"heading": 4.0, "image": 3.0, "button": 3.0, "text": 1.5}


def write_site(folder: Path, with_sale: bool) -> list[str]:
    """The sale's banner pushes the shop's buttons off the first screenful."""
    shutil.copytree(SITE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    if with_sale:
        shop = folder / "shop.html"
        shop.write_text(shop.read_text("utf-8").replace("<main>", SALE), "utf-8")
    return [str(folder / f"{name}.html") for name in NAMES]


def journey(folder: Path) -> dict[str, Any]:
    steps = [{"click": "a[href='journal.html']"}, {"capture": "journal"}]
    start = str(folder / "index.html")
    return {"name": "to the journal", "url": start, "viewports": ["phone"], "steps": steps}


def write_mock_up(path: Path, is_button_low: bool) -> str:
    """Two designs differ in where the button is."""
    x, y = (930, 720) if is_button_low else (90, 440)
    words = '<text x="{}" y="{}" font-size="{}" fill="{}" font-weight="700">{}</text>'.format
    parts = [
        '<rect width="1280" height="900" fill="#fbf7f0"/>',
        '<rect x="700" y="180" width="490" height="400" rx="18" fill="#14213a"/>',
        '<circle cx="945" cy="380" r="90" fill="#f6a623"/>',
        f'<rect x="{x}" y="{y}" width="260" height="64" rx="32" fill="#d9481f"/>',
        words(90, 70, 24, "#14213a", "Emberlight"),
        words(90, 290, 60, "#14213a", "The winter lantern"),
        words(90, 360, 24, "#5d667a", "Sixty hours of warm light."),
        words(x + 62, y + 40, 22, "#fff", "Order yours"),
    ]
    size = 'width="1280" height="900" font-family="sans-serif"'
    path.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(parts)}</svg>', "utf-8"
    )
    return str(path)


def write_study(folder: Path, elements: pl.DataFrame) -> tuple[str, dict[str, Any]]:
    """The export of a study of these ranked elements' pages, and the settings to analyse it."""
    export, regions, people = (
        folder / f"{name}.csv" for name in ("synthetic-viewers", "regions", "participants")
    )
    write_gaze(export, elements)
    boxes = elements.sort("rank", maintain_order=True).filter(pl.col("role").is_in(list(REGIONS)))
    boxes.unique(["url", "role"], keep="first", maintain_order=True).select(
        *BOX, stimulus="url", name=pl.col("role").replace(REGIONS)
    ).write_csv(regions)
    groups = {f"synthetic-{n}": "returning" if n % 2 else "new" for n in range(1, VIEWERS + 1)}
    pl.DataFrame({"participant": list(groups), "visitor": list(groups.values())}).write_csv(people)
    files = {"regions": str(regions), "participants": str(people)}
    return str(export), files | {"by": "visitor", "bin_ms": 500, "max_loss": 0.04}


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
