"""Predicted fixations: each goes to the best place that has not been looked at yet."""

from collections.abc import Callable

import cv2
import numpy as np
import polars as pl

from gazeline.saliency.maps import Map

FOCUS_RADIUS = 1 / 6  # of the shorter side, as in Itti's paper
GRID_CELLS = 240  # along the shorter side

# From the first five fixations of FiWI's viewers. Lengths are shares of the root of the area.
FIRST_LOOK = 0.38, 0.39  # of the width and of the height
FIRST_LOOK_COST, SACCADE_COST = 16.0, 3.5  # in log saliency, for a length of 1
CORNER_COST = 2.9, 4.3  # of the whole width and height from the top left, at the second fixation
CORNER_DECAY = 0.6  # at each later one
PAGE_FOCUS_RADIUS = 0.075
LEAST_SALIENCY = 0.25  # of the best place left, so that habit alone never picks a blank one

Habit = Callable[[Map, list[tuple[int, int]]], Map]
"""From what is left of the map and the cells so far, how good each cell is as the next."""


def scanpath(saliency: Map, fixations: int) -> pl.DataFrame:
    """Winner-take-all with inhibition of return (Itti et al. 1998).

    Gives up to that many rows of `fixation` (from 1), `x`, `y` and `saliency` (1 at the peak). A
    map without a peak predicts nothing.
    """
    return _follow(saliency, fixations, min(saliency.shape) * FOCUS_RADIUS, lambda left, _: left)


def page_scanpath(saliency: Map, fixations: int) -> pl.DataFrame:
    """As `scanpath`, with the habits of a page's viewers.

    They start near the middle, turn to the top left, and prefer short saccades.
    """
    return _follow(saliency, fixations, np.sqrt(saliency.size) * PAGE_FOCUS_RADIUS, _page_habit)


def _page_habit(left: Map, path: list[tuple[int, int]]) -> Map:
    height, width = left.shape
    rows, columns = np.nonzero(left >= LEAST_SALIENCY * left.max())
    x, y = path[-1] if path else np.multiply(FIRST_LOOK, (width, height))
    length = np.hypot(columns - x, rows - y) / np.sqrt(left.size)
    corner = CORNER_COST[0] * columns / width + CORNER_COST[1] * rows / height
    cost = (
        SACCADE_COST * length + corner * CORNER_DECAY ** (len(path) - 1)
        if path
        else FIRST_LOOK_COST * length
    )
    worth = np.zeros_like(left)
    worth[rows, columns] = left[rows, columns] * np.exp(cost.min() - cost)
    return worth


def _follow(saliency: Map, fixations: int, radius_px: float, habit: Habit) -> pl.DataFrame:
    step = max(1, min(saliency.shape) // GRID_CELLS)
    field = saliency[step // 2 :: step, step // 2 :: step]
    left, peak = field - field.min(), field.max()
    path: list[tuple[int, int]] = []
    while len(path) < fixations and left.max() > peak * np.finfo(np.float32).resolution * 10:
        column, row = cv2.minMaxLoc(habit(left, path))[3]
        path.append((column, row))
        cv2.circle(left, (column, row), max(1, round(radius_px / step)), (0,), cv2.FILLED)
    rows = [
        (number, column * step + step // 2, row * step + step // 2, field[row, column] / peak)
        for number, (column, row) in enumerate(path, 1)
    ]
    schema = {"fixation": pl.Int32, "x": pl.Float64, "y": pl.Float64, "saliency": pl.Float64}
    return pl.DataFrame(rows, schema=schema, orient="row")
