"""What the report and the terminal show of a drives run."""

from typing import Any

import polars as pl

from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run

FIGURES = {name: name.title() for name in ("accuracy", "sensitivity", "specificity", "precision")}
FIGURES |= {"auc_judd": "AUC", "nss": "NSS"}


def ranked_boards(run: Run, most: int) -> pl.DataFrame:
    """By the attention that they are predicted to draw: over time, or on a still at once."""
    best = BILLBOARD_TRACKS.empty()
    for chunk in read_chunks(run, BILLBOARD_TRACKS):
        order = ["attention_s", "peak_attention_share"]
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
