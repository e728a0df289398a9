"""The geometry that turns pixels into degrees of visual angle."""

import math
from dataclasses import dataclass

from gazeline.errors import InputError


@dataclass(frozen=True)
class Screen:
    """The size in millimetres and the distance are needed only for degrees."""

    width_px: float
    height_px: float
    width_mm: float | None = None
    height_mm: float | None = None
    distance_mm: float | None = None

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"A screen's {name} must be above 0, not {value}.")

    @property
    def px_per_deg(self) -> float | None:
        """At the centre of the screen."""
        if not (self.width_mm and self.distance_mm):
            return None
        return 2 * self.distance_mm * math.tan(math.radians(0.5)) * self.width_px / self.width_mm
