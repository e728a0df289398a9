"""The outlines, labels and rank badges that all pictures share."""

import threading
from collections.abc import Sequence

import cv2

from gazeline.inputs.images import Rgb

Colour = tuple[int, int, int]
Corners = Sequence[int]

INK: Colour = (23, 28, 43)
MUTED: Colour = (100, 108, 125)
WHITE: Colour = (255, 255, 255)
TOP_THREE: Colour = (214, 31, 78)
OTHERS: Colour = (49, 70, 170)
BADGE_PX = 24
UNWRITABLE = r"[^\u0020-\u017f\u0400-\u045f\u2013\u2014\u2018-\u201e\u2022\u2026\u20ac\u2122]"
"""Matches a character that OpenCV's built-in font lacks."""

_FONT = cv2.FontFace("sans")
_FONT_IN_USE = threading.Lock()  # Two threads at once garble its glyphs.


def rank_colour(rank: int) -> Colour:
    return TOP_THREE if rank <= 3 else OTHERS


def outline(canvas: Rgb, box: Corners, colour: Colour, thickness: int = 2) -> None:
    """Frame a box from outside, with a white edge so that it shows on any ground."""
    left, top, right, bottom = box
    height, width = canvas.shape[:2]
    start, end = (
        (max(left - 3, 1), max(top - 3, 1)),
        (min(right + 2, width - 2), min(bottom + 2, height - 2)),
    )
    cv2.rectangle(canvas, start, end, WHITE, thickness + 2)
    cv2.rectangle(canvas, start, end, colour, thickness)


def badge(canvas: Rgb, rank: int, left: int, top: int, colour: Colour | None = None) -> None:
    radius = BADGE_PX // 2
    centre = (left + radius, top + radius)
    cv2.circle(canvas, centre, radius + 1, WHITE, cv2.FILLED, cv2.LINE_AA)
    cv2.circle(canvas, centre, radius - 1, colour or rank_colour(rank), cv2.FILLED, cv2.LINE_AA)
    start = centre[0] - text_width(str(rank), 14, 700) // 2
    write(canvas, str(rank), start, centre[1] + 5, WHITE, size=14, weight=700)


def text_width(text: str, size: int, weight: int = 400) -> int:
    with _FONT_IN_USE:
        return int(cv2.getTextSize((0, 0), text, (0, 0), _FONT, size, weight)[2])


def write(
    canvas: Rgb,
    text: str,
    left: int,
    baseline: int,
    colour: Colour,
    *,
    size: int,
    weight: int = 400,
    room_px: int | None = None,
) -> None:
    """Write one line, cut short with an ellipsis if it needs more than `room_px`."""
    text = "".join(filter(str.isprintable, text[:200]))
    if room_px is not None and (width := text_width(text, size, weight)) > room_px:
        text = text[: len(text) * room_px // width]
        while text and text_width(text + "…", size, weight) > room_px:
            text = text[:-1]
        text += "…"
    if text:
        with _FONT_IN_USE:
            cv2.putText(canvas, text, (left, baseline), colour, _FONT, size, weight)


def encode_jpeg(picture: Rgb) -> bytes:
    # Full chroma resolution keeps coloured text and thin outlines sharp.
    options = [
        *(cv2.IMWRITE_JPEG_QUALITY, 88),
        *(cv2.IMWRITE_JPEG_SAMPLING_FACTOR, cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444),
    ]
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def encode_small_jpeg(picture: Rgb) -> bytes:
    """About half the size, for what is stored for many pages."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 80, cv2.IMWRITE_JPEG_OPTIMIZE, 1]
    return cv2.imencode(".jpg", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR), options)[1].tobytes()


def encode_png(picture: Rgb) -> bytes:
    return cv2.imencode(".png", cv2.cvtColor(picture, cv2.COLOR_RGB2BGR))[1].tobytes()
