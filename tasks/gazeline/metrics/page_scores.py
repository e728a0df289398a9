"""Figures for a whole screenful, and where they stand among popular sites."""

import functools
import json
from importlib.resources import files
from typing import Any

import cv2
import numpy as np

from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map
from gazeline.saliency.runtime import shrunk, size_for

FOCUS_AREA, GRID_CELLS = 0.1, 6
CLUTTER_AREA_PX, CLUTTER_QUALITY = 640 * 400, 75


def focus(saliency: Map) -> float:
    """The share of attention on the tenth of the area that gets the most, from 0.1 to 1."""
    running = np.r_[0, np.sort(saliency, axis=None)[::-1].cumsum(dtype=np.float64)]
    if not running[-1]:
        return FOCUS_AREA
    return float(np.interp(FOCUS_AREA, np.linspace(0, 1, len(running)), running) / running[-1])


def attention_grid(saliency: Map) -> list[int]:
    """The thousandths of attention in each cell, row by row."""
    cells = cv2.resize(saliency, (GRID_CELLS, GRID_CELLS), interpolation=cv2.INTER_AREA).ravel()
    return list(map(round, (1000 * cells / (cells.sum() or 1)).tolist()))


def clutter(image: Rgb) -> float:
    """Bits for each pixel as JPEG (Donderi 2006), at one size whatever the picture's own."""
    width, height = size_for(image, CLUTTER_AREA_PX, 8)
    pixels = cv2.cvtColor(shrunk(image, width, height), cv2.COLOR_RGB2BGR)
    jpeg = cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, CLUTTER_QUALITY])[1]
    return 8 * len(jpeg) / (width * height)


def page_scores(image: Rgb, saliency: Map, model_version: str) -> dict[str, float | None]:
    """Columns of `pages`. Focus depends on the model, so only one model's has a percentile."""
    scores = {"focus": focus(saliency), "clutter": clutter(image)}
    ranks: dict[str, float | None] = {
        f"{name}_percentile": round(float(np.interp(value, percentiles()[name], range(101))))
        for name, value in scores.items()
    }
    if model_version != percentiles()["model"]:
        ranks["focus_percentile"] = None
    return {**scores, **ranks}


@functools.cache
def percentiles() -> Any:
    """`benchmarks/page_scores.py` writes the file."""
    return json.loads((files("gazeline.metrics") / "percentiles.json").read_bytes())
