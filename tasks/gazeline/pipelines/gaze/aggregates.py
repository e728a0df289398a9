"""The figures over all stimuli."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.engine.round import Request
from gazeline.pipelines.gaze.first_fixations import fixation_saliency
from gazeline.pipelines.gaze.groups import group_rows
from gazeline.pipelines.gaze.metric_means import metric_means
from gazeline.pipelines.gaze.region_rows import CHOICES
from gazeline.pipelines.gaze.settings import GazeSettings
from gazeline.pipelines.gaze.tables import FIXATION_SALIENCY, METRICS, STATISTICS
from gazeline.store.parts import Rows
from gazeline.store.publish import staged_rows
from gazeline.store.run import Run

CUT_OFFS = (3, 5, 7, 10)


def aggregate(request: Request[GazeSettings]) -> Iterator[Rows]:
    run = request.run
    if means := list(metric_means(run)):
        yield {METRICS.name: pl.DataFrame(means, infer_schema_length=None)}
    yield from filter(None, group_rows(run, request.settings))
    tests = list(_top_matches(run))
    if chunks := list(fixation_saliency(run)):
        saliency = pl.concat(chunks)
        yield {FIXATION_SALIENCY.name: saliency}
        for (model,), own in saliency.drop_nulls("shuffled").group_by("model", maintain_order=True):
            tests += [test | {"model": model} for test in _first_fixation_tests(own)]
    if tests:
        yield {STATISTICS.name: pl.DataFrame(tests, infer_schema_length=None).fill_nan(None)}


def _first_fixation_tests(saliency: pl.DataFrame) -> Iterator[dict[str, Any]]:
    """On the fixation numbers that half the stimuli reach, and the stimuli that have them all."""
    from gazeline.metrics.statistical_tests import (  # SciPy takes long to import.
        mixed_anova,
        pairwise,
    )

    common = saliency.filter(pl.len().over("fixation") * 2 >= col("stimulus").n_unique())
    fixations = common["fixation"].n_unique()
    whole = common.filter(pl.len().over("stimulus") == fixations).sort("stimulus", "fixation")
    if fixations > 1 and (stimuli := len(whole) // fixations) > 1:
        data = whole["observed", "shuffled"].to_numpy().T.reshape(2, stimuli, fixations)
        numbers = whole["fixation"][:fixations].to_list()
        for analysis, tests in (
            ("anova", mixed_anova(data)),
            ("pairwise", pairwise(data, numbers)),
        ):
            yield from (test | {"analysis": analysis, "n": stimuli} for test in tests)


def _top_matches(run: Run) -> Iterator[dict[str, Any]]:
    """Table 1 of Inagaki et al. (2020): how many of a viewer's three regions are in our top few."""
    counts = [
        choices.group_by("analysis", "model").agg(
            *((col("rank") <= top).sum().alias(f"top {top}") for top in CUT_OFFS),
            chosen=pl.len(),
            n=pl.struct("stimulus", "viewer").n_unique(),
        )
        for choices in staged_rows(run, CHOICES)
    ]
    if counts:
        for row in (
            pl.concat(counts)
            .group_by("analysis", "model")
            .sum()
            .sort("analysis", "model")
            .to_dicts()
        ):
            for term in (f"top {top}" for top in CUT_OFFS):
                figures = {"term": term, "estimate": row[term] / row["n"]}
                figures["ratio"] = row[term] / row["chosen"]
                yield {name: row[name] for name in ("analysis", "model", "n")} | figures
