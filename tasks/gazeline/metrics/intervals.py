"""Means over stimuli, with bootstrap intervals."""

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
DRAWS_AT_ONCE = 2_000_000


def mean_with_interval(values: NDArray[np.float64]) -> tuple[float, float | None, float | None]:
    """The mean, and the 2.5th and 97.5th percentiles of the means of seeded resamples."""
    if len(values) < 2:
        return float(values.mean()), None, None
    random, at_once = np.random.default_rng(0), min(RESAMPLES, DRAWS_AT_ONCE // len(values) + 1)
    means = [
        random.choice(values, (at_once, len(values))).mean(axis=1)
        for _ in range(0, RESAMPLES, at_once)
    ]
    low, high = np.percentile(np.concatenate(means), [2.5, 97.5])
    return float(values.mean()), float(low), float(high)
