"""How a run of `gaze` is shown."""

import itertools
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.reports import Report
from gazeline.pipelines.gaze.figures import region_figures
from gazeline.pipelines.gaze.groups import check_groups
from gazeline.pipelines.gaze.metric_means import overall_metrics, print_metrics, training_warnings
from gazeline.pipelines.gaze.summaries import METRIC_NAMES, first_fixation_charts, metric_charts
from gazeline.pipelines.gaze.tables import (
    METRICS,
    RECORDINGS,
    REGION_CONTRASTS,
    REGION_GAZE,
    STATISTICS,
    STIMULI,
)
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted, say

MOST_ROWS = 100
MOST_CONTRASTS = 24
REGIONS_SHOWN = 8
NOTES_SHOWN = 5


def report_values(run: Run) -> dict[str, Any]:
    recordings, stimuli = read_rows(run, RECORDINGS), read_rows(run, STIMULI)
    shown = stimuli.filter(col("fixations") > 0).head(MOST_ROWS).to_dicts()
    among = col("stimulus").is_in([row["stimulus"] for row in shown])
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
    return {
        "totals": {name: recordings[name].sum() for name in ("trials", "fixations", "samples")},
        "recording_count": len(recordings),
        "recordings": recordings.sort("loss", descending=True, nulls_last=True, maintain_order=True)
        .head(MOST_ROWS)
        .to_dicts(),
        "stimulus_count": len(stimuli),
        "without_picture": stimuli.filter(status="no_picture")["stimulus"].to_list(),
        "stimuli": [row for row in shown if row["comparison_path"] or row["regions"]],
        "contrasts": contrasts_in_words(run, MOST_CONTRASTS),
        "region_charts": [
            chart for _, chart in itertools.islice(region_figures(run), MOST_CONTRASTS)
        ],
        "metric_charts": list(metric_charts(overall_metrics(run))),
        "training_warnings": training_warnings(overall_metrics(run)),
        "first_fixation_charts": first_fixation_charts(run),
        "statistics": read_rows(run, STATISTICS, col("analysis") != "pairwise").to_dicts(),
    }


def print_summary(run: Run) -> None:
    recordings = read_rows(run, RECORDINGS)
    notes = recordings.select("file", "notes").explode("notes", empty_as_null=False)
    for note, files in (
        notes.group_by("notes", maintain_order=True).agg("file").head(NOTES_SHOWN).rows()
    ):
        others = f" and {counted(len(set(files)) - 1, 'other')}" if len(set(files)) > 1 else ""
        say(f"{files[0]}{others}: {note}", "yellow")
    statuses = read_rows(run, STIMULI)["status"].to_list()
    if "ok" in statuses and (missing := statuses.count("no_picture")):
        say(f"No picture was found for {counted(missing, 'stimulus', 'stimuli')}.", "yellow")
    totals = (
        counted(int(recordings[f"{noun}s"].sum()), noun) for noun in ("trial", "sample", "fixation")
    )
    say(f"{counted(len(recordings), 'recording')}: {', '.join(totals)}")
    print_metrics(run, METRIC_NAMES)
    for line in contrasts_in_words(run, NOTES_SHOWN):
        say(line)


def contrasts_in_words(run: Run, most: int) -> list[str]:
    lines, rows = [], read_rows(run, REGION_CONTRASTS, col("measure") == "dwell_ms")
    for row in rows.head(most).to_dicts():
        spread = (
            "" if row["low"] is None else f", 95% interval {row['low']:,.0f} to {row['high']:,.0f}"
        )
        lines.append(
            f"Dwell on {row['region']}, {row['group']} minus {row['other_group']}: "
            f"{row['difference']:,.0f} ms{spread} ({counted(row['participants'], 'participant')})"
        )
    return lines + [f"And {len(rows) - most:,} more in region_contrasts."] * (len(rows) > most)


def preview(run: Run) -> tuple[str | None, pl.DataFrame]:
    metrics = overall_metrics(run).filter(metric="nss")["model", "metric", "value", "low", "high"]
    recordings = read_rows(run, RECORDINGS)["recording", "format", "trials", "fixations", "loss"]
    pictures = read_rows(run, STIMULI)["comparison_path"].drop_nulls()
    return next(iter(pictures), None), metrics if len(metrics) else recordings


REPORT = Report(report_values, print_summary, preview, check=check_groups)
