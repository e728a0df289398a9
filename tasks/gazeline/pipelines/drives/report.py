"""A drives run's `report.html`."""

from typing import Any

from gazeline.drawing.charts import timeline_chart
from gazeline.pipelines.drives.summaries import FIGURES, ranked_boards, timelines
from gazeline.pipelines.metric_means import by_model, overall_metrics, training_warnings
from gazeline.pipelines.reports import render
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.store.tables.drives import BOARDS, DRIVES

MOST_ROWS = 120


def render_report(run: Run, record: dict[str, Any]) -> str:
    best, drives = ranked_boards(run, MOST_ROWS), read_rows(run, DRIVES)
    rows, boards = timelines(run, best), best.to_dicts()
    for board in boards:
        own = rows[board["drive"], board["track_id"]]
        board["file"] = own["file"][0] if board["start_s"] is None else None
        series = own["time_s", "mean_saliency", "fixated"].rows()
        board["chart"] = timeline_chart(series, board["threshold"]) if len(own) > 1 else None
    overall = overall_metrics(run)
    return render(
        "drives.html.j2",
        run,
        record,
        totals={name: drives[name].sum() for name in ("frames", "boards")},
        drive_count=len(drives),
        drives=drives.head(MOST_ROWS).to_dicts(),
        boards=boards,
        named=read_rows(run, BOARDS).head(MOST_ROWS).to_dicts(),
        titles=FIGURES,
        figures=by_model(overall),
        training_warnings=training_warnings(overall),
    )
