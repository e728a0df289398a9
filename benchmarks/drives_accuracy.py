"""Verdicts and maps against drivers' fixations, on stills with model-labelled boards."""

import tempfile

from benchmarks.measure import GAZELINE, SHARED, figure, quietly
from gazeline.pipelines.gaze.metric_means import by_model, overall_metrics
from gazeline.store.reading import existing_store, latest_run

STILLS = SHARED / "road/traffic_gaze"
MODELS = ("road", "unisal", "spectral")

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as store:
        given = ["--boxes", STILLS / "billboards.csv", "--gaze", STILLS / "fixations_drivers.csv"]
        models = [f"--model={name}" for name in MODELS]
        quietly([*GAZELINE, "drives", STILLS / "stimuli", *given, *models, "--out", store])
        scores = by_model(overall_metrics(latest_run(existing_store(store), "drives")))
    for model, values in scores.items():
        for metric, value in values.items():
            if value is not None:
                figure(f"{model}: {metric}", f"{value:.3f}")
