"""Whether a billboard draws the eye, as in "A method for estimating roadway billboard salience".

It is significant if the mean of the map in its box, on the map scaled from 0 to 1, exceeds that
mean over all billboards of a calibration set.
"""

from collections.abc import Mapping

import numpy as np

from gazeline.regions.boxes import Boxes, score_boxes
from gazeline.saliency.maps import Map

THRESHOLDS = {
    "road": 0.087,
    "web": 0.328,
    "unisal": 0.28,
    "spectral": 0.416,
    "itti": 0.436,
    "prior": 0.364,
}
"""Over the billboards of the driver-view stills named in docs/drives.md."""
OUTCOMES = ("true_positives", "false_positives", "false_negatives", "true_negatives")


def box_saliency(density: Map, boxes: Boxes) -> dict[str, np.ndarray]:
    """A box smaller than a pixel of the map counts as one."""
    sides = np.maximum(boxes[:, 2:], 1)
    starts = np.minimum(boxes[:, :2], np.array(density.shape[::-1]) - 1)
    measured = score_boxes(density, np.hstack([starts, sides]))
    low, high = float(density.min()), float(density.max())
    scaled = (
        ((measured.mean - low) / (high - low)).clip(0, 1) if high > low else np.zeros(len(boxes))
    )
    return {"mean_saliency": scaled, "attention_share": np.minimum(measured.total, 1)}


def classification(counts: Mapping[str, int]) -> dict[str, float | None]:
    """From the counts of `OUTCOMES`."""
    hit, false, missed, passed = (counts[name] for name in OUTCOMES)
    shares = {
        "accuracy": (hit + passed, false + missed),
        "sensitivity": (hit, missed),
        "specificity": (passed, false),
        "precision": (hit, false),
    }
    return {
        name: good / (good + bad) if good + bad else None for name, (good, bad) in shares.items()
    }


def majority_class(counts: Mapping[str, int]) -> dict[str, int]:
    """The counts of always giving the commoner answer."""
    hit, false, missed, passed = (counts[name] for name in OUTCOMES)
    yes, no = hit + missed, false + passed
    return dict(zip(OUTCOMES, (yes, no, 0, 0) if yes > no else (0, 0, yes, no), strict=True))
