"""Figures for a paper: heat maps on one colour scale, and time courses with their intervals."""

import base64
from collections.abc import Mapping

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.drawing.charts import round_ticks
from gazeline.drawing.heatmap import heat_colours, heatmap
from gazeline.drawing.marks import encode_jpeg
from gazeline.drawing.svg import GRID, INK, line, polyline, svg, text
from gazeline.inputs.images import Rgb

# Okabe and Ito's colours, which stay apart for the colour-blind.
GROUP_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
WIDTH, GAP, PANEL_PX = 720, 12, 1200


def heat_figure(
    title: str, image: Rgb, panels: Mapping[str, NDArray[np.float32]], unit: str
) -> str:
    """The maps have the image's size, and are in that unit."""
    across = min(len(panels), 2 if len(panels) == 4 else 3)
    width = min((WIDTH - GAP * (across - 1)) / across, 640 * image.shape[1] / len(image))
    height, zoom = width * len(image) / image.shape[1], min(1, PANEL_PX / image.shape[1])
    ticks = round_ticks([0, max(float(own.max()) for own in panels.values())], 5)
    parts = [text(0, 14, title[:100], INK, "start", weight=600)]
    for at, (name, values) in enumerate(panels.items()):
        x, y = at % across * (width + GAP), 44 + at // across * (height + 30)
        panel = cv2.resize(
            heatmap(image, values, ticks[-1]), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA
        )
        jpeg = base64.b64encode(encode_jpeg(np.asarray(panel, np.uint8))).decode()
        box = f'x="{x:.1f}" y="{y:.1f}" width="{width:.1f}" height="{height:.1f}"'
        parts += [
            text(x, y - 6, name[:50], INK, "start"),
            f'<image {box} href="data:image/jpeg;base64,{jpeg}"/>',
        ]
        parts.append(f'<rect {box} fill="none" stroke="{GRID}"/>')
    top = 44 + -(-len(panels) // across) * (height + 30) - 14
    stops = "".join(
        f'<stop offset="{share:.3f}" stop-color="rgb{colour}"/>' for share, colour in heat_colours()
    )
    parts.append(f'<linearGradient id="scale">{stops}</linearGradient>')
    parts.append(
        f'<rect x="8" y="{top:.1f}" width="300" height="12" fill="url(#scale)" stroke="{GRID}"/>'
    )
    parts += [text(8 + 300 * tick / ticks[-1], top + 26, f"{tick:g}", INK) for tick in ticks]
    parts.append(text(324, top + 10, unit, INK, "start"))
    return svg(title, WIDTH, round(top + 34), parts)


def time_course_figure(title: str, rows: pl.DataFrame, bin_ms: float) -> str:
    """Rows have `group`, `bin_start_ms`, and a `mean` share with its `low` and `high`."""
    left, right, top, bottom = 52, 520, 30, 290
    rows = rows.with_columns(pl.col("low", "high").fill_null(pl.col("mean")).clip(0, 1))
    times = round_ticks([*rows["bin_start_ms"], *(rows["bin_start_ms"] + bin_ms)], 6)
    shares = round_ticks([0, *rows["high"]], 5)

    def across(values: object) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(values), times[[0, -1]], (left, right)))

    def down(values: object) -> NDArray[np.float64]:
        return np.asarray(np.interp(np.asarray(values), shares[[0, -1]], (bottom, top)))

    parts = [
        text(0, 14, title[:100], INK, "start", weight=600),
        text((left + right) / 2, 326, "Time from onset (ms)", INK),
    ]
    upright = text(0, 0, "Share of time fixated", INK)
    parts.append(f'<g transform="translate(12 160) rotate(-90)">{upright}</g>')
    for share, y in zip(shares, down(shares), strict=True):
        parts += [line(left, y, right, y, GRID), text(left - 6, y + 4, f"{share:g}", INK, "end")]
    parts += [
        text(x, bottom + 16, f"{time:g}", INK) for time, x in zip(times, across(times), strict=True)
    ]
    for at, own in enumerate(rows.sort("group", "bin_start_ms").partition_by("group")):
        colour, x = GROUP_COLOURS[at % len(GROUP_COLOURS)], across(own["bin_start_ms"] + bin_ms / 2)
        edge = zip([*x, *x[::-1]], [*down(own["low"]), *down(own["high"])[::-1]], strict=True)
        band = " ".join(f"{x:.1f},{y:.1f}" for x, y in edge)
        dashes, y = "6 3" if at >= len(GROUP_COLOURS) else "none", top + 8 + 18 * at
        strokes = polyline(x, down(own["mean"]), colour) + line(
            right + 16, y, right + 36, y, colour, 2
        )
        parts += [
            f'<polygon points="{band}" fill="{colour}" opacity="0.15"/>',
            f'<g stroke-dasharray="{dashes}">{strokes}</g>',
        ]
        parts.append(text(right + 42, y + 4, own["group"][0][:22], INK, "start"))
    return svg(title, WIDTH, 334, parts)
