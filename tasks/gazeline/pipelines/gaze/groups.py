"""The figures of regions for each value of a variable, and the contrasts between those groups.

Each participant counts once in a group, by their mean over its trials.
"""

import itertools
import warnings
from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.errors import InputError
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import (
    REGION_CONTRASTS,
    REGION_GROUPS,
    REGION_TRIALS,
    TRIAL_VARIABLES,
)
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run

MEASURES = ["dwell_ms", "fixation_count", "time_to_first_fixation_ms", "first_fixation_ms"]
MEASURES += ["first_pass_ms", "revisits"]
MOST_GROUPS = 12


def group_rows(run: Run, name: str) -> Rows:
    """Nothing if the variable gives no groups, or too many. `check_groups` then says so."""
    from scipy import stats  # It takes long to import.

    chunks = (own.filter(name=name) for own in staged_rows(run.in_round(0), TRIAL_VARIABLES.name))
    variable = pl.concat([TRIAL_VARIABLES.empty().drop("run_id"), *chunks], how="diagonal_relaxed")
    if not 0 < variable["value"].n_unique() <= MOST_GROUPS:
        return {}
    groups, contrasts = [], []
    for own in _participant_means(run, variable).partition_by("region", "measure"):
        about = {"region": own["region"][0], "measure": own["measure"][0]}
        each = {part["group"][0]: part for part in own.partition_by("group")}
        for group, part in each.items():
            figures = _interval(stats.ttest_1samp, part["mean"], 0) | {"mean": part["mean"].mean()}
            groups.append(about | figures | {"group": group, "participants": len(part)})
        for (group, one), (other_group, other) in itertools.combinations(each.items(), 2):
            both = one.join(other, "viewer")
            a, b = both["mean", "mean_right"] if len(both) else (one["mean"], other["mean"])
            figures = (
                _interval(stats.ttest_rel, a, b) | {"test": "paired", "participants": len(both)}
                if len(both)
                else _interval(stats.ttest_ind, a, b, equal_var=False)
                | {"test": "welch", "participants": len(a) + len(b)}
            )
            figures["difference"] = a.to_numpy().mean() - b.to_numpy().mean()
            contrasts.append(about | figures | {"group": group, "other_group": other_group})
    return {
        table.name: table.select(pl.DataFrame(rows, infer_schema_length=None).fill_nan(None))
        for table, rows in ((REGION_GROUPS, groups), (REGION_CONTRASTS, contrasts))
        if rows
    }


def _participant_means(run: Run, variable: pl.DataFrame) -> pl.DataFrame:
    key = ["region", "measure", "group", "viewer"]
    groups = variable.select(col("recording_id"), col("trial_index").cast(pl.Int64), group="value")

    def sums() -> Iterator[pl.DataFrame]:
        for trials in staged_rows(run, REGION_TRIALS.name):
            rows = trials.cast({"trial_index": pl.Int64}).join(groups, TRIAL_KEY)
            rows = rows.with_columns(
                col(MEASURES).cast(pl.Float64), viewer=pl.coalesce("participant", "recording_id")
            )
            long = rows.unpivot(
                MEASURES, index=["region", "group", "viewer"], variable_name="measure"
            )
            yield long.drop_nulls("value").group_by(key).agg(col("value").sum(), trials=pl.len())

    if not (parts := list(sums())):
        return pl.DataFrame(schema=[*key, "mean"])
    totals = pl.concat(parts).group_by(key).sum().sort(key)
    return totals.with_columns(mean=col("value") / col("trials"))


def _interval(test: Any, *values: Any, **options: Any) -> dict[str, Any]:
    """With one participant, or no spread, SciPy warns and gives NaN."""
    with warnings.catch_warnings(action="ignore"):
        result = test(*values, **options)
        low, high = result.confidence_interval()
    return {"low": float(low), "high": float(high), "p": float(result.pvalue)}


def check_groups(request: Request[GazeSettings]) -> None:
    name = request.settings.by
    if not name or any(map(len, read_chunks(request.run, REGION_GROUPS))):
        return
    names = {
        own for chunk in read_chunks(request.run, TRIAL_VARIABLES) for own in chunk["name"].unique()
    }
    known = f"The variables are {', '.join(sorted(names)[:20])}." if names else "They have none."
    raise InputError(
        f"{name} has over {MOST_GROUPS} values, or none on a trial with regions. The tables are "
        "published all the same."
        if name in names
        else f"No trial has the variable {name}. {known} The tables are published all the same."
    )
