import io

import numpy as np
import pytest
from PIL import Image

from gazeline.errors import InputError
from gazeline.inputs.images import as_rgb, decode_image


def saved(image, kind="PNG", **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("image", "seen"),
    [
        pytest.param(Image.new("L", (3, 2), 90), (90, 90, 90), id="grey"),
        pytest.param(Image.new("I;16", (3, 2), 257 * 90), (90, 90, 90), id="16-bit"),
        pytest.param(Image.new("RGBA", (3, 2), (0, 0, 0, 0)), (255, 255, 255), id="transparent"),
        pytest.param(Image.new("LA", (3, 2), (0, 128)), (127, 127, 127), id="half transparent"),
        pytest.param(Image.new("RGB", (3, 2), "red").convert("P"), (255, 0, 0), id="palette"),
    ],
)
def test_a_picture_is_what_a_person_sees(image, seen):
    pixels = decode_image(saved(image), "a.png")
    assert pixels.shape == (2, 3, 3)
    assert pixels.dtype == np.uint8
    assert tuple(pixels[0, 0]) == seen


def test_a_photo_is_turned_upright():
    exif = Image.Exif()
    exif[0x0112] = 6
    assert decode_image(saved(Image.new("RGB", (40, 10)), "JPEG", exif=exif), "a").shape[0] == 40


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"<html>", "a.png is not a picture"),
        (saved(Image.effect_noise((99, 99), 50))[:500], "a.png is damaged"),
        (saved(Image.new("1", (66_000, 1))), "a.png is 66000x1; the limit"),
    ],
    ids=["text", "cut off", "too wide"],
)
def test_a_bad_picture_is_named(data, message):
    with pytest.raises(InputError, match=message):
        decode_image(data, "a.png")


def test_floats_run_from_0_to_1():
    assert as_rgb(np.full((2, 2, 3), 0.5)).max() == 128
    with pytest.raises(InputError, match="none is NaN"):
        as_rgb(np.full((2, 2, 3), np.nan))
    with pytest.raises(InputError, match="shape"):
        as_rgb(np.zeros((3, 20, 20)))
