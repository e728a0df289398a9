"""The pieces and colours of our SVG charts."""

import re
from collections.abc import Iterable
from html import escape

INK, MUTED, GRID = "#171c2b", "#646c7d", "#e1e4ec"
PAPER, BAND = "#ffffff", "#fff1ad"
COLOURS = ("#d61f4e", "#3146aa", "#008566", "#b86e00")
MARK = 'data-generator="Gazeline"'


def svg(title: str, width: int, height: int, parts: list[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="img" '
        f'aria-label="{escape(title)}" font-family="system-ui, sans-serif" font-size="12" {MARK}>'
        f"{''.join(parts)}</svg>"
    )


def on_its_own_page(drawing: str) -> str:
    """HTML whose paper has the drawing's size."""
    width, height = re.findall(r'viewBox="0 0 (\d+) (\d+)"', drawing)[0]
    size = f"@page {{ size: {width}px {height}px; margin: 0 }}"
    return (
        f"<style>{size} body {{ margin: 0 }} svg {{ position: fixed; inset: 0 }}</style>{drawing}"
    )


def text(
    x: float, y: float, words: str, colour: str = MUTED, anchor: str = "middle", weight: int = 400
) -> str:
    style = f'fill="{colour}" text-anchor="{anchor}" font-weight="{weight}"'
    return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'


def line(x1: float, y1: float, x2: float, y2: float, colour: str, width: int = 1) -> str:
    return (
        f'<path d="M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}" stroke="{colour}" stroke-width="{width}"/>'
    )


def dot(x: float, y: float, colour: str, tip: str = "", radius: float = 4) -> str:
    title = tip and f"<title>{escape(tip)}</title>"
    return f'<circle cx="{x:.1f}" cy="{y:.1f}" r="{radius:g}" fill="{colour}">{title}</circle>'


def dashes(x1: float, y1: float, x2: float, y2: float) -> str:
    return f'<g stroke-dasharray="3 3">{line(x1, y1, x2, y2, MUTED)}</g>'


def polyline(across: Iterable[float], down: Iterable[float], colour: str) -> str:
    points = " ".join(f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True))
    return f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
