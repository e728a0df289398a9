"""What was read, checked against itself, so that a misread file is never passed in silence."""

from dataclasses import dataclass
from typing import Any

import polars as pl
from polars import col

from gazeline.gaze.export import LABELS, Export
from gazeline.inputs.text import SAVE_AS_UNICODE

MARGIN = 0.1  # of the screen's sides
MOST_OFF_SCREEN = 0.5
DURATION_TOLERANCE = 0.2


@dataclass
class Counts:
    rows: int = 0
    timed: int = 0
    seen: int = 0
    off_screen: int = 0

    def add(self, export: Export, timed: pl.DataFrame, rows: int) -> None:
        self.rows, self.timed = self.rows + rows, self.timed + len(timed)
        self.seen += timed["x"].count()
        if not len(timed):
            return
        viewing = export.viewings[timed["viewing"][0]]
        screen = export.options.screen or viewing.screen
        sides = {"fraction": (1, 1), "px": screen and (screen.width_px, screen.height_px)}
        if size := sides.get(viewing.unit):
            outside = (
                (col(axis) / side - 0.5).abs() > 0.5 + MARGIN
                for axis, side in zip("xy", size, strict=True)
            )
            self.off_screen += timed.select(pl.any_horizontal(outside).sum()).item()


def check_export(export: Export, counts: Counts) -> None:
    """Raises `InputError` for what cannot be right, and notes what is doubtful."""
    if counts.timed < counts.rows / 2:
        raise export.error(f"only {counts.timed:,} of its {counts.rows:,} rows have a time.")
    if not (counts.timed or len(export.events())):
        raise export.error("it holds no samples and no fixations.")
    for viewing in export.viewings:
        labels = {name: getattr(viewing, name) or "" for name in LABELS}
        for name, label in (viewing.variables | labels).items():
            if "\ufffd" in label:
                raise export.error(f"the {name} {label[:80]!r} is not UTF-8. {SAVE_AS_UNICODE}")
    if counts.timed < counts.rows:
        export.note("Rows without a time were left out.")
    if counts.timed and not counts.seen:
        export.note("All its gaze is lost. If that is wrong, set `valid` or `lost`.")
    if counts.off_screen > MOST_OFF_SCREEN * counts.seen:
        share = counts.off_screen / counts.seen
        export.note(
            f"{share:.0%} of its gaze is off the screen. Check `screen`, `unit` and `origin`."
        )


def check_durations(export: Export, fixations: pl.DataFrame) -> None:
    """A start and an end may be numbers of samples, or in another unit than the duration."""
    if {"start_ms", "end_ms", "duration_ms"} <= set(fixations.columns):
        ratio = (col("end_ms") - col("start_ms")) / col("duration_ms")
        typical: Any = fixations.filter(col("duration_ms") > 0).select(ratio.median()).item()
        if typical is not None and abs(typical - 1) > DURATION_TOLERANCE:
            raise export.error(
                f"from start to end, its fixations last {typical:.2g} times their duration. "
                "Name the columns of times, as in --column start=NAME --column end=NAME."
            )
