"""Measured gaze, and how well each model predicts it."""

from collections.abc import Iterable

import streamlit as st
from polars import col

from gazeline.dashboard import widgets
from gazeline.dashboard.queries import scan
from gazeline.pipelines.gaze.metric_means import overall_metrics, training_warnings
from gazeline.pipelines.gaze.summaries import first_fixation_charts, metric_charts
from gazeline.pipelines.gaze.tables import METRICS, RECORDINGS, REGION_GAZE, STATISTICS, STIMULI
from gazeline.store.run import Run
from gazeline.store.store import Store

COMMAND = "gaze EXPORTS --stimuli PICTURES"
REGIONS: widgets.Columns = {
    "region": "Region",
    "share_looked": ("Viewers who looked", "percent"),
    "seen_probability": ("Predicted to look", "percent"),
    "time_to_first_fixation_ms": ("First look", "%.0f ms"),
    "mean_dwell_ms": ("Dwell a trial", "%.0f ms"),
    "revisits": "Revisits",
    "fixation_share": ("Measured", "percent"),
    "predicted_share": ("Predicted", "percent"),
}
QUALITY: widgets.Columns = {
    "recording": "Recording",
    "format": "Format",
    "rate_hz": ("Rate", "%.0f Hz"),
    "loss": ("Loss", "percent"),
    "precision": ("Precision", "%.3g"),
    "unit": "Unit",
    "trials": "Trials",
    "fixations": "Fixations",
    "excluded": "Excluded",
    "notes": "Notes",
}


def show(store: Store) -> None:
    if (run := widgets.choose_run(store, "gaze", "Gaze", COMMAND)) is None:
        return
    recordings, stimuli = scan(run, RECORDINGS).collect(), scan(run, STIMULI).collect()
    totals = {"Trials": recordings["trials"].sum(), "Fixations": recordings["fixations"].sum()}
    widgets.figures({"Recordings": len(recordings), **totals, "Stimuli": len(stimuli)})
    models, pictures, first, quality = st.tabs(
        ["Models", "Stimuli and regions", "First fixations", "Data quality"]
    )
    with models:
        _models(run)
    with pictures:
        _stimulus(run, stimuli.filter(col("fixations") > 0)["stimulus"].to_list())
    with first:
        _first_fixations(run)
    with quality:
        worst = recordings.sort("loss", descending=True, nulls_last=True, maintain_order=True)
        widgets.table(worst.with_columns(col("notes").list.join(" ")), QUALITY)
        widgets.download("recordings", lambda: recordings)


def _models(run: Run) -> None:
    if (overall := overall_metrics(run)).is_empty():
        widgets.empty_state(
            "This run had no pictures to hold the models against.", COMMAND, run.store
        )
        return
    widgets.note(
        "Means over stimuli, with 95% intervals. fitted_prior knows only where people looked "
        "on the other stimuli, and human predicts each viewer from the others."
    )
    for warning in training_warnings(overall):
        widgets.note(warning, colour="#8f5600")
    _charts(metric_charts(overall), 3)
    widgets.download("metrics", scan(run, METRICS).collect)


def _stimulus(run: Run, names: list[str]) -> None:
    if not names:
        widgets.empty_state("This run had no pictures or regions.", COMMAND, run.store)
        return
    name = st.selectbox("Stimulus", names, label_visibility="collapsed")
    widgets.picture(
        run.store, scan(run, STIMULI).filter(stimulus=name).collect()["comparison_path"][0]
    )
    regions = scan(run, REGION_GAZE).filter(stimulus=name).collect()
    if len(regions):
        widgets.table(regions.sort("fixation_count", descending=True, maintain_order=True), REGIONS)
        widgets.download("region_gaze", scan(run, REGION_GAZE).collect)


def _first_fixations(run: Run) -> None:
    if not (charts := first_fixation_charts(run)):
        widgets.empty_state(
            "This needs ordered fixations on two pictures or more.", COMMAND, run.store
        )
        return
    widgets.note(
        "Observed values are on the stimulus's own map. Shuffled ones are at the same places "
        "on the other maps."
    )
    _charts(charts.values(), 3)
    tests = scan(run, STATISTICS).collect()
    columns: widgets.Columns = {
        "model": "Model",
        "term": "Effect",
        "statistic": ("F", "%.2f"),
        "df1": "df 1",
        "df2": "df 2",
        "p": ("p", "%.4f"),
    }
    if len(anova := tests.filter(analysis="anova")):
        widgets.table(anova, columns)
    widgets.download("statistics", lambda: tests)


def _charts(charts: Iterable[str], across: int) -> None:
    columns = st.columns(across, gap="large")
    for number, chart in enumerate(charts):
        columns[number % across].image(chart, width="stretch")
