"""Predicted fixations, by winner-take-all with inhibition of return (Itti et al. 1998)."""

import cv2
import numpy as np
import polars as pl

from gazeline.saliency.maps import Map

FOCUS_RADIUS = 1 / 6  # of the shorter side, as in the paper
GRID_CELLS = 240  # along the shorter side


def scanpath(saliency: Map, fixations: int) -> pl.DataFrame:
    """Up to that many rows of `fixation` (from 1), `x`, `y` and `saliency` (1 at the peak).

    A map without a peak predicts nothing.
    """
    step = max(1, min(saliency.shape) // GRID_CELLS)
    field = saliency[step // 2 :: step, step // 2 :: step].copy()
    radius = max(1, round(min(field.shape) * FOCUS_RADIUS))
    floor, peak, _, _ = cv2.minMaxLoc(field)
    rows = []
    for number in range(1, fixations + 1):
        _, value, _, (column, row) = cv2.minMaxLoc(field)
        if value - floor <= peak * np.finfo(np.float32).resolution * 10:
            break
        rows.append((number, column * step + step // 2, row * step + step // 2, value / peak))
        cv2.circle(field, (column, row), radius, (floor,), cv2.FILLED)
    schema = {"fixation": pl.Int32, "x": pl.Float64, "y": pl.Float64, "saliency": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")
