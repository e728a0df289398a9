"""Tests from Still and Masciocchi (2010), "A saliency model predicts fixations in web interfaces".

Their data have the shape (2, stimuli, fixations): observed, then shuffled.
"""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import special

Data = NDArray[np.float64]
Test = dict[str, Any]


def mixed_anova(data: Data) -> list[Test]:
    """Fixation number is the within-subjects factor, and distribution the between-subjects one."""
    groups, stimuli, fixations = data.shape
    grand = data.mean()
    by_group, by_fixation = data.mean((1, 2), keepdims=True), data.mean((0, 1), keepdims=True)
    by_subject, by_cell = data.mean(2, keepdims=True), data.mean(1, keepdims=True)

    def squares(deviations: Data) -> float:
        return float((np.broadcast_to(deviations, data.shape) ** 2).sum())

    between = squares(by_subject - by_group), groups * (stimuli - 1)
    within = squares(data - by_subject - by_cell + by_group), between[1] * (fixations - 1)
    effects = {
        "fixation": (by_fixation - grand, fixations - 1, within),
        "distribution": (by_group - grand, groups - 1, between),
        "interaction": (by_cell - by_group - by_fixation + grand, fixations - 1, within),
    }
    tests = []
    for term, (deviations, df1, (error, df2)) in effects.items():
        f = squares(deviations) / df1 / (error / df2) if error else np.nan
        test = {"term": term, "statistic": f, "df1": df1, "df2": df2}
        test["mean_square_error"] = error / df2
        tests.append(test | {"p": special.fdtrc(df1, df2, f)})
    return tests


def pairwise(data: Data, numbers: Sequence[int]) -> list[Test]:
    """Paired t tests between fixation numbers; observed against shuffled at each, unpaired."""
    subjects, stimuli = data.reshape(-1, data.shape[2]), data.shape[1]
    across = []
    for first, second in itertools.combinations(range(data.shape[2]), 2):
        differences = subjects[:, first] - subjects[:, second]
        variance = differences.var(ddof=1) / len(differences)
        term = f"fixation {numbers[first]} - fixation {numbers[second]}"
        across.append(_t_test(term, differences.mean(), variance, len(differences) - 1))
    at_each = []
    for number, (observed, shuffled) in zip(numbers, data.transpose(2, 0, 1), strict=True):
        variance = (observed.var(ddof=1) + shuffled.var(ddof=1)) / stimuli
        term = f"observed - shuffled at fixation {number}"
        at_each.append(_t_test(term, observed.mean() - shuffled.mean(), variance, 2 * stimuli - 2))
    return [*_holm(across), *_holm(at_each)]


def _t_test(term: str, difference: float, variance: float, df: int) -> Test:
    t = difference / np.sqrt(variance) if variance else np.nan
    p = 2 * special.stdtr(df, -abs(t))
    return {"term": term, "estimate": difference, "statistic": t, "df2": df, "p": p}


def _holm(tests: list[Test]) -> list[Test]:
    p = np.array([test["p"] for test in tests])
    order, adjusted = np.argsort(p), np.empty(len(p))
    adjusted[order] = np.maximum.accumulate(p[order] * np.arange(len(p), 0, -1)).clip(max=1)
    return [test | {"p_holm": value} for test, value in zip(tests, adjusted, strict=True)]
