"""A gaze run's `report.html`."""

from typing import Any

from polars import col

from gazeline.pipelines.gaze.summaries import first_fixation_charts, metric_charts
from gazeline.pipelines.metric_means import overall_metrics, training_warnings
from gazeline.pipelines.reports import render
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.store.tables.gaze import RECORDINGS
from gazeline.store.tables.stimuli import METRICS, REGION_GAZE, STATISTICS, STIMULI

MOST_ROWS = 100
REGIONS_SHOWN = 8


def render_report(run: Run, record: dict[str, Any]) -> str:
    recordings, stimuli = read_rows(run, RECORDINGS), read_rows(run, STIMULI)
    shown = stimuli.filter(col("fixations") > 0).head(MOST_ROWS).to_dicts()
    among = col("stimulus").is_in([it["stimulus"] for it in shown])
    regions = read_rows(run, REGION_GAZE, among).sort(
        "fixation_count", descending=True, maintain_order=True
    )
    scores = read_rows(run, METRICS, among & (col("metric") == "nss")).drop_nulls("value")
    for stimulus in shown:
        stimulus["regions"] = (
            regions.filter(stimulus=stimulus["stimulus"]).head(REGIONS_SHOWN).to_dicts()
        )
        stimulus["scores"] = (
            scores.filter(stimulus=stimulus["stimulus"]).select("model", "value").rows()
        )
    return render(
        "gaze.html.j2",
        run,
        record,
        totals={name: recordings[name].sum() for name in ("trials", "fixations", "samples")},
        recording_count=len(recordings),
        recordings=recordings.sort("loss", descending=True, nulls_last=True, maintain_order=True)
        .head(MOST_ROWS)
        .to_dicts(),
        stimulus_count=len(stimuli),
        without_picture=stimuli.filter(status="no_picture")["stimulus"].to_list(),
        stimuli=[it for it in shown if it["comparison_path"] or it["regions"]],
        metric_charts=list(metric_charts(overall_metrics(run))),
        training_warnings=training_warnings(overall_metrics(run)),
        first_fixation_charts=first_fixation_charts(run),
        statistics=read_rows(run, STATISTICS, col("analysis") != "pairwise").to_dicts(),
    )
