"""Operations that every model's map goes through."""

import cv2
import numpy as np
from numpy.typing import NDArray

Map = NDArray[np.float32]


def resized(values: Map, width: int, height: int) -> Map:
    return np.asarray(cv2.resize(values, (width, height), interpolation=cv2.INTER_LINEAR))


def blurred(values: Map, sigma: float) -> Map:
    return np.asarray(cv2.GaussianBlur(values, (0, 0), sigma, borderType=cv2.BORDER_REFLECT))


def density(coarse: Map, width: int, height: int) -> Map:
    """The map at the stimulus's size, summing to 1. An empty map becomes uniform."""
    full = resized(coarse, width, height)
    total = cv2.sumElems(full)[0]
    if total <= 0:
        return np.full((height, width), 1 / (width * height), np.float32)
    full /= np.float32(total)
    return full
