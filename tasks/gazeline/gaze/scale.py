"""Gaze in units that are the same across and down, and how many of them make a degree."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazeline.gaze.export import Unit
from gazeline.gaze.screen import Screen
from gazeline.gaze.segments import Floats

HREF_PER_DEG = 15_000 * math.tan(math.radians(1))  # EyeLink's plane lies 15,000 units from the eye.
USUAL_SHAPE = (16, 9)


@dataclass(frozen=True)
class Scale:
    factors: tuple[float, float] = (1, 1)
    per_deg: float | None = None

    @classmethod
    def of(cls, unit: Unit, screen: Screen | None, px_per_deg: float | None = None) -> Scale:
        known = (screen and screen.px_per_deg) or px_per_deg
        if unit == "fraction":
            return cls((screen.width_px, screen.height_px), known) if screen else cls(USUAL_SHAPE)
        return cls(per_deg={"px": known, "deg": 1, "href": HREF_PER_DEG}.get(unit))

    def apply(self, points: Floats) -> Floats:
        return points if self.factors == (1, 1) else points * np.array(self.factors)[:, None]

    def undo(self, events: pl.DataFrame) -> pl.DataFrame:
        if self.factors == (1, 1):
            return events
        across, down = self.factors
        return events.with_columns(pl.col("^(end_)?x$") / across, pl.col("^(end_)?y$") / down)
