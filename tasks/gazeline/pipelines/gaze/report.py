"""How a run of `gaze` is shown."""

import itertools
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.reports import Names, Report
from gazeline.engine.views import View
from gazeline.pipelines.gaze.exclusions import alerts, recordings_of, warnings
from gazeline.pipelines.gaze.figures import region_figures
from gazeline.pipelines.gaze.groups import check_groups
from gazeline.pipelines.gaze.metric_means import overall_metrics, print_metrics, training_warnings
from gazeline.pipelines.gaze.summaries import (
    METRIC_NAMES,
    MOST_OUTLINED,
    anova_in_words,
    first_fixation_charts,
    metric_charts,
    most_fixated,
)
from gazeline.pipelines.gaze.tables import (
    METRICS,
    PREDICTIONS,
    RECORDINGS,
    REGION_CONTRASTS,
    REGION_GAZE,
    REGION_PREDICTIONS,
    STATISTICS,
    STIMULI,
)
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.store.selecting import among, select_rows
from gazeline.terminal import counted, say

MOST_ROWS, MOST_CONTRASTS, CONTRASTS_SHOWN = 100, 24, 5


def values_for(view: View) -> dict[str, Any]:
    run, recordings, overall = view.run, recordings_of(view.run), overall_metrics(view.run)
    worst_first = recordings.sort(
        col("trials_excluded") / col("trials"),
        "loss",
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    stimuli, totals = read_rows(run, STIMULI), ("trials", "trials_excluded", "fixations")
    names = stimuli.filter(col("fixations") > 0)["stimulus"].to_list()
    shown = [view.choice("stimulus", names)] if view.is_live and names else names[:MOST_ROWS]
    charts = list(itertools.islice(region_figures(run), MOST_CONTRASTS + 1))
    return {
        "totals": {name: recordings[name].sum() for name in totals},
        "recordings": view.excerpt_of("recordings", worst_first, 25 if view.is_live else MOST_ROWS),
        "stimulus_count": len(stimuli),
        "stimulus_names": names,
        "stimuli": _with_predictions(view, stimuli.filter(among("stimulus", shown))),
        "contrasts": contrasts_in_words(run, MOST_CONTRASTS),
        "region_charts": charts[:MOST_CONTRASTS],
        "has_more_charts": len(charts) > MOST_CONTRASTS,
        "metric_charts": list(metric_charts(overall)),
        "training_warnings": training_warnings(overall),
        "first_fixation_charts": first_fixation_charts(run),
        "statistics": read_rows(run, STATISTICS, col("analysis") != "pairwise").to_dicts(),
        "anova_in_words": anova_in_words,
        "most_outlined": MOST_OUTLINED,
    }


def _with_predictions(view: View, stimuli: pl.DataFrame) -> list[dict[str, Any]]:
    """Each gets its `regions`, and by model its `pictures` and their `predictions`."""
    ours = among("stimulus", stimuli["stimulus"])
    regions, scores, pictures, predictions = (
        select_rows(view.run, table, ours)[0]
        for table in (REGION_GAZE, METRICS, PREDICTIONS, REGION_PREDICTIONS)
    )
    rows = stimuli.to_dicts()
    for row in rows:
        own = {"stimulus": row["stimulus"]}
        listed = view.excerpt_of("regions", most_fixated(regions.filter(**own)), MOST_OUTLINED)
        shown = predictions.filter(among("region", listed.column("region")), **own)
        row["regions"] = listed
        row["scores"] = scores.filter(metric="nss", **own)["model", "value"].drop_nulls().rows()
        row["pictures"] = dict(pictures.filter(**own)["model", "comparison_path"].rows())
        row["predictions"] = shown.rows_by_key(["model", "region"], named=True, unique=True)
    return rows


def print_summary(run: Run) -> None:
    recordings = read_rows(run, RECORDINGS)
    totals = (
        counted(int(recordings[f"{noun}s"].sum()), noun) for noun in ("trial", "sample", "fixation")
    )
    say(f"{counted(len(recordings), 'recording')}: {', '.join(totals)}")
    print_metrics(run, METRIC_NAMES)
    for line in contrasts_in_words(run, CONTRASTS_SHOWN):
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


def _recording_names(run: Run) -> pl.DataFrame:
    return read_rows(run, RECORDINGS)["recording_id", "recording", "participant", "file"]


def _region_names(run: Run) -> pl.DataFrame:
    columns = ["stimulus", "region", "text"]
    return select_rows(run, REGION_GAZE, col("text").is_not_null(), columns=columns)[0]


REPORT = Report(
    lambda run: values_for(View(run)),
    print_summary,
    preview,
    warnings,
    check_groups,
    alerts=alerts,
    names=[Names(["recording_id"], _recording_names), Names(["stimulus", "region"], _region_names)],
)
