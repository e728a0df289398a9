"""Each model's metrics over all the stimuli of a run."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from rich.table import Table

from gazeline.metrics.intervals import mean_with_interval
from gazeline.pipelines.gaze.tables import METRICS
from gazeline.store.publish import staged_rows
from gazeline.store.reading import read_rows
from gazeline.store.run import Run
from gazeline.terminal import out, plain, say


def metric_means(run: Run) -> Iterator[dict[str, Any]]:
    columns = ["model", "metric", "value", "in_training"]
    chunks = [rows[columns].drop_nulls() for rows in staged_rows(run, METRICS.name)]
    scores = pl.concat([METRICS.empty()[columns], *chunks])
    for (model, metric), own in scores.group_by("model", "metric", maintain_order=True):
        value, low, high = mean_with_interval(own["value"].to_numpy())
        counts = {"stimuli": len(own), "in_training": own["in_training"].sum()}
        yield {"model": model, "metric": metric, "value": value, "low": low, "high": high, **counts}


def training_warnings(overall: pl.DataFrame) -> list[str]:
    seen = overall.filter(pl.col("in_training") > 0, metric="nss")[
        "model", "in_training", "stimuli"
    ]
    return [
        f"{model} was trained on {count} of these {total} stimuli, which flatters its scores."
        for model, count, total in seen.rows()
    ]


def overall_metrics(run: Run) -> pl.DataFrame:
    return read_rows(run, METRICS, pl.col("stimulus").is_null())


def by_model(overall: pl.DataFrame) -> dict[str, dict[str, float | None]]:
    groups = overall.group_by("model", maintain_order=True)
    return {str(model): dict(own["metric", "value"].rows()) for (model,), own in groups}


def print_metrics(run: Run, titles: dict[str, str]) -> None:
    table, overall = Table("Model", box=None, header_style="dim"), overall_metrics(run)
    for title in titles.values():
        table.add_column(title.partition(" (")[0], justify="right")
    for model, values in by_model(overall).items():
        table.add_row(
            plain(model),
            *("" if values.get(title) is None else f"{values[title]:.3f}" for title in titles),
        )
    if len(overall):
        out.print(table)
    for warning in training_warnings(overall):
        say(warning, "yellow")
