"""What the report and the terminal show of a drives run."""

from typing import Any

import polars as pl

from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run

FIGURES = {name: name.title() for name in ("accuracy", "sensitivity", "specificity", "precision")}
FIGURES |= {"auc_judd": "AUC", "nss": "NSS", "share_rho": "Rho"}


def ranked_boards(run: Run, most: int) -> pl.DataFrame:
    """By their chance of being seen."""
    best = BILLBOARD_TRACKS.empty()
    for chunk in read_chunks(run, BILLBOARD_TRACKS):
        order = ["seen_probability", "attention_s", "peak_attention_share"]
        both = pl.concat([best, chunk])
        best = both.sort(order, descending=True, nulls_last=True, maintain_order=True).head(most)
    return best


def timelines(run: Run, boards: pl.DataFrame) -> dict[Any, pl.DataFrame]:
    """Each board's rows of `billboards`, by drive and track."""
    key = ["drive", "track_id", "model"]
    chunks = (
        chunk.join(boards[key], key, "semi", maintain_order="left")
        for chunk in read_chunks(run, BILLBOARDS)
    )
    return pl.concat([BILLBOARDS.empty(), *chunks]).partition_by("drive", "track_id", as_dict=True)


def prediction_in_words(board: dict[str, Any]) -> str:
    share = f"up to {board['peak_attention_share']:.1%} of attention"
    chance = board["seen_probability"]
    return f"Predicted: {share}" if chance is None else f"Seen by {chance:.0%}, with {share}"
