"""Small charts as SVG, which need no script and stay sharp at any size."""

import itertools
import math
from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from gazeline.drawing.svg import (
    BAND,
    COLOURS,
    GRID,
    INK,
    MUTED,
    dashes,
    dot,
    line,
    polyline,
    svg,
    text,
)
from gazeline.regions.seen import share_in_words

Estimate = tuple[float, float | None, float | None]
"""A value, and the ends of its interval."""


def interval_chart(
    title: str, rows: Mapping[str, Estimate], muted: Sequence[str] = (), form: str = ".3f"
) -> str:
    """A dot with its interval on each line."""
    left, right, bottom = 100, 270, 34 + 24 * len(rows)
    ticks = round_ticks([end for row in rows.values() for end in row if end is not None], 3)
    parts = [text(0, 14, title, INK, "start", weight=600)]
    for tick in ticks:
        x = np.interp(tick, ticks[[0, -1]], (left, right))
        parts += [line(x, 26, x, bottom, GRID), text(x, bottom + 14, f"{tick:g}")]
    for index, (name, (value, low, high)) in enumerate(rows.items()):
        y, colour = 42 + 24 * index, MUTED if name in muted else COLOURS[0]
        ends = [value if end is None else end for end in (value, low, high)]
        x, start, end = np.interp(ends, ticks[[0, -1]], (left, right))
        parts += [
            text(left - 10, y + 4, name if len(name) < 15 else f"{name[:13]}…", INK, "end"),
            line(start, y, end, y, colour, 2),
            dot(x, y, colour),
            text(320, y + 4, format(value, form), INK, "end"),
        ]
    return svg(title, 324, bottom + 20, parts)


def line_chart(title: str, across: str, series: Mapping[str, Mapping[int, Estimate]]) -> str:
    """A line for each series, with a bar for each interval."""
    left, right, top, bottom = 38, 410, 46, 230
    places = sorted({place for points in series.values() for place in points})
    estimates = (estimate for points in series.values() for estimate in points.values())
    values = [end for estimate in estimates for end in estimate if end is not None]
    ticks, span = round_ticks(values, 4), (places[0] - 0.4, places[-1] + 0.4)
    parts = [text(0, 14, title, INK, "start", weight=600), text((left + right) / 2, 264, across)]
    for tick in ticks:
        y = np.interp(tick, ticks[[0, -1]], (bottom, top))
        parts += [line(left, y, right, y, GRID), text(left - 6, y + 4, f"{tick:g}", anchor="end")]
    parts += [text(np.interp(place, span, (left, right)), 246, str(place)) for place in places]
    for index, (name, points) in enumerate(series.items()):
        colour, path = COLOURS[index % len(COLOURS)], []
        parts += [
            dot(left + 5 + 100 * index, 30, colour),
            text(left + 14 + 100 * index, 34, name, INK, "start"),
        ]
        for place, (value, low, high) in points.items():
            x = np.interp(place, span, (left, right))
            ends = [value if end is None else end for end in (value, low, high)]
            y, start, end = np.interp(ends, ticks[[0, -1]], (bottom, top))
            parts += [line(x, start, x, end, colour), dot(x, y, colour)]
            path.append((x, y))
        parts.append(polyline([point[0] for point in path], [point[1] for point in path], colour))
    return svg(title, 420, 270, parts)


def timeline_chart(
    points: Sequence[tuple[float, float, bool | None]], threshold: float | None, zoom: int = 1
) -> str:
    """A value over time, with a band wherever the third of a point's values is true."""
    times, values, marked = zip(*points[:: len(points) // 200 + 1], strict=True)
    top, width, height = 1.1 * max(*values, threshold or 0, 1e-6), 240 * zoom, 44 * zoom
    across = np.interp(times, (times[0], times[-1]), (1, width - 1))
    *down, level = np.interp([*values, threshold or 0], (0, top), (height - 1, 2))
    step = (width - 2) / max(1, len(times) - 1)
    parts = [
        f'<rect x="{x - step / 2:.1f}" width="{step + 0.5:.1f}" height="{height}" fill="{BAND}"/>'
        for x in itertools.compress(across, marked)
    ]
    parts += [line(0, height - 0.5, width, height - 0.5, GRID), polyline(across, down, COLOURS[0])]
    parts += [] if threshold is None else [dashes(0, level, width, level)]
    return svg("Saliency over time", width, height, parts)


def history_chart(nights: pl.DataFrame) -> str:
    """An element's share by `night`. A cross is a night without it, and dashes mark a new model."""
    left, right, top, bottom = 70, 1160, 20, 190
    times, shares = nights["night"].dt.epoch("ms").to_numpy(), nights["attention_share"]
    across, ticks = (
        np.interp(times, times[[0, -1]], (left, right)),
        round_ticks([0, *shares.drop_nulls()], 3),
    )
    down = np.interp(shares.fill_null(0).to_numpy(), ticks[[0, -1]], (bottom, top))
    parts, labelled_x = [], -math.inf
    for tick, y in zip(ticks, np.linspace(bottom, top, len(ticks)), strict=True):
        parts += [
            line(left, y, right, y, GRID),
            text(left - 12, y + 4, f"{tick:.1%}", anchor="end"),
        ]
    rows = nights.select("night", "attention_share", "rank", pl.col("model").rle_id().diff()).rows()
    for at, (night, share, rank, is_new_model) in enumerate(rows):
        x, y, when = across[at], down[at], f"{night:%b %d %H:%M}"
        if x - labelled_x > 110:
            parts, labelled_x = [*parts, text(x, bottom + 22, when)], x
        if is_new_model:
            parts += [dashes(x, top, x, bottom), text(x - 4, top - 6, "new model", anchor="end")]
        if share is None:
            parts.append(text(x, y + 4, "\u2715", weight=700))
            continue
        if at and shares[at - 1] is not None:
            parts.append(line(across[at - 1], down[at - 1], x, y, COLOURS[0], 2))
        parts.append(
            dot(x, y, COLOURS[0], f"{when}: {share_in_words(share)}, rank {rank or 'none'}", 5)
        )
    return svg("The element's share of attention", 1200, 220, parts)


def bar_chart(title: str, values: Mapping[str, float], form: str) -> str:
    parts, most = [], max(values.values(), default=0) or 1
    for index, (name, value) in enumerate(values.items()):
        y, end = 14 + 26 * index, 110 + 310 * value / most
        parts += [text(100, y + 4, name, INK, "end"), line(110, y, end, y, COLOURS[1], 18)]
        parts.append(text(end + 6, y + 4, form.format(value), anchor="start"))
    return svg(title, 500, 26 * len(values) + 4, parts)


def round_ticks(values: Sequence[float], about: int) -> np.ndarray:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / about
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
    first = math.floor(low / step)
    return np.asarray(np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step + 0.0)
