"""Where people look on a page whatever it shows, alone and combined with the page's content."""

import numpy as np

from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map, resized
from gazeline.saliency.spectral import spectral_residual

# Fractions of the width and height, from the fixations on 34 pages of FiWI (Shen and Zhao 2014).
CENTRE = (0.42, 0.40)
SPREAD = (0.23, 0.26)
FLOOR = 0.03
CONTENT_EXPONENT = 0.75
GRID_CELLS = 64


def position_prior(image: Rgb) -> Map:
    """A broad hill, above and left of the centre. It never looks at the image."""
    cells = (np.arange(GRID_CELLS, dtype=np.float32) + 0.5) / GRID_CELLS
    across, down = (
        np.exp(-0.5 * ((cells - centre) / spread) ** 2)
        for centre, spread in zip(CENTRE, SPREAD, strict=True)
    )
    return np.asarray(np.outer(down, across) + FLOOR, np.float32)


def spectral_with_prior(image: Rgb) -> Map:
    content = spectral_residual(image)
    height, width = content.shape
    prior = resized(position_prior(image), width, height)
    return np.asarray(prior * content**CONTENT_EXPONENT, np.float32) if content.any() else prior
