"""A word and its related terms on the linguistic, visual and auditory axes, seen from a corner."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gazeline.drawing.svg import COLOURS, GRID, INK, MUTED, PAPER, dashes, dot, line, svg, text

AXIS_COLOURS = {"linguistic": COLOURS[1], "visual": COLOURS[2], "auditory": COLOURS[3]}
WIDTH, HEIGHT = 560, 400
ORIGIN = np.array([280, 236])
REACH_PX = np.array([250, 130, 200])  # of an axis: across, towards the viewer, and up
SEEN_FROM_DEG = np.array([145, 40])
LINE_PX = 13
HALO = f'<g stroke="{PAPER}" stroke-width="3" stroke-linejoin="round" paint-order="stroke">'


def space_chart(
    word: str,
    vector: Sequence[float | None],
    terms: pl.DataFrame,
    wanted: Sequence[float] = (),
    turn_deg: float = 0,
) -> str:
    """`terms` has `related_term`, `kind`, `x`, `y` and `z`. A long vector is shortened to fit."""
    angles = np.deg2rad(SEEN_FROM_DEG + turn_deg)
    level = np.c_[np.cos(angles), np.sin(angles)] * REACH_PX[:2]
    axes = np.vstack([level, np.array([0, -REACH_PX[2]])])

    def at(x: float, y: float, z: float) -> tuple[float, float]:
        across, down = ORIGIN + np.array([x, y, z]) @ axes
        return float(across), float(down)

    parts = []
    for step in (0.25, 0.5, 0.75, 1):
        parts += [
            line(*at(step, 0, 0), *at(0, step, 0), GRID),
            line(*at(step, 0, 0), *at(0, 0, step), GRID),
            line(*at(0, step, 0), *at(0, 0, step), GRID),
        ]
    for axis, (name, colour) in zip(axes, AXIS_COLOURS.items(), strict=True):
        x, y = map(int, ORIGIN + axis)
        parts += [
            line(*at(0, 0, 0), x, y, colour, 2),
            text(x, y + (22 if axis[1] > 0 else -12), name, colour, weight=700),
        ]
    values = np.array([value or 0 for value in vector])
    tip = at(*values / max(1, values.sum()))
    taken: list[tuple[float, float, float]] = []
    figures = ", ".join("\u2013" if value is None else f"{value:.2f}" for value in vector)
    labels = _label(f"{word} ({figures})", tip, COLOURS[0], 700, taken)
    for term, kind, *place in terms["related_term", "kind", "x", "y", "z"].rows():
        parts.append(dot(*at(*place), AXIS_COLOURS[kind]))
        labels += _label(term, at(*place), INK, 400, taken)
    if any(wanted):
        end = at(*np.array(wanted) / max(1, sum(wanted)))
        parts += [dashes(*at(0, 0, 0), *end), dot(*end, MUTED)]
        labels += _label("wanted", end, MUTED, 700, taken)
    parts += [line(*at(0, 0, 0), *tip, COLOURS[0], 3), dot(*tip, COLOURS[0])]
    return svg(f"{word} and its related terms", WIDTH, HEIGHT, [*parts, HALO, *labels, "</g>"])


def _label(
    words: str,
    point: tuple[float, float],
    colour: str,
    weight: int,
    taken: list[tuple[float, float, float]],
) -> list[str]:
    """On the nearest free line, outwards from its point."""
    words = words if len(words) < 44 else f"{words[:42]}…"
    width = sum(12.5 if ord(word) > 0x2E80 else 6.6 for word in words)
    left = np.clip(
        point[0] + 8 if point[0] >= ORIGIN[0] - 20 else point[0] - 8 - width, 0, WIDTH - width
    )
    for lines in sorted(range(-14, 15), key=abs):
        y = point[1] + 4 + lines * LINE_PX
        clear = all(
            abs(y - row) >= LINE_PX - 1 or left > end + 4 or left + width < start - 4
            for start, end, row in taken
        )
        if clear and 40 < y < HEIGHT - 44:
            taken.append((left, left + width, y))
            side, anchor = (
                (left, "start") if left >= point[0] - width / 2 else (left + width, "end")
            )
            leader = [line(*point, side, y - 4, f"{MUTED}55")] if lines else []
            return [*leader, text(side, y, words, colour, anchor, weight)]
    return []
