"""Small charts as SVG, which need no script and stay sharp at any size."""

import math
from collections.abc import Mapping, Sequence
from html import escape

import numpy as np

Estimate = tuple[float, float | None, float | None]
"""A value, and the ends of its interval."""

INK, MUTED, GRID = "#171c2b", "#646c7d", "#e1e4ec"
COLOURS = ("#d61f4e", "#3146aa", "#008566", "#b86e00")


def interval_chart(title: str, rows: Mapping[str, Estimate], muted: Sequence[str] = ()) -> str:
    """A dot with its interval on each line."""
    left, right, bottom = 100, 270, 34 + 24 * len(rows)
    ticks = _ticks([end for row in rows.values() for end in row if end is not None], 3)
    parts = [_text(0, 14, title, INK, "start", weight=600)]
    for tick in ticks:
        x = np.interp(tick, ticks[[0, -1]], (left, right))
        parts += [_line(x, 26, x, bottom, GRID), _text(x, bottom + 14, f"{tick:g}")]
    for index, (name, (value, low, high)) in enumerate(rows.items()):
        y, colour = 42 + 24 * index, MUTED if name in muted else COLOURS[0]
        ends = [value if end is None else end for end in (value, low, high)]
        x, start, end = np.interp(ends, ticks[[0, -1]], (left, right))
        parts += [
            _text(left - 10, y + 4, name if len(name) < 15 else f"{name[:13]}…", INK, "end"),
            _line(start, y, end, y, colour, 2),
            _dot(x, y, colour),
            _text(320, y + 4, f"{value:.3f}", INK, "end"),
        ]
    return _svg(title, 324, bottom + 20, parts)


def line_chart(title: str, across: str, series: Mapping[str, Mapping[int, Estimate]]) -> str:
    """A line for each series, with a bar for each interval."""
    left, right, top, bottom = 38, 410, 46, 230
    places = sorted({place for points in series.values() for place in points})
    values = [
        end for it in series.values() for row in it.values() for end in row if end is not None
    ]
    ticks, span = _ticks(values, 4), (places[0] - 0.4, places[-1] + 0.4)
    parts = [_text(0, 14, title, INK, "start", weight=600), _text((left + right) / 2, 264, across)]
    for tick in ticks:
        y = np.interp(tick, ticks[[0, -1]], (bottom, top))
        parts += [_line(left, y, right, y, GRID), _text(left - 6, y + 4, f"{tick:g}", anchor="end")]
    parts += [_text(np.interp(it, span, (left, right)), 246, str(it)) for it in places]
    for index, (name, points) in enumerate(series.items()):
        colour, line = COLOURS[index % len(COLOURS)], []
        parts += [
            _dot(left + 5 + 100 * index, 30, colour),
            _text(left + 14 + 100 * index, 34, name, INK, "start"),
        ]
        for place, (value, low, high) in points.items():
            x = np.interp(place, span, (left, right))
            ends = [value if end is None else end for end in (value, low, high)]
            y, start, end = np.interp(ends, ticks[[0, -1]], (bottom, top))
            parts += [_line(x, start, x, end, colour), _dot(x, y, colour)]
            line.append(f"{x:.1f},{y:.1f}")
        parts.append(
            f'<polyline points="{" ".join(line)}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
    return _svg(title, 420, 270, parts)


def _ticks(values: Sequence[float], about: int) -> np.ndarray:
    """Round numbers that span the values."""
    low, high = min(values), max(values)
    rough = (high - low or abs(high) or 1) / about
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * it for it in (1, 2, 5, 10) if power * it >= rough)
    first = math.floor(low / step)
    return np.asarray(np.arange(first, max(math.ceil(high / step), first + 1) + 1) * step + 0.0)


def _svg(title: str, width: int, height: int, parts: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{escape(title)}" font-family="system-ui, sans-serif" font-size="12">'
        f"{''.join(parts)}</svg>"
    )


def _text(
    x: float, y: float, text: str, colour: str = MUTED, anchor: str = "middle", weight: int = 400
) -> str:
    style = f'fill="{colour}" text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(text)}</text>'


def _line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return (
        f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}" stroke-width="{width}"/>'
    )


def _dot(x: float, y: float, colour: str) -> str:
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="4" fill="{colour}"/>'
