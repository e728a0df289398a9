"""The figures of regions for each value of a variable, and the contrasts between those groups.

Each participant counts once in a group, by their mean over its trials.
"""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.errors import InputError
from gazeline.pipelines.gaze.file_rows import TRIAL_KEY
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import (
    REGION_BINS,
    REGION_CONTRASTS,
    REGION_GROUPS,
    REGION_TRIALS,
    TIME_COURSES,
    TRIAL_VARIABLES,
)
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_chunks
from gazeline.store.run import Run

MEASURES = ["dwell_ms", "fixation_count", "time_to_first_fixation_ms", "first_fixation_ms"]
MEASURES += ["first_pass_ms", "revisits"]
MOST_GROUPS = 12
_PUBLISHED = "The tables are published all the same."


def group_rows(run: Run, settings: GazeSettings) -> Iterator[Rows]:
    """Nothing if the variable gives no groups, or too many. `check_groups` then says so."""
    groups = None
    if settings.by:
        chunks = staged_rows(run.in_round(0), TRIAL_VARIABLES.name)
        groups = groups_in(chunks, settings.by)
        if not 0 < groups["group"].n_unique() <= MOST_GROUPS:
            return
        yield _contrasted(run, groups)
    if settings.bin_ms:
        yield from _time_courses(run, groups)


def groups_in(variables: Iterable[pl.DataFrame], name: str) -> pl.DataFrame:
    """The `group` of each trial that has the variable."""
    chunks = itertools.chain([TRIAL_VARIABLES.empty()], variables)
    return pl.concat(
        own.filter(name=name).select(
            "recording_id", col("trial_index").cast(pl.Int64), group="value"
        )
        for own in chunks
    )


def _time_courses(run: Run, groups: pl.DataFrame | None) -> Iterator[Rows]:
    from scipy import stats

    bins = (own.with_columns(value="share") for own in staged_rows(run, REGION_BINS.name))
    key = ["region", "group", "bin_start_ms"]
    means = _participant_means(bins, groups, key).group_by(key, maintain_order=True)
    rows = means.agg(
        col("mean").mean(), participants=pl.len(), error=col("mean").std() / pl.len() ** 0.5
    )
    if len(rows):
        reach = rows["error"] * stats.t.ppf(0.975, rows["participants"].to_numpy() - 1.0)
        rows = rows.with_columns(low=col("mean") - reach, high=col("mean") + reach)
        yield {TIME_COURSES.name: TIME_COURSES.select(rows)}


def _contrasted(run: Run, trial_groups: pl.DataFrame) -> Rows:
    from scipy import stats  # It takes long to import.

    index = [*TRIAL_KEY, "participant", "region"]
    measures = (
        own.with_columns(col(MEASURES).cast(pl.Float64)).unpivot(
            MEASURES, index=index, variable_name="measure"
        )
        for own in staged_rows(run, REGION_TRIALS.name)
    )
    means = _participant_means(measures, trial_groups, ["region", "measure", "group"])
    groups, contrasts = [], []
    for own in means.partition_by("region", "measure"):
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


def _participant_means(
    chunks: Iterable[pl.DataFrame], groups: pl.DataFrame | None, key: list[str]
) -> pl.DataFrame:
    """The `mean` of each `viewer`'s `value`, within the key."""
    key, sums = [*key, "viewer"], []
    for rows in chunks:
        rows = rows.with_columns(
            col("trial_index").cast(pl.Int64), viewer=pl.coalesce("participant", "recording_id")
        )
        rows = (
            rows.with_columns(group=pl.lit("all"))
            if groups is None
            else rows.join(groups, TRIAL_KEY)
        )
        sums.append(rows.drop_nulls("value").group_by(key).agg(col("value").sum(), trials=pl.len()))
    if not sums:
        return pl.DataFrame(schema=dict.fromkeys([*key, "mean"], pl.Float64))
    totals = pl.concat(sums).group_by(key).sum().sort(key)
    return totals.with_columns(mean=col("value") / col("trials"))


def _interval(test: Any, *values: Any, **options: Any) -> dict[str, Any]:
    """With one participant, or no spread, SciPy warns and gives NaN."""
    with warnings.catch_warnings(action="ignore"):
        result = test(*values, **options)
        low, high = result.confidence_interval()
    return {"low": float(low), "high": float(high), "p": float(result.pvalue)}


def check_groups(request: Request[GazeSettings]) -> None:
    name = request.settings.by
    if not name:
        return
    chunks = read_chunks(request.run, TRIAL_VARIABLES, ["name", "value"])
    known = pl.concat([TRIAL_VARIABLES.empty()["name", "value"], *(own.unique() for own in chunks)])
    count, names = known.filter(name=name)["value"].n_unique(), sorted(set(known["name"]))
    if count > MOST_GROUPS:
        raise InputError(f"{name} has {count:,} values; the limit is {MOST_GROUPS}. {_PUBLISHED}")
    if not count:
        others = f"The variables are {', '.join(names[:20])}." if names else "They have none."
        raise InputError(f"No trial has the variable {name}. {others} {_PUBLISHED}")
