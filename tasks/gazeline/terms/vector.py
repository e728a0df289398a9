"""The paper's formulas. Weights are TF-IDF, with a column for each related term."""

import numpy as np
from numpy.typing import NDArray

Weights = NDArray[np.float64]


def characteristic_value(page: Weights, results: Weights) -> float | None:
    """Equations 4 to 9: the terms' total weight in the page over its mean in one result.

    `results` has a row for each result. None if they hold none of the terms.
    """
    one_total = results.sum() / len(results)
    return float(page.sum() / one_total) if one_total else None


def enrichment(page: Weights, results: Weights) -> Weights:
    """Equation 11: what each result has over the page, in the terms that the page lacks.

    The page lacks a term if it has less of it than the mean result. The unit is the total weight
    of the mean result, so that the three axes can be compared.
    """
    typical = results.mean(axis=0)
    surplus = (results - page).clip(0)[:, page < typical].sum(axis=1)
    return np.asarray(surplus / (typical.sum() or 1))
