"""Whether an element shows another picture than it did, going by the screenshots."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX

SWAPPED_FROM = 14  # levels of 255, on average, once a change of brightness is allowed for
FLAT_BELOW, OPPOSITE_FROM = 10, 160
SMALLEST_SIDE_PX = 16


def is_swapped(elements: tuple[dict[str, Any], dict[str, Any]], images: tuple[Rgb, Rgb]) -> bool:
    """Only the part of the picture that both captures show is compared."""
    shares = [own["visible_share"] for own in elements]
    if None not in shares and abs(shares[0] - shares[1]) > 0.05:
        return False
    whole, shown = (
        np.array([[own[prefix + name] for name in BOX] for own in elements])
        for prefix in ("", "content_")
    )
    if elements[1]["is_backdrop"] and not np.allclose(whole[0, 2:], whole[1, 2:], rtol=0.02):
        return False  # A background is cropped anew when its element changes size.
    start = ((shown[:, :2] - whole[:, :2]) / whole[:, 2:]).max(axis=0)
    end = ((shown[:, :2] + shown[:, 2:] - whole[:, :2]) / whole[:, 2:]).min(axis=0)
    parts = [np.r_[box[:2] + start * box[2:], box[:2] + end * box[2:]] for box in whole]
    # A background may be fixed to the window, and stay where it is while its element moves.
    return _differ(images, *parts) and _differ(images, parts[1], parts[1])


def _differ(images: tuple[Rgb, Rgb], *corners: NDArray[np.float64]) -> bool:
    cells = []
    for image, own in zip(images, corners, strict=True):
        left, top, right, bottom = own.round().clip(0).astype(int)
        if min((pixels := image[top:bottom, left:right]).shape[:2]) < SMALLEST_SIDE_PX:
            return False
        cells.append(cv2.resize(pixels, (8, 8), interpolation=cv2.INTER_AREA).ravel().astype(float))
    a, b = (own - own.mean() for own in cells)
    if a.std() + b.std() < FLAT_BELOW:
        return bool(abs(cells[0].mean() - cells[1].mean()) > OPPOSITE_FROM)
    gain = np.clip(a @ b / max(a @ a, 1), 0.3, 3)
    return bool(np.abs(b - gain * a).mean() > SWAPPED_FROM * min(1, gain))
