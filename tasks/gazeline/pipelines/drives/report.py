"""How a run of `drives` is shown."""

from typing import Any

import polars as pl

from gazeline.drawing.charts import timeline_chart
from gazeline.engine.reports import Report
from gazeline.pipelines.drives.summaries import (
    FIGURES,
    prediction_in_words,
    ranked_boards,
    timelines,
)
from gazeline.pipelines.drives.tables import BOARDS, DRIVES
from gazeline.pipelines.gaze.metric_means import (
    by_model,
    overall_metrics,
    print_metrics,
    training_warnings,
)
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted, say

MOST_ROWS, NOTES_SHOWN = 120, 5


def report_values(run: Run) -> dict[str, Any]:
    best, drives = ranked_boards(run, MOST_ROWS), read_rows(run, DRIVES)
    rows, boards = timelines(run, best), best.to_dicts()
    for board in boards:
        own = rows[board["drive"], board["track_id"]]
        board["file"] = own["file"][0] if board["start_s"] is None else None
        board["prediction"] = prediction_in_words(board)
        series = own["time_s", "mean_saliency", "fixated"].rows()
        board["chart"] = timeline_chart(series, board["threshold"]) if len(own) > 1 else None
    overall = overall_metrics(run)
    return {
        "totals": {name: drives[name].sum() for name in ("frames", "boards")},
        "drive_count": len(drives),
        "drives": drives.head(MOST_ROWS).to_dicts(),
        "boards": boards,
        "named": read_rows(run, BOARDS).head(MOST_ROWS).to_dicts(),
        "titles": FIGURES,
        "figures": by_model(overall),
        "training_warnings": training_warnings(overall),
    }


def print_summary(run: Run) -> None:
    done = read_rows(run, DRIVES)
    notes = done["drive", "notes"].explode("notes", empty_as_null=False)
    for drive, note in notes.head(NOTES_SHOWN).rows():
        say(f"{drive}: {note}", "yellow")
    totals = (counted(int(done[f"{noun}s"].sum()), noun) for noun in ("frame", "board"))
    say(f"{counted(len(done), 'drive')}: {', '.join(totals)}")
    if len(done.filter(done["frames"] > 1, kind="stills")):
        say(
            "Pictures were taken as unrelated stills. To track boards through them, give --fps.",
            "dim",
        )
    for path in done["video_path"].drop_nulls().head(NOTES_SHOWN):
        say(f"Clip: {run.store.path(path)}")
    print_metrics(run, FIGURES)


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    best, columns = (
        ranked_boards(run, MOST_ROWS),
        ["drive", "track_id", "side", "seen_probability", "peak_attention_share"],
    )
    return next(iter(best["frame_path"]), None), best[[*columns, "significant"]]


REPORT = Report(report_values, print_summary, preview)
