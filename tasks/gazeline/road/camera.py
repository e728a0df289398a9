"""Angles in a pinhole camera's picture."""

import math
from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Camera:
    field_of_view_deg: float
    """Across the picture."""

    @property
    def focal_length(self) -> float:
        """In widths of the picture."""
        return 0.5 / math.tan(math.radians(self.field_of_view_deg / 2))

    def pixels(self, angle_deg: float, width: float) -> float:
        """At the centre."""
        return width * self.focal_length * math.tan(math.radians(angle_deg))

    def angles(self) -> dict[str, pl.Expr]:
        """For rows with a box, `frame_width` and `frame_height`."""
        focal = pl.col("frame_width") * self.focal_length
        left = pl.col("x") - pl.col("frame_width") / 2
        across, down = (
            left + pl.col("width") / 2,
            pl.col("y") + (pl.col("height") - pl.col("frame_height")) / 2,
        )
        return {
            "width_deg": (
                ((left + pl.col("width")) / focal).arctan() - (left / focal).arctan()
            ).degrees(),
            "eccentricity_deg": ((across**2 + down**2).sqrt() / focal).arctan().degrees(),
        }
