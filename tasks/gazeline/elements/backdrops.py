"""Photos with words on them. Each is an element of its own, less what lies on it."""

import cv2
import numpy as np
import polars as pl

from gazeline.elements.visibility import Cover, cover_mask
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, contains, corners, pixel_corners

PICTURES = ("image", "media")
ICON_BELOW_PX = 64
BACKDROP_FROM = 1 / 3  # of the screen
DETAIL_LEVELS, DETAILED_FROM = 4, 0.02
"""A photo differs from its blurred thumbnail by so many levels, in this share of its cells."""


def backdrops(elements: pl.DataFrame, image: Rgb) -> dict[int, list[Cover] | None]:
    """By its row, what lies on each picture that is a ground. None for a gradient or a texture."""
    role, content = elements["role"].to_numpy(), boxes_of(elements, "content_")
    edges, size_px = corners(content), content[:, 2] * content[:, 3]
    is_background = elements["is_backdrop"].fill_null(False).to_numpy()
    is_photo = np.isin(role, PICTURES) & (content[:, 2:].min(axis=1) >= ICON_BELOW_PX)
    leads, has_words = (
        np.isin(role, ("heading", "button", "field")),
        np.isin(role, ("text", "link")),
    )
    is_thing = elements["is_seen"].to_numpy() & (leads | has_words | is_photo)
    found: dict[int, list[Cover] | None] = {}
    for at in np.flatnonzero(is_photo | is_background).tolist():
        on_it = is_thing & contains(edges[at], edges, slack_px=1) & (size_px < 0.6 * size_px[at])
        is_large = size_px[at] >= BACKDROP_FROM * image.shape[0] * image.shape[1]
        if is_background[at] or (on_it & (leads | (has_words & is_large))).any():
            covers = [(*(box[:2] - content[at, :2]), *box[2:], 100) for box in content[on_it]]
            left, top, right, bottom = pixel_corners(content[[at]], image.shape[1], len(image))[0]
            hidden = [*covers, *(elements["covers"].slice(at, 1).to_list()[0] or ())]
            found[at] = list(covers) if _has_detail(image[top:bottom, left:right], hidden) else None
    return found


def _has_detail(pixels: Rgb, covers: list[Cover]) -> bool:
    if not pixels.size:
        return False
    pixels, mask = pixels[::2, ::2], cover_mask(pixels.shape, covers)[::4, ::4]
    small, hidden = (
        cv2.resize(own, (64, 48), interpolation=cv2.INTER_AREA) for own in (pixels, mask)
    )
    detail = cv2.absdiff(small, cv2.blur(small, (3, 3))).max(axis=2) > DETAIL_LEVELS
    is_clear = cv2.blur(hidden, (3, 3)) == 0
    return bool((detail & is_clear).sum() > DETAILED_FROM * max(is_clear.sum(), 500))
