"""A screenful as SVG, with a box for each ranked element to point at and to click."""

import base64
from collections.abc import Iterable
from html import escape
from typing import Any

import numpy as np
import polars as pl

from gazeline.drawing.marks import encode_jpeg
from gazeline.drawing.svg import COLOURS, dot, polyline, svg, text
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX, boxes_of
from gazeline.regions.seen import share_in_words

NUMBERED_RANKS = 5


def page_chart(
    image: Rgb, top_px: int, elements: pl.DataFrame, picked: int | None, marks: list[str]
) -> str:
    """Boxes and marks are in the page's pixels. The image starts `top_px` down the page."""
    height, width = image.shape[:2]
    jpeg, boxes = base64.b64encode(encode_jpeg(image)).decode(), boxes_of(elements, "content_")
    parts = [f'<image y="{top_px}" width="{width}" href="data:image/jpeg;base64,{jpeg}"/>', *marks]
    for index in map(int, np.argsort(-boxes[:, 2:].prod(axis=1))):  # Small ones lie on top.
        rank, name, share = elements["rank", "name", "attention_share"].row(index)
        box = _sides(boxes[index])
        outline = 'stroke="#ffb703" stroke-width="6"' if index == picked else ""
        tip = f"<title>{rank}. {escape(name[:60])}: {share_in_words(share)}</title>"
        parts.append(f'<rect data-index="{index}" {box} {outline} fill="#0000">{tip}</rect>')
    layer = f'<g transform="translate(0 {-top_px})" font-size="22" cursor="pointer">'
    return svg("The page and its elements", width, height, [layer, *parts, "</g>"])


def rank_marks(elements: pl.DataFrame) -> list[str]:
    top = elements["rank", "content_x", "content_y"].head(NUMBERED_RANKS).rows()
    return [_badge(rank, max(x - 22, 18), y + 18, COLOURS[rank > 3]) for rank, x, y in top]


def area_marks(areas: list[dict[str, Any]]) -> list[str]:
    """Each has a box and a `name`."""
    style = f'fill="{COLOURS[1]}22" stroke="{COLOURS[1]}" stroke-width="3"'
    halo = '<g stroke="#fff" stroke-width="6" paint-order="stroke">{}</g>'.format
    return [
        f"<rect {_sides(area[side] for side in BOX)} {style}/>"
        + halo(text(area["x"] + 8, area["y"] + 24, area["name"], COLOURS[1], "start", 700))
        for area in areas
    ]


def _sides(box: Iterable[float]) -> str:
    return " ".join(f'{side}="{value:g}"' for side, value in zip(BOX, box, strict=True))


def scanpath_marks(path: pl.DataFrame) -> list[str]:
    badges = (
        _badge(number, x, y, COLOURS[0]) for number, x, y in path["fixation", "x", "y"].rows()
    )
    return [polyline(path["x"], path["y"], COLOURS[0]), *badges]


def _badge(number: int, x: float, y: float, colour: str) -> str:
    return dot(x, y, colour, radius=18) + text(x, y + 8, str(number), "#fff", weight=700)
