"""What the report and the terminal show of a gaze run."""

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
