"""A gaze run's charts and findings in words."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from polars import col

from gazeline.drawing.charts import interval_chart, line_chart
from gazeline.metrics.intervals import mean_with_interval
from gazeline.pipelines.gaze.settings import HUMAN, PRIOR
from gazeline.pipelines.gaze.tables import FIXATION_SALIENCY
from gazeline.store.reading import read_rows
from gazeline.store.run import Run

METRIC_NAMES = {
    "nss": "NSS",
    "auc_judd": "AUC-Judd",
    "shuffled_auc": "Shuffled AUC",
    "cc": "CC",
    "sim": "SIM",
    "kl": "KL (lower is better)",
    "information_gain": "IG (information gain, bits)",
}


MOST_OUTLINED = 10
EFFECTS = {
    "distribution": "Saliency where people looked differs from that at shuffled places",
    "fixation": "Saliency changes from one fixation to the next",
    "interaction": "The lead over shuffled places changes from one fixation to the next",
}
SIGNIFICANT_BELOW = 0.05


def most_fixated(regions: pl.DataFrame) -> pl.DataFrame:
    """Rows of `region_gaze`, in the order in which the pictures number them."""
    return regions.sort("fixation_count", descending=True, maintain_order=True)


def anova_in_words(test: dict[str, Any]) -> str:
    effect, p = EFFECTS[test["term"]], test["p"]
    if p is None:
        return f"{effect}: this cannot be tested."
    answer = "yes" if p < SIGNIFICANT_BELOW else "not shown"
    chance = "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
    return (
        f"{effect}: {answer}, F({test['df1']}, {test['df2']}) = {test['statistic']:.2f}, {chance}."
    )


def metric_charts(overall: pl.DataFrame) -> Iterator[str]:
    for metric, title in METRIC_NAMES.items():
        rows: list[Any] = (
            overall.filter(metric=metric).select("model", "value", "low", "high").rows()
        )
        if rows:
            yield interval_chart(title, {row[0]: row[1:] for row in rows}, muted=(PRIOR, HUMAN))


def first_fixation_charts(run: Run) -> dict[str, str]:
    """Figure 2 of Still and Masciocchi for each model, with intervals."""
    charts = {}
    rows = read_rows(run, FIXATION_SALIENCY, col("shuffled").is_not_null()).sort(
        "fixation", maintain_order=True
    )
    for (model,), own in rows.group_by("model", maintain_order=True):
        at = own.partition_by("fixation")
        series = {
            name: {group["fixation"][0]: mean_with_interval(group[name].to_numpy()) for group in at}
            for name in ("observed", "shuffled")
        }
        charts[str(model)] = line_chart(f"Saliency (0-100) by {model}", "Fixation number", series)
    return charts
