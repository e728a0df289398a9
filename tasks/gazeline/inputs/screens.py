"""The kind of screen that a picture was made for, by its size."""

WIDEST_PHONE_PX = 480
PHONE_WIDTHS_PX = (320, 360, 375, 390, 393, 402, 412, 414, 420, 428, 430, 440)
"""Of iPhones and common Android phones, as design tools' frames have them."""
_EXPORTED_WIDTHS_PX = {scale * width for scale in (2, 3) for width in PHONE_WIDTHS_PX} - {960}
"""960 is far more often a desktop's grid."""


def is_for_phone(width: int, height: int) -> bool:
    """At any scale of export from 1x to 3x."""
    return height > 1.5 * width and (width <= WIDEST_PHONE_PX or width in _EXPORTED_WIDTHS_PX)
