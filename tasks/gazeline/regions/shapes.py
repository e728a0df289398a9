"""Which points lie in an ellipse or a polygon."""

import numpy as np
from numpy.typing import NDArray

from gazeline.regions.boxes import Mask, pixel_corners
from gazeline.regions.files import Region


def holds(region: Region, points: NDArray[np.float64]) -> Mask:
    """For points that lie in the region's box. A polygon goes by the even-odd rule."""
    x, y = points.T
    if region.shape == "ellipse":
        across, down = (x - region.x) / region.width, (y - region.y) / region.height
        return np.asarray((across - 0.5) ** 2 + (down - 0.5) ** 2 <= 0.25)
    inside = np.full(len(points), region.shape == "box")
    corners = np.reshape(region.points, (-1, 2))
    for (x1, y1), (x2, y2) in zip(corners, np.roll(corners, 1, axis=0), strict=True):
        if y1 != y2:
            inside ^= ((y1 > y) != (y2 > y)) & (x < x1 + (y - y1) * (x2 - x1) / (y2 - y1))
    return inside


def share_in(region: Region, density: NDArray[np.float32]) -> float:
    """The sum of the map over the pixels whose centres the region holds."""
    box = np.array([[region.x, region.y, region.width, region.height]])
    left, top, right, bottom = pixel_corners(box, density.shape[1], len(density))[0]
    y, x = np.mgrid[top:bottom, left:right].reshape(2, -1)
    return float(density[y, x][holds(region, np.c_[x, y] + 0.5)].sum())


def polygon_of(region: Region) -> NDArray[np.float64]:
    """The corners of its outline, of the shape (n, 2)."""
    if region.shape == "polygon":
        return np.reshape(region.points, (-1, 2)).astype(np.float64)
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ellipse = 0.5 + np.c_[np.cos(angles), np.sin(angles)] / 2
    unit = ellipse if region.shape == "ellipse" else np.array([[0, 0], [1, 0], [1, 1], [0, 1.0]])
    return np.asarray(unit * (region.width, region.height) + (region.x, region.y))
