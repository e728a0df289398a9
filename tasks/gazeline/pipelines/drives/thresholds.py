"""Each model's threshold of significance. None of them depends on what else is in the run."""

import polars as pl

from gazeline.errors import InputError
from gazeline.pipelines.drives.settings import DrivesSettings
from gazeline.pipelines.drives.tables import BILLBOARDS
from gazeline.road.significance import THRESHOLDS
from gazeline.saliency.models import named_models
from gazeline.store.reading import finished_run, read_chunks
from gazeline.store.run import Run
from gazeline.store.store import Store


def thresholds(store: Store, settings: DrivesSettings) -> dict[str, float | None]:
    names = list(named_models(settings.models))
    known = THRESHOLDS
    if settings.calibration_run:
        known = calibrate(finished_run(store, settings.calibration_run, "drives"))
        if missing := [name for name in names if name not in known]:
            raise InputError(
                f"Run {settings.calibration_run} has no billboards scored by {missing[0]}."
            )
    own = {} if settings.threshold is None else {names[0]: settings.threshold}
    return {name: (known | own).get(name) for name in names}


def calibrate(run: Run) -> dict[str, float]:
    """The mean over all the run's billboards."""
    sums = [
        chunk.group_by("model").agg(pl.col("mean_saliency").sum(), pl.len())
        for chunk in read_chunks(run, BILLBOARDS, ["model", "mean_saliency"])
    ]
    totals = pl.concat(sums).group_by("model").sum().rows() if sums else []
    return {model: total / count for model, total, count in totals}
