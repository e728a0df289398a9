"""Any still picture as the 8-bit RGB array that a person would see."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.inputs.locations import StrPath, absolute

Rgb = NDArray[np.uint8]

IMAGE_SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".gif", ".tif", ".tiff", ".avif")
MAX_IMAGE_PIXELS = 85_000_000
MAX_IMAGE_SIDE_PX = 65_000  # Our pictures are JPEG, which ends at 65,500.
_PIXELS_AT_ONCE = 4_000_000
_FORMATS = ("PNG", "JPEG", "WEBP", "BMP", "GIF", "TIFF", "AVIF")
_TOO_LARGE = f"the limit is {MAX_IMAGE_PIXELS:,} pixels and {MAX_IMAGE_SIDE_PX:,} a side"


def decode_image(data: bytes, name: str) -> Rgb:
    """Decode a picture upright, with transparent parts on white."""
    with _opened(data, name) as image:
        ImageOps.exif_transpose(image, in_place=True)
        rows = max(1, _PIXELS_AT_ONCE // image.width)
        if image.height <= rows:
            return _converted(image)
        # Each step of the conversion makes a copy, so a large picture goes a strip at a time.
        whole = np.empty((image.height, image.width, 3), np.uint8)
        for top in range(0, image.height, rows):
            box = 0, top, image.width, min(top + rows, image.height)
            whole[top : top + rows] = _converted(image.crop(box))
        return whole


def _converted(image: Image.Image) -> Rgb:
    if image.mode.startswith("I;16"):
        return as_rgb(np.asarray(image).astype(np.uint16))
    return as_rgb(np.asarray(image.convert("RGBA" if image.has_transparency_data else "RGB")))


def given_image(image: NDArray[np.generic] | StrPath) -> Rgb:
    """What a caller of the API has passed: an array, or a file's path."""
    if not isinstance(image, str | os.PathLike):
        return as_rgb(np.asarray(image))
    location = absolute(image)
    return decode_image(Files().read(location), location)


def image_size(data: bytes, name: str) -> tuple[int, int]:
    """The upright width and height."""
    with _opened(data, name) as image:
        # Pillow decodes a whole PNG to look for EXIF data after its pixels.
        has_exif = image.format != "PNG" or b"eXIf" in data
        turned = has_exif and image.getexif().get(ExifTags.Base.Orientation, 1) > 4
        return (image.height, image.width) if turned else image.size


def check_size(width: int, height: int, name: str) -> None:
    if width * height > MAX_IMAGE_PIXELS or max(width, height) > MAX_IMAGE_SIDE_PX:
        raise InputError(f"{name} is {width}x{height}; {_TOO_LARGE}.")


@contextmanager
def _opened(data: bytes, name: str) -> Iterator[Image.Image]:
    try:
        image = Image.open(io.BytesIO(data), formats=_FORMATS)
        check_size(*image.size, name)
        yield image
    except Image.DecompressionBombError:
        raise InputError(f"{name} is too large; {_TOO_LARGE}.") from None
    except UnidentifiedImageError:
        raise InputError(f"{name} is not a picture in any of {', '.join(_FORMATS)}.") from None
    except (OSError, SyntaxError) as error:
        raise InputError(f"{name} is damaged: {error}.") from None


def as_rgb(array: NDArray[np.generic]) -> Rgb:
    """Convert a grey, RGB or RGBA array: integers to 255, uint16, or floats from 0 to 1."""
    pixels = np.atleast_3d(array)
    if array.ndim not in (2, 3) or pixels.shape[2] not in (1, 3, 4) or array.size == 0:
        raise InputError(f"An image has the shape (height, width, 3), not {array.shape}.")
    if pixels.dtype != np.uint8:
        values = pixels.astype(np.float32)
        fractions = pixels.dtype.kind in "fb" and values.max() <= 1
        white = 65535 if pixels.dtype == np.uint16 else 1 if fractions else 255
        if not (values.min() >= 0 and values.max() <= white):
            raise InputError(f"An image's values lie between 0 and {white}, and none is NaN.")
        pixels = np.rint(values * (255 / white))
    rgb = pixels.astype(np.uint8, copy=False)
    if rgb.shape[2] == 4:
        overlay, paper = Image.fromarray(rgb), Image.new("RGB", rgb.shape[1::-1], "white")
        paper.paste(overlay, mask=overlay)
        return np.asarray(paper)
    return np.ascontiguousarray(np.broadcast_to(rgb, (*rgb.shape[:2], 3)))
