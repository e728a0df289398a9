"""A name that a person knows, for each ranked element that shows no words."""

import numpy as np
import polars as pl
from polars import col

from gazeline.regions.boxes import boxes_of, corners
from gazeline.terminal import shortened

NEAR_PX = 80
NOUNS = {"image": "picture", "media": "picture", "region": "area", "container": "block"}
_BY_TAG = {"video": "Video", "iframe": "Embedded page", "canvas": "Drawing", "svg": "Drawing"}
_PLACES = [
    ["top left", "top", "top right"],
    ["left", "centre", "right"],
    ["bottom left", "bottom", "bottom right"],
]


def with_names(scored: pl.DataFrame, width: int, height: int) -> pl.DataFrame:
    """Fill in `text`. The old one goes to `read`, and to `words` unless that is a ground's."""
    is_ground = col("is_backdrop").fill_null(False) & (col("role") == "image")
    scored = scored.with_columns(
        read="text", words=pl.when(is_ground).then(pl.lit("")).otherwise("text")
    )
    names = (
        scored.select(pl.coalesce(col("words").replace("", None), "label", pl.lit("")))
        .to_series()
        .to_list()
    )
    edges, is_ranked = (
        corners(boxes_of(scored, "content_")),
        scored["rank"].is_not_null().to_numpy(),
    )
    ranks = scored["rank"].fill_null(0).to_numpy()
    is_worded = scored["role"].is_in(["heading", "text", "link", "button"]) & (
        scored["words"] != ""
    )
    worded, is_heading = (
        np.flatnonzero(is_worded.to_numpy() & is_ranked),
        (scored["role"] == "heading").to_numpy(),
    )
    for at in np.flatnonzero(is_ranked).tolist():
        if names[at] not in ("", "Chart", "Avatar") or scored["words"][at]:
            continue
        role = scored["role"][at]
        noun = names[at] or _BY_TAG.get(scored["tag"][at]) or NOUNS.get(role, role).capitalize()
        gaps = (
            np.maximum(edges[worded, :2] - edges[at, 2:], edges[at, :2] - edges[worded, 2:])
            .clip(0)
            .sum(axis=1)
        )
        if len(gaps) and gaps.min() <= NEAR_PX:
            best = int(
                (
                    gaps + np.where(is_heading[worded], 0, NEAR_PX / 2) + ranks[worded] / 1000
                ).argmin()
            )
            where = "beside" if gaps[best] or role not in ("image", "media") else "behind"
            names[at] = f"{noun} {where} “{shortened(names[worded[best]])}”"
        else:
            x, y = (
                (3 * (edges[at, :2] + edges[at, 2:]) / (2 * width, 2 * height))
                .clip(0, 2)
                .astype(int)
            )
            names[at] = f"{noun} at the {_PLACES[y][x]}"
    return scored.with_columns(text=pl.Series(names, dtype=pl.String)).with_columns(
        described=col("text") != col("words")
    )
