"""Small charts as SVG, which need no script and stay sharp at any size."""

import math
from collections.abc import Iterable, Mapping, Sequence

import numpy as np

from gazeline.drawing.svg import COLOURS, GRID, INK, MUTED, dot, line, svg, text

Estimate = tuple[float, float | None, float | None]
"""A value, and the ends of its interval."""


def interval_chart(title: str, rows: Mapping[str, Estimate], muted: Sequence[str] = ()) -> str:
    """A dot with its interval on each line."""
    left, right, bottom = 100, 270, 34 + 24 * len(rows)
    ticks = _ticks([end for row in rows.values() for end in row if end is not None], 3)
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
            text(320, y + 4, f"{value:.3f}", INK, "end"),
        ]
    return svg(title, 324, bottom + 20, parts)


def line_chart(title: str, across: str, series: Mapping[str, Mapping[int, Estimate]]) -> str:
    """A line for each series, with a bar for each interval."""
    left, right, top, bottom = 38, 410, 46, 230
    places = sorted({place for points in series.values() for place in points})
    values = [
        end for it in series.values() for row in it.values() for end in row if end is not None
    ]
    ticks, span = _ticks(values, 4), (places[0] - 0.4, places[-1] + 0.4)
    parts = [text(0, 14, title, INK, "start", weight=600), text((left + right) / 2, 264, across)]
    for tick in ticks:
        y = np.interp(tick, ticks[[0, -1]], (bottom, top))
        parts += [line(left, y, right, y, GRID), text(left - 6, y + 4, f"{tick:g}", anchor="end")]
    parts += [text(np.interp(it, span, (left, right)), 246, str(it)) for it in places]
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
        parts.append(_polyline([it[0] for it in path], [it[1] for it in path], colour))
    return svg(title, 420, 270, parts)


def timeline_chart(
    points: Sequence[tuple[float, float, bool | None]], threshold: float | None
) -> str:
    """A value over time, with a band wherever the third of a point's values is true."""
    times, values, marked = zip(*points[:: len(points) // 200 + 1], strict=True)
    top = 1.1 * max(*values, threshold or 0, 1e-6)
    across, down = (
        np.interp(times, (times[0], times[-1]), (1, 239)),
        np.interp(values, (0, top), (43, 2)),
    )
    step = 238 / max(1, len(times) - 1)
    parts = [
        f'<rect x="{x - step / 2:.1f}" width="{step + 0.5:.1f}" height="44" fill="#fff1ad"/>'
        for x, it in zip(across, marked, strict=True)
        if it
    ]
    parts.append(line(0, 43.5, 240, 43.5, GRID))
    if threshold is not None:
        y = np.interp(threshold, (0, top), (43, 2))
        parts.append(f'<path d="M0 {y:.1f}H240" stroke="{MUTED}" stroke-dasharray="3 3"/>')
    return svg("Saliency over time", 240, 44, [*parts, _polyline(across, down, COLOURS[0])])


def _polyline(across: Iterable[float], down: Iterable[float], colour: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'


def _ticks(values: Sequence[float], about: int) -> np.ndarray:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / about
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * it for it in (1, 2, 5, 10) if power * it >= rough)
    first = math.floor(low / step)
    return np.asarray(np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step + 0.0)
