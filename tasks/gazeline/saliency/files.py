"""Maps that users bring: pictures, or NumPy arrays."""

import io

import cv2
import numpy as np
from PIL import Image

from gazeline.errors import InputError
from gazeline.inputs.images import decode_image
from gazeline.saliency.maps import Map, resized

SHAPE_TOLERANCE = 0.05


def read_map(data: bytes, name: str, width: int, height: int) -> Map:
    """The map at the stimulus's size. A square one may be of any stimulus, as many models give."""
    values = _array(data, name) if name.lower().endswith(".npy") else _grey(data, name)
    rows, columns = values.shape
    if rows != columns and abs(columns * height / (rows * width) - 1) > SHAPE_TOLERANCE:
        raise InputError(f"{name} is {columns}x{rows}, which is not the shape of {width}x{height}.")
    return resized(values, width, height)


def _array(data: bytes, name: str) -> Map:
    try:
        values = np.load(io.BytesIO(data), allow_pickle=False).squeeze().astype(np.float32)
    except (ValueError, EOFError, MemoryError, AttributeError) as error:
        raise InputError(f"{name} is not a NumPy array of numbers: {error}") from None
    if values.ndim != 2 or not values.size or not np.isfinite(values).all():
        raise InputError(f"{name} must have the shape (height, width), with no NaN or infinity.")
    return np.asarray(values)


def _grey(data: bytes, name: str) -> Map:
    rgb = decode_image(data, name)
    if np.ptp(rgb[::8, ::8], axis=2).mean() > 8:
        raise InputError(
            f"{name} is in colour. A map must be grey, with white for the most salient."
        )
    picture = Image.open(io.BytesIO(data))
    deep = picture.mode.startswith(("I", "F"))  # Eight bits would lose its levels.
    return np.asarray(picture if deep else cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), np.float32)
