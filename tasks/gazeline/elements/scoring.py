"""Score the elements of one screenful, by our method or by the paper's."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gazeline.elements.backdrops import backdrops
from gazeline.elements.inagaki import inagaki_ranking
from gazeline.elements.naming import with_names
from gazeline.elements.ranking import design_ranking
from gazeline.elements.visibility import FAILS_CONTRAST, cover_mask, with_visibility
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, pixel_corners, score_boxes
from gazeline.regions.seen import seen_probability
from gazeline.saliency.maps import Map


@dataclass(frozen=True)
class Method:
    rank: Callable[[pl.DataFrame, Map], tuple[NDArray[np.float64], pl.Series]]
    default_model: str


METHODS = {
    "elements": Method(design_ranking, "web"),
    "inagaki": Method(inagaki_ranking, "itti"),
}


def score_elements(elements: pl.DataFrame, saliency: Map, method: str, image: Rgb) -> pl.DataFrame:
    """Add shares, scores, ranks and names. The map sums to 1, and has the image's size.

    `whole_share` still has the attention on what a photo is the ground of.
    """
    elements = with_visibility(elements, image)
    grounds, row = backdrops(elements, image), pl.int_range(pl.len())
    photos = {at: on_it for at, on_it in grounds.items() if on_it is not None}
    edges = pixel_corners(boxes_of(elements, "content_"), image.shape[1], len(image))
    covered, overlaid = np.zeros((2, len(elements)))
    for at in {*photos, *(elements["covers"].list.len() > 0).arg_true()}:
        left, top, right, bottom = edges[at]
        mass, lids = (
            saliency[top:bottom, left:right],
            elements["covers"].slice(at, 1).to_list()[0] or [],
        )
        covered[at] = np.vdot(mass, cover_mask(mass.shape, lids)) if lids else 0
        overlaid[at] = (
            np.vdot(mass, cover_mask(mass.shape, lids + photos[at]))
            if at in photos
            else covered[at]
        )
    elements = elements.with_columns(
        role=pl.when(row.is_in(list(photos)), role="container")
        .then(pl.lit("image"))
        .otherwise("role"),
        is_ground=row.is_in(list(photos)),
        covered_attention=pl.Series(overlaid),
    )
    may_rank = elements["is_seen"].to_numpy(writable=True)
    may_rank[[at for at in grounds if at not in photos]] = False
    places, score, rank = (
        np.flatnonzero(may_rank),
        np.zeros(len(elements)),
        pl.Series(dtype=pl.Int32).clear(len(elements)),
    )
    score[places], ranks = METHODS[method].rank(elements.filter(may_rank), saliency)
    measured, shows = score_boxes(saliency, boxes_of(elements)), ~elements["is_faint"].to_numpy()
    scored = elements.with_columns(
        mean_saliency=pl.Series(np.minimum(measured.mean / saliency.max(), 1)),
        attention_share=pl.Series((measured.total - overlaid).clip(0, 1) * shows),
        whole_share=pl.Series((measured.total - covered).clip(0, 1) * shows),
        score=pl.Series(score),
        rank=rank.scatter(places, ranks),
    ).with_columns(
        seen_probability=seen_probability(pl.col("attention_share")), fails_contrast=FAILS_CONTRAST
    )
    return with_names(scored, image.shape[1], len(image))
