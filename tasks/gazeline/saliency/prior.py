"""Where people look on a page whatever it shows."""

import numpy as np

from gazeline.inputs.images import Rgb
from gazeline.saliency.maps import Map

# Fractions of the width and height, from the fixations on 34 pages of FiWI (Shen and Zhao 2014).
CENTRE = (0.42, 0.40)
SPREAD = (0.23, 0.26)
FLOOR = 0.03
GRID_CELLS = 64


def position_prior(image: Rgb) -> Map:
    """A broad hill, above and left of the centre. It never looks at the image."""
    cells = (np.arange(GRID_CELLS, dtype=np.float32) + 0.5) / GRID_CELLS
    across, down = (
        np.exp(-0.5 * ((cells - centre) / spread) ** 2)
        for centre, spread in zip(CENTRE, SPREAD, strict=True)
    )
    return np.asarray(np.outer(down, across) + FLOOR, np.float32)
