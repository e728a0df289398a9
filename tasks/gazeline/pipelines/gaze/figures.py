"""A gaze run's figures, each as SVG with a name. With `by`, they are split by its groups."""

import itertools
from collections.abc import Iterator

import polars as pl
from polars import col

from gazeline.drawing.charts import interval_chart
from gazeline.drawing.figures import heat_figure, time_course_figure
from gazeline.inputs.images import decode_image
from gazeline.metrics.fixation_maps import fixation_map
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.groups import MOST_GROUPS, groups_in
from gazeline.pipelines.gaze.tables import (
    FIXATIONS,
    REGION_GROUPS,
    STIMULI,
    TIME_COURSES,
    TRIAL_VARIABLES,
    TRIALS,
)
from gazeline.store.reading import read_chunks, read_rows
from gazeline.store.run import Run
from gazeline.terminal import counted

STIMULI_AT_ONCE = 50
HEAT_UNIT = "Fixations a trial, in 100 \u00d7 100 px"

Figure = tuple[str, str]


def region_figures(run: Run) -> Iterator[Figure]:
    for own in read_rows(run, REGION_GROUPS, col("measure") == "dwell_ms").partition_by("region"):
        rows = {
            group: (mean, low, high)
            for group, mean, low, high in own["group", "mean", "low", "high"].rows()
        }
        region = own["region"][0]
        yield f"dwell {region}", interval_chart(f"Dwell on {region[:30]} (ms)", rows, form=",.0f")
    for own in read_rows(run, TIME_COURSES).partition_by("region"):
        region = own["region"][0]
        starts = own["bin_start_ms"].unique().sort()
        bin_ms = starts[1] - starts[0] if len(starts) > 1 else 0
        yield f"time course {region}", time_course_figure(f"Looks at {region}", own, bin_ms)


def heat_figures(run: Run, by: str | None, sigma_px: float) -> Iterator[Figure]:
    trials = read_rows(run, TRIALS, col("excluded").is_null()).select(
        "recording_id", col("trial_index").cast(pl.Int64), "stimulus"
    )
    if by:
        trials = trials.join(groups_in(read_chunks(run, TRIAL_VARIABLES), by), TRIAL_KEY)
    else:
        trials = trials.with_columns(group=pl.lit("All"))
    pictures = read_rows(run, STIMULI)["stimulus", "picture_path"].drop_nulls().rows()
    for some in itertools.batched(pictures, STIMULI_AT_ONCE, strict=False):
        wanted = (
            col("stimulus").is_in([name for name, _ in some]) & col("included") & col("on_stimulus")
        )
        fixations = read_rows(run, FIXATIONS, wanted).cast({"trial_index": pl.Int64})
        for name, path in some:
            image, panels = decode_image(run.store.get(path), name), {}
            for own in (
                trials.filter(stimulus=name).sort("group").partition_by("group")[:MOST_GROUPS]
            ):
                points = fixations.join(own, TRIAL_KEY, "semi")["x", "y"].to_numpy()
                values = fixation_map(points, image.shape[1], len(image), sigma_px)
                panels[f"{own['group'][0]} ({counted(len(own), 'trial')})"] = values * (
                    100**2 / len(own)
                )
            if panels:
                yield f"heat {name}", heat_figure(name, image, panels, HEAT_UNIT)
