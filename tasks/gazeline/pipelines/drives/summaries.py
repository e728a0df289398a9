"""The boards of a drives run, ranked and in words."""

from typing import Any

import polars as pl
from polars import col

from gazeline.engine.views import Excerpt, View
from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BILLBOARDS
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run
from gazeline.store.selecting import select_rows
from gazeline.terminal import counted

FIGURES = {name: name.title() for name in ("accuracy", "sensitivity", "specificity", "precision")}
FIGURES |= {"auc_judd": "AUC", "nss": "NSS", "share_rho": "Rho"}


def ranked_boards(view: View, most: int) -> Excerpt:
    """By their chance of being seen."""
    order = [-col(name) for name in ("seen_probability", "attention_s", "peak_attention_share")]
    return view.excerpt("boards", BILLBOARD_TRACKS, most, order=order)


def timelines(run: Run, boards: Excerpt) -> dict[Any, pl.DataFrame]:
    """Each board's rows of `billboards`, by drive and track."""
    key = ["drive", "track_id", "model"]
    wanted = pl.DataFrame(boards.rows, BILLBOARD_TRACKS.empty().schema)[key]
    chunks = read_chunks(run, BILLBOARDS, [*key, "file", "time_s", "mean_saliency", "fixated"])
    rows = [chunk.join(wanted, key, "semi", maintain_order="left") for chunk in chunks]
    return pl.concat(rows).partition_by("drive", "track_id", as_dict=True) if rows else {}


def still_names(run: Run) -> pl.DataFrame:
    """The `file` of each board on a still."""
    columns = ["drive", "track_id", "file"]
    on_stills = col("time_s").is_null()
    return select_rows(run, BILLBOARDS, on_stills, columns=columns)[0].unique(maintain_order=True)


def measurement_in_words(board: dict[str, Any]) -> str | None:
    if board["glances"] is not None:
        return f"Measured: {counted(board['glances'], 'glance')}, {board['total_dwell_s']:.2f} s"
    if not board["viewers"]:
        return None
    share = board["measured_share"]
    looked = "looked at" + (f", with {share:.1%} of the fixations" if share else "")
    return f"Measured: {looked if board['viewers_looked'] else 'not looked at'}"


def prediction_in_words(board: dict[str, Any]) -> str:
    share = f"up to {board['peak_attention_share']:.1%} of attention"
    chance = board["seen_probability"]
    return f"Predicted: {share}" if chance is None else f"Seen by {chance:.0%}, with {share}"
