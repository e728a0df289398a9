"""Score the elements of one screenful, by our method or by the paper's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.elements.inagaki import inagaki_ranking
from gazeline.elements.ranking import design_ranking
from gazeline.regions.boxes import boxes_of, score_boxes
from gazeline.saliency.maps import Map


@dataclass(frozen=True)
class Method:
    rank: Callable[[pl.DataFrame, Map], tuple[NDArray[np.float64], pl.Series]]
    default_model: str


METHODS = {
    "elements": Method(design_ranking, "web"),
    "inagaki": Method(inagaki_ranking, "itti"),
}


def score_elements(elements: pl.DataFrame, saliency: Map, method: str) -> pl.DataFrame:
    """Add `mean_saliency`, `attention_share`, `score` and `rank`. The map sums to 1."""
    measured = score_boxes(saliency, boxes_of(elements))
    score, rank = METHODS[method].rank(elements, saliency)
    return elements.with_columns(
        mean_saliency=pl.Series(np.minimum(measured.mean / saliency.max(), 1)),
        attention_share=pl.Series(np.minimum(measured.total, 1)),
        score=pl.Series(score),
        rank=rank,
    )
