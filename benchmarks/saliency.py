"""The shipped saliency models: CPU time against UNISAL's, and predicted against measured shares."""

import functools

import cv2
import numpy as np
import polars as pl

import gazeline
from benchmarks.measure import SHARED, best_seconds, figure
from gazeline.inputs.images import given_image
from gazeline.regions.boxes import score_boxes
from gazeline.regions.looks import assign

SETS = {
    "web": ("web_gaze/fiwi", "fixations.csv", (1280, 900)),
    "road": ("road/traffic_gaze", "fixations_drivers.csv", (1920, 1080)),
}
BOXES_EACH = 200
BANDS = (0, 0.01, 0.03, 0.1, 0.3, 1)


def speed(model: str) -> None:
    folder, _, size = SETS[model]
    image = cv2.resize(given_image(min((SHARED / folder).glob("stimuli/*"))), size)
    ours, unisal = (
        best_seconds(functools.partial(gazeline.predict_saliency, image, it), 30)
        for it in (model, "unisal")
    )
    value = f"{ours / unisal:.2f} ({ours * 1000:.1f} ms, {unisal * 1000:.1f} ms)"
    figure(
        f"{model} against UNISAL, time at {size[0]}x{size[1]}",
        value,
        "at most 0.5",
        ours <= unisal / 2,
    )


def calibration(model: str) -> None:
    """Over random boxes on its training stimuli."""
    folder, file, _ = SETS[model]
    random, shares = np.random.default_rng(0), []
    for (name,), own in pl.read_csv(SHARED / folder / file).group_by(
        "stimulus", maintain_order=True
    ):
        saliency = gazeline.predict_saliency(SHARED / folder / "stimuli" / str(name), model)
        sides = (
            np.exp(random.uniform(np.log(0.05), np.log(0.7), (BOXES_EACH, 2)))
            * saliency.shape[::-1]
        )
        boxes = np.hstack(
            [random.random(sides.shape) * (saliency.shape[::-1] - sides), sides]
        ).round()
        hits = assign(own["x", "y"].to_numpy(), boxes)["box"].to_numpy()
        shares.append(
            [score_boxes(saliency, boxes).total, np.bincount(hits, minlength=BOXES_EACH) / len(own)]
        )
    predicted, measured = np.hstack(shares)
    figure(
        f"{model}: shares of boxes, correlation", f"{np.corrcoef(predicted, measured)[0, 1]:.3f}"
    )
    for band in range(1, len(BANDS)):
        within = np.digitize(predicted, BANDS) == band
        figure(
            f"  predicted {predicted[within].mean():.1%}", f"measured {measured[within].mean():.1%}"
        )


if __name__ == "__main__":
    cv2.setNumThreads(1)
    for name in SETS:
        speed(name)
        calibration(name)
