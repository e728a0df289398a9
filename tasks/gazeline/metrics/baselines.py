"""What every model is shown beside: position alone, and other people."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from gazeline.metrics.fixation_maps import Map, Points, fixation_map
from gazeline.metrics.scores import (
    METRICS,
    GroundTruth,
    Scores,
    as_density,
    information_gain,
    score_at_fixations,
)

PRIOR_CELLS = 128
PRIOR_SIGMA = 0.04  # of each side
PRIOR_FLOOR = 0.01  # the share that is spread evenly, so that no place is impossible
MOST_VIEWERS = 100  # Of more, so many are predicted, each from all the others.
HUMAN_PRIOR_SHARE = 0.2  # A few people's fixations leave most of a picture impossible.


def fitted_prior(fractions: Points, width: int, height: int) -> Map:
    """The density of fixations on other stimuli, given as fractions of their sides."""
    cells = np.minimum(fractions * PRIOR_CELLS, PRIOR_CELLS - 1).astype(np.int64)
    counts = np.bincount(cells[:, 1] * PRIOR_CELLS + cells[:, 0], minlength=PRIOR_CELLS**2)
    grid = counts.reshape(PRIOR_CELLS, -1).astype(np.float32)
    smooth = cv2.GaussianBlur(
        grid, (0, 0), PRIOR_SIGMA * PRIOR_CELLS, borderType=cv2.BORDER_REFLECT
    )
    mixed = as_density(np.asarray(smooth, np.float32)) + PRIOR_FLOOR / PRIOR_CELLS**2
    return as_density(np.asarray(cv2.resize(mixed, (width, height)), np.float32))


def human_scores(truth: GroundTruth, viewers: NDArray[np.int64]) -> Scores:
    """Predict each viewer from the others, and average by their fixations.

    CC, KL and SIM are None: one viewer's map is far sparser than the one that models are held to.
    """
    each, weights = [], []
    every = np.unique(viewers)
    size = truth.width, truth.height, truth.sigma_px
    whole = fixation_map(truth.points, *size) if len(every) > MOST_VIEWERS else None
    chosen = np.linspace(0, len(every) - 1, min(len(every), MOST_VIEWERS)).round().astype(int)
    for viewer in every[chosen] if len(every) > 1 else ():
        own = viewers == viewer
        if whole is None:
            others = fixation_map(truth.points[~own], *size)
        else:
            others = np.maximum(whole - fixation_map(truth.points[own], *size), 0)
        alone = replace(truth, points=truth.points[own])
        baseline = truth.baseline_at_fixations[own]
        density = others.ravel()[alone.pixels] / others.sum()
        mixed = (1 - HUMAN_PRIOR_SHARE) * density + HUMAN_PRIOR_SHARE * baseline
        gain = information_gain(mixed, baseline)
        each.append(score_at_fixations(others, alone) | {"information_gain": gain})
        weights.append(own.sum())
    scores: Scores = dict.fromkeys(METRICS)
    for name in each[0] if each else ():
        if each[0][name] is not None:
            scores[name] = float(
                np.average([scores[name] or 0 for scores in each], weights=weights)
            )
    return scores
