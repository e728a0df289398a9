"""Steer the background search with a wanted vector (sections 4.4 and 5)."""

from collections.abc import Sequence

import polars as pl
from polars import col

KINDS = {"text": "linguistic_gain", "image": "visual_gain", "audio": "auditory_gain"}
USUAL_ITEMS = 3
MOST_WANTED = 3.0


def choose_background(rows: pl.DataFrame, wanted: Sequence[float] = (1, 1, 1)) -> pl.DataFrame:
    """Choose among one word's rows of `term_background`, the best of each kind first.

    Each of the three wanted values sets how many texts, images or sounds come back, and how much
    a result's gain on that axis counts.
    """
    score = pl.sum_horizontal(
        col(gain) * weight for gain, weight in zip(KINDS.values(), wanted, strict=True)
    )
    best = rows.sort(score, descending=True, maintain_order=True)
    return pl.concat(
        best.filter(kind=kind).head(max(round(USUAL_ITEMS * weight), int(weight > 0)))
        for kind, weight in zip(KINDS, wanted, strict=True)
    )
