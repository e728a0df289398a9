"""The units of a plain table: from the settings, else the column's name, else its values.

What only the values tell is always noted.
"""

import re
from typing import Any

import polars as pl

from gazeline.gaze.export import NS_PER, Export, Unit
from gazeline.gaze.options import TimeUnit

_TIME_WORDS: dict[TimeUnit, str] = {
    "ms": "ms|msec|millis|milliseconds?",
    "us": "us|usec|micros|microseconds?",
    "ns": "ns|nanos|nanoseconds?",
    "s": "s|secs?|seconds?",
}
_PLACE_WORDS: dict[Unit, str] = {
    "px": "px|pix|pixels?",
    "fraction": "norm|normali[sz]ed|fraction|rel",
    "deg": "deg|degrees?|dva",
}
TIME_SUFFIX = f"({'|'.join(_TIME_WORDS.values())})?"
PLACE_SUFFIX = f"({'|'.join(_PLACE_WORDS.values())})?"
# Each range spans less than a thousandfold, so only one unit can fit.
SAMPLE_INTERVAL_MS = (0.3, 250)
FIXATION_LENGTH_MS = (20, 15_000)


def time_unit_in(title: str) -> TimeUnit | None:
    word = _last_word(title)
    return next((unit for unit, words in _TIME_WORDS.items() if re.fullmatch(words, word)), None)


def time_unit(
    export: Export, title: str, lengths: pl.Series, range_ms: tuple[float, float]
) -> TimeUnit:
    """`lengths` are intervals or durations in the column's unit, which should lie in the range."""
    if stated := time_unit_in(title) or export.options.time_unit:
        return stated
    typical: Any = lengths.filter(lengths > 0).median() or 0
    for unit, ns in NS_PER.items():
        if range_ms[0] <= typical * ns / NS_PER["ms"] < range_ms[1]:
            export.note(
                f"The column {title} names no unit. It is read as {unit}, which alone fits."
            )
            return unit
    raise export.error(f"the column {title} names no unit. Set time_unit to s, ms, us or ns.")


def place_unit(export: Export, title: str, rows: pl.DataFrame) -> Unit:
    word = _last_word(title)
    named = next((unit for unit, words in _PLACE_WORDS.items() if re.fullmatch(words, word)), None)
    unit, seen = export.options.unit or named, rows.select("x", "y").drop_nulls()
    if seen.is_empty():
        return unit or "px"
    if unit is None and max(seen.select(pl.all().abs().quantile(0.9)).row(0)) <= 1.5:
        export.note(
            f"The column {title} names no unit. Its values are small, so they are fractions."
        )
        unit = "fraction"
    negative = min(seen.select((pl.all() < 0).mean()).row(0))
    if unit != "deg" and export.options.origin is None and negative > 0.2:
        export.note("Much of the gaze is negative, so its origin is unknown. Set `origin`.")
        return "unknown"
    return unit or "px"


def from_the_top_left(export: Export, rows: pl.DataFrame, unit: Unit) -> pl.DataFrame:
    """With the origin at the bottom or in the centre, y counts upwards."""
    origin, screen = export.options.origin, export.options.screen
    if origin in (None, "top_left") or unit == "deg":
        return rows
    if unit == "px" and screen is None:
        raise export.error(f"pixels from the {origin} need the screen's size.")
    width, height = (screen.width_px, screen.height_px) if screen and unit == "px" else (1, 1)
    if origin == "centre":
        return rows.with_columns(x=pl.col("x") + width / 2, y=height / 2 - pl.col("y"))
    return rows.with_columns(y=height - pl.col("y"))


def _last_word(title: str) -> str:
    lowered = re.sub("[\u03bc\u00b5]", "u", title).replace("°", " deg")
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", lowered)
    return words[-1].lower() if len(words) > 1 else ""
