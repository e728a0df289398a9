"""How a run of `drives` is shown."""

from typing import Any

import polars as pl

from gazeline.drawing.charts import timeline_chart
from gazeline.engine.reports import Names, Report
from gazeline.engine.views import View
from gazeline.pipelines.drives.summaries import (
    FIGURES,
    measurement_in_words,
    prediction_in_words,
    ranked_boards,
    still_names,
    timelines,
)
from gazeline.pipelines.drives.tables import BILLBOARD_TRACKS, BOARDS, DRIVES
from gazeline.pipelines.gaze.exclusions import notes_in_words
from gazeline.pipelines.gaze.metric_means import (
    by_model,
    overall_metrics,
    print_metrics,
    training_warnings,
)
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted, say

MOST_ROWS, LIVE_ROWS, CLIPS_SHOWN = 120, 24, 5


def values_for(view: View) -> dict[str, Any]:
    run, most = view.run, LIVE_ROWS if view.is_live else MOST_ROWS
    boards, drives, overall = (
        ranked_boards(view, most),
        read_rows(run, DRIVES),
        overall_metrics(run),
    )
    rows = timelines(run, boards)
    for board in boards:
        own = rows[board["drive"], board["track_id"]]
        board["file"] = own["file"][0] if board["start_s"] is None else None
        board["prediction"] = prediction_in_words(board)
        board["measurement"] = measurement_in_words(board)
        series = own["time_s", "mean_saliency", "fixated"].rows()
        board["chart"] = timeline_chart(series, board["threshold"]) if len(own) > 1 else None
    return {
        "frame_count": drives["frames"].sum(),
        "drives": view.excerpt_of("drives", drives, most),
        "boards": boards,
        "named": view.excerpt("named", BOARDS, most),
        "titles": FIGURES,
        "figures": by_model(overall),
        "training_warnings": training_warnings(overall),
    }


def warnings(run: Run) -> list[str]:
    return notes_in_words(read_rows(run, DRIVES)["drive", "notes"], DRIVES.name)


def print_summary(run: Run) -> None:
    done = read_rows(run, DRIVES)
    totals = (counted(int(done[f"{noun}s"].sum()), noun) for noun in ("frame", "board"))
    say(f"{counted(len(done), 'drive')}: {', '.join(totals)}")
    if len(done.filter(done["frames"] > 1, kind="stills")):
        say(
            "Pictures were taken as unrelated stills. To track boards through them, give --fps.",
            "dim",
        )
    for path in done["video_path"].drop_nulls().head(CLIPS_SHOWN):
        say(f"Clip: {run.store.path(path)}")
    print_metrics(run, FIGURES)


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    best = pl.DataFrame(ranked_boards(View(run), MOST_ROWS).rows, BILLBOARD_TRACKS.empty().schema)
    columns = ["drive", "track_id", "side", "seen_probability", "peak_attention_share"]
    return next(iter(best["frame_path"]), None), best[[*columns, "significant"]]


REPORT = Report(
    lambda run: values_for(View(run)),
    print_summary,
    preview,
    warnings,
    names=[Names(["drive", "track_id"], still_names)],
)
