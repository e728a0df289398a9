"""Score a capture on a map that is the same everywhere."""

import numpy as np

from gazeline.elements.scoring import score_elements
from gazeline.pipelines.pages.stimulus import decode_screenshot
from gazeline.saliency.maps import density

EVEN = density(np.ones((9, 9), np.float32), 1280, 900)


def scored(capture, method="elements", saliency=EVEN):
    return score_elements(
        capture.elements, saliency, method, decode_screenshot(capture.screens[0].png)
    )
