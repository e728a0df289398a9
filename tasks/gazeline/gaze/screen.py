"""The geometry that turns pixels into degrees of visual angle."""

import math
from dataclasses import dataclass

from gazeline.errors import InputError


@dataclass(frozen=True)
class Screen:
    """The screen that gaze was recorded on. Millimetres are needed only for degrees.

    Attributes:
        width_px: Its resolution across.
        height_px: Its resolution down.
        width_mm: The width of its picture.
        height_mm: The height of its picture.
        distance_mm: From the eye to its centre.

    Raises:
        InputError: A value is not above 0.

    Example:
        >>> round(gazeline.Screen(1920, 1080, 531, 299, 650).px_per_deg)
        41
    """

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
