"""How much of each element can be seen, and how well, from its covers and its pixels."""

from collections.abc import Sequence

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, pixel_corners

MOSTLY_COVERED_BELOW = 0.5
FAINT_WORDS, FAINT_SHAPE = 24, 8
"""Colours that differ by no more than this in any channel, out of 255, look like one."""
EDGE_PX = 3
_LINEAR = np.where(
    (_LEVELS := np.arange(256) / 255) <= 0.04045,
    _LEVELS / 12.92,
    ((_LEVELS + 0.055) / 1.055) ** 2.4,
)
FAILS_CONTRAST = pl.when(pl.col("rank").is_not_null(), pl.col("condition") != "disabled").then(
    pl.col("contrast") < pl.col("least_contrast")
)
"""WCAG asks nothing of a disabled control."""

MEASURED = {"measured_contrast": pl.Float64(), "measured_faint": pl.Boolean()}
"""`contrast` and `is_faint`, taken before a screenshot lost its exact colours to JPEG."""

Cover = Sequence[float]
"""x, y, width and height from the corner of an element's content, and the opaque part in %."""


def contrast_ratio(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Of sRGB colours, as WCAG 2 defines it: from 1 to 21."""
    one, other = (_LINEAR[colour] @ (0.2126, 0.7152, 0.0722) + 0.05 for colour in (a, b))
    return np.asarray(np.maximum(one / other, other / one))


def cover_mask(shape: tuple[int, ...], covers: Sequence[Cover]) -> NDArray[np.float32]:
    """For each pixel of an element's content, how far it is covered."""
    mask = np.zeros(shape[:2], np.float32)
    for x, y, width, height, opacity in covers:
        part = mask[
            max(0, int(y)) : max(0, int(y + height)), max(0, int(x)) : max(0, int(x + width))
        ]
        np.maximum(part, opacity / 100, out=part)
    return mask


def with_visibility(elements: pl.DataFrame, image: Rgb) -> pl.DataFrame:
    """Add `visible_share`, `contrast` and `is_seen`. Boxes are in the image's pixels.

    Where the elements have the columns of `MEASURED`, those stand for what the pixels would say.
    """
    is_measured = MEASURED.keys() <= set(elements.columns)
    grey, size = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY), (image.shape[1], len(image))
    edges = pixel_corners(boxes_of(elements, "content_"), *size).tolist()
    colours = np.zeros((len(elements), 3, 3), np.uint8)
    shares, stands_out = np.ones(len(elements)), np.ones(len(elements), bool)
    for at, (role, text, tag, ink, covers) in enumerate(
        elements["role", "text", "tag", "ink", "covers"].rows()
    ):
        left, top, right, bottom = edges[at]
        if right <= left or bottom <= top:
            continue
        hidden = cover_mask((bottom - top, right - left), covers) if covers else None
        shares[at] = 1 if hidden is None else 1 - hidden.mean()
        if role == "container" or is_measured:
            continue
        has_words = bool(text) and role in ("text", "link", "heading", "button")
        around = np.s_[
            max(0, top - EDGE_PX) : bottom + EDGE_PX, max(0, left - EDGE_PX) : right + EDGE_PX
        ]
        x, y, width, height = map(int, ink or (0, 0, right - left, bottom - top))
        inner = np.s_[max(0, y) : max(1, y + height), max(0, x) : max(1, x + width)]
        pixels, levels = (own[top:bottom, left:right][inner] for own in (image, grey))
        if hidden is not None and (shown := hidden[inner] < 0.5).any():
            pixels, levels = pixels[shown][None], levels[shown][None]
        elif not (has_words and levels.size):
            pixels, levels = image[around], grey[around]
        colours[at] = _ground_and_extremes(pixels, levels)
        faint = FAINT_WORDS if has_words else FAINT_SHAPE
        if role != "region" and np.ptp(colours[at], axis=0).max() <= faint:
            # Colours of one brightness still show, and so does a button whose words do not.
            has_box = role == "button" or tag == "input"
            stands_out[at] = np.ptp(image[around] if has_box else pixels, axis=(0, 1)).max() > faint
    contrast = pl.Series(contrast_ratio(colours[:, :1], colours[:, 1:]).max(axis=1).round(2))
    if is_measured:
        contrast, stands_out = elements["measured_contrast"], ~elements["measured_faint"].to_numpy()
    return elements.with_columns(
        visible_share=pl.when(pl.col("slot").is_not_null()).then(pl.Series(shares.round(3))),
        contrast=pl.when(pl.col("role") != "container").then(contrast),
        is_seen=pl.Series(stands_out & (shares >= MOSTLY_COVERED_BELOW)),
        is_faint=pl.Series(~stands_out),
    )


def _ground_and_extremes(pixels: Rgb, levels: NDArray[np.uint8]) -> list[NDArray[np.uint8]]:
    """The colour of middle brightness, the darkest and the lightest."""
    _, _, darkest, lightest = cv2.minMaxLoc(levels)
    sample = np.s_[:: len(levels) // 16 + 1, :: levels.shape[1] // 32 + 1]
    few = levels[sample]
    middle = divmod(int(few.argsort(axis=None)[few.size // 2]), few.shape[1])
    return [pixels[sample][middle], pixels[darkest[::-1]], pixels[lightest[::-1]]]
