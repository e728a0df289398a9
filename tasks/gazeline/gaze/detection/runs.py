"""Runs of samples, as an array of first indices and an array of the indices after the last."""

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Runs = tuple[Indices, Indices]


def runs_of(mask: NDArray[np.bool_]) -> Runs:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False))
    return edges[::2], edges[1::2]


def bridged(runs: Runs, gap: float) -> Runs:
    """Join the runs that overlap, or are at most `gap` apart."""
    starts, ends = runs
    if not len(starts):
        return runs
    order = np.argsort(starts, kind="stable")
    starts, ends = starts[order], np.maximum.accumulate(ends[order])
    apart = starts[1:] - ends[:-1] > gap
    return starts[np.r_[True, apart]], ends[np.r_[apart, True]]


def reduced(function: np.ufunc, values: NDArray[np.float64], runs: Runs) -> NDArray[np.float64]:
    """One value for each run, none of which is empty, along the last axis."""
    if not len(runs[0]):
        return values[..., :0]
    padded = np.concatenate([values, values[..., :1]], axis=-1)
    return np.asarray(function.reduceat(padded, np.column_stack(runs).ravel(), axis=-1)[..., ::2])
