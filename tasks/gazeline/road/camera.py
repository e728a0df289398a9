"""Angles in a camera's picture."""

import math
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Camera:
    field_of_view_deg: float
    """Across the picture."""
    is_fisheye: bool = False
    """Distance from the centre goes with the angle itself, and not with its tangent."""

    def pixels(self, angle_deg: float, width: float) -> float:
        """At the centre."""
        return width * 0.5 * self._reach(angle_deg) / self._reach(self.field_of_view_deg / 2)

    def angles(self) -> dict[str, pl.Expr]:
        """For rows with a box, `frame_width` and `frame_height`."""
        left = pl.col("x") - pl.col("frame_width") / 2
        across = left + pl.col("width") / 2
        down = pl.col("y") + (pl.col("height") - pl.col("frame_height")) / 2
        return {
            "width_deg": self._angle(left + pl.col("width")) - self._angle(left),
            "eccentricity_deg": self._angle((across**2 + down**2).sqrt()),
        }

    def _reach(self, angle_deg: float) -> float:
        """In focal lengths from the centre."""
        return math.radians(angle_deg) if self.is_fisheye else math.tan(math.radians(angle_deg))

    def _angle(self, from_centre_px: pl.Expr) -> pl.Expr:
        reach = 2 * from_centre_px / pl.col("frame_width") * self._reach(self.field_of_view_deg / 2)
        return (reach if self.is_fisheye else reach.arctan()).degrees()
