"""A map laid over its stimulus."""

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.inputs.images import Rgb

Levels = NDArray[np.uint8]

_STOPS = (0, 50, 105, 160, 210, 255)
_COLD = ((60, 90, 220), (40, 150, 235), (40, 205, 150))
_COLOURS = (*_COLD, (250, 225, 50), (250, 135, 30), (225, 25, 45))
_OPACITIES = (0, 0.16, 0.36, 0.5, 0.58, 0.64)


def levels(saliency: NDArray[np.float32], peak: float | None = None) -> Levels:
    """The map scaled so that its maximum, or else `peak`, is 255."""
    return np.asarray(cv2.convertScaleAbs(saliency, alpha=255 / float(peak or saliency.max())))


def heatmap(image: Rgb, saliency: NDArray[np.float32], peak: float | None = None) -> Rgb:
    return tint(image, levels(saliency, peak), np.interp(np.arange(256), _STOPS, _OPACITIES))


def heat_colours() -> list[tuple[float, tuple[int, ...]]]:
    """For shares of the peak, the colour that a heat map has on white."""
    ramp = np.linspace(0, 1, 18, dtype=np.float32)
    colours = heatmap(np.full((1, len(ramp), 3), 255, np.uint8), ramp[None])[0].tolist()
    return list(zip(ramp.tolist(), map(tuple, colours), strict=True))


def tint(image: Rgb, level: Levels, opacity: NDArray[np.float64]) -> Rgb:
    """Colour each pixel by its level, from blue to red. `opacity` has one value per level."""
    palette = np.column_stack(
        [np.interp(np.arange(256), _STOPS, c) for c in np.transpose(_COLOURS)]
    )
    paint = np.rint(palette * opacity[:, None]).astype(np.uint8)[:, None]
    clear = np.rint(255 - 255 * opacity).astype(np.uint8).repeat(3).reshape(256, 1, 3)
    under = cv2.multiply(image, cv2.applyColorMap(level, clear), scale=1 / 255)
    return np.asarray(cv2.add(under, cv2.applyColorMap(level, paint)))
