"""The seven metrics of the MIT/Tuebingen saliency benchmark, defined as in pysaliency."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import polars as pl
from numpy.typing import ArrayLike, NDArray

from gazeline.errors import InputError
from gazeline.inputs.frames import Frame, as_frame, column_names
from gazeline.metrics import SIGMA_PX
from gazeline.metrics.fixation_maps import Map, Points, fixation_map, on_image, pixels_of

METRICS = ("auc_judd", "shuffled_auc", "nss", "cc", "kl", "sim", "information_gain")
EPSILON = 2.2204e-16  # The MIT benchmark's, in KL and information gain.

Values = NDArray[np.floating[Any]]
Scores = dict[str, float | None]


@dataclass(frozen=True)
class GroundTruth:
    """What people did on one stimulus, which any number of maps can be held against."""

    points: Points
    """All on the stimulus."""
    width: int
    height: int
    elsewhere: Points | None = None
    """Fixations on other stimuli, scaled to this one, for shuffled AUC."""
    baseline: Values | None = None
    """The map that information gain starts from. Without it, a uniform one."""
    sigma_px: float = SIGMA_PX

    @cached_property
    def pixels(self) -> NDArray[np.int64]:
        return pixels_of(self.points, self.width)

    @cached_property
    def density(self) -> Map:
        return as_density(fixation_map(self.points, self.width, self.height, self.sigma_px))

    @cached_property
    def baseline_at_fixations(self) -> Values:
        if self.baseline is None:
            return np.full(len(self.pixels), 1 / (self.width * self.height))
        return as_density(self.baseline).ravel()[self.pixels]


def evaluate(
    saliency_map: ArrayLike,
    fixations: Frame | ArrayLike,
    *,
    other_fixations: Frame | ArrayLike | None = None,
    baseline: ArrayLike | None = None,
    sigma_px: float = SIGMA_PX,
) -> Scores:
    """Score a saliency map against fixations, by the metrics of the MIT/Tuebingen benchmark.

    Args:
        saliency_map: Numbers of the shape (height, width), on any scale.
        fixations: In the map's pixels. A Polars or pandas frame with the columns `x` and `y` in any
            order, or an array of the shape (n, 2) with x first.
        other_fixations: Those on other stimuli, in the same form. Shuffled AUC needs them.
        baseline: The map that information gain starts from. Without it, a uniform one.
        sigma_px: The blur of the measured map, for CC, KL and SIM. It should be about a degree.

    Returns:
        `auc_judd`, `shuffled_auc`, `nss`, `cc`, `kl`, `sim` and `information_gain`, each None where
        it is not defined, and the counts `fixations` and `fixations_off_image`.

    Raises:
        InputError: A map or the fixations have the wrong shape, or these are not in pixels.

    Example:
        >>> scores = gazeline.evaluate([[0, 1], [0, 0]], pl.DataFrame({"y": [0], "x": [1]}))
        >>> scores["auc_judd"], round(scores["nss"], 2)
        (1.0, 1.73)
    """
    saliency = checked_map(saliency_map, "The saliency map")
    height, width = saliency.shape
    start = None if baseline is None else checked_map(baseline, "The baseline")
    if start is not None and start.shape != saliency.shape:
        raise InputError(f"The baseline has the shape {start.shape}, and the map {saliency.shape}.")
    if not sigma_px > 0:
        raise InputError(f"sigma_px must be above 0, not {sigma_px}.")
    given = _points(fixations)
    points = given[on_image(given, width, height)]
    others = _points([] if other_fixations is None else other_fixations)
    truth = GroundTruth(
        points, width, height, others[on_image(others, width, height)], start, sigma_px
    )
    counts = {"fixations": len(points), "fixations_off_image": len(given) - len(points)}
    return score_map(saliency, truth) | counts


def score_map(saliency: Values, truth: GroundTruth) -> Scores:
    if not len(truth.points):
        return dict.fromkeys(METRICS)
    density = as_density(saliency)
    scores = score_at_fixations(saliency, truth)
    scores |= {metric.__name__: metric(density, truth.density) for metric in (cc, kl, sim)}
    fixated = density.ravel()[truth.pixels]
    scores["information_gain"] = information_gain(fixated, truth.baseline_at_fixations)
    return {name: scores[name] for name in METRICS}


def score_at_fixations(saliency: Values, truth: GroundTruth) -> Scores:
    """The metrics that need no scale and no blur."""
    flat, others = saliency.ravel(), truth.elsewhere
    fixated = flat[truth.pixels]
    shuffled = flat[:0] if others is None else flat[pixels_of(others, truth.width)]
    return {
        "auc_judd": auc_judd(flat, truth.pixels),
        "shuffled_auc": auc(fixated, shuffled) if len(shuffled) else None,
        "nss": nss(saliency, fixated),
    }


def auc_judd(flat: Values, pixels: NDArray[np.int64]) -> float:
    """Fixations against all pixels that have none, with a threshold at each fixated value."""
    fixated, hit = np.sort(flat[pixels]), np.sort(flat[np.unique(pixels)])
    if len(hit) == len(flat):
        return 0.5
    thresholds = np.unique(fixated)[::-1]
    true = 1 - fixated.searchsorted(thresholds) / len(fixated)
    below = np.sort(flat).searchsorted(thresholds) - hit.searchsorted(thresholds)
    false = 1 - below / (len(flat) - len(hit))
    return float(np.trapezoid(np.r_[0, true, 1], np.r_[0, false, 1]))


def auc(positives: Values, negatives: Values) -> float:
    """The chance that a positive exceeds a negative, with ties counting half."""
    ordered = np.sort(negatives)
    beaten = ordered.searchsorted(positives, "left") + ordered.searchsorted(positives, "right")
    return float(beaten.mean() / (2 * len(ordered)))


def nss(saliency: Values, fixated: Values) -> float:
    mean, spread = _mean_and_spread(saliency)
    return float((fixated.mean(dtype=np.float64) - mean) / spread) if spread else 0.0


def cc(density: Map, measured: Map) -> float:
    (mean, spread), (measured_mean, measured_spread) = map(_mean_and_spread, (density, measured))
    if not (spread and measured_spread):
        return 0.0
    covariance = _total((density - np.float32(mean)) * (measured - np.float32(measured_mean)))
    return covariance / density.size / (spread * measured_spread)


def kl(density: Map, measured: Map) -> float:
    """In nats, from the map to the measured density."""
    terms = density + np.float32(EPSILON)
    np.divide(measured, terms, out=terms)
    terms += np.float32(EPSILON)
    np.log(terms, out=terms)
    terms *= measured
    return _total(terms)


def sim(density: Map, measured: Map) -> float:
    return _total(np.minimum(density, measured))


def information_gain(density: Values, baseline: Values) -> float:
    """In bits per fixation, from both densities at the fixations."""
    return float(
        np.mean(np.log2(density + np.float64(EPSILON)) - np.log2(baseline + np.float64(EPSILON)))
    )


def as_density(values: Values) -> Map:
    """A map with negative values is raised to start at 0. One that is all 0 becomes uniform."""
    lowest = values.min()
    raised = values - lowest if lowest < 0 else values
    if total := _total(raised):
        return np.asarray(raised / raised.dtype.type(total), np.float32)
    return np.full(values.shape, 1 / values.size, np.float32)


def checked_map(values: ArrayLike, name: str) -> Values:
    array = np.asarray(values)
    if array.ndim != 2 or not array.size or array.dtype.kind not in "fiub":
        raise InputError(f"{name} must be numbers of the shape (height, width), not {array.shape}.")
    array = np.ascontiguousarray(array, np.result_type(array.dtype, np.float32))
    if not np.isfinite(_total(array)):
        raise InputError(f"{name} holds NaN or infinity.")
    return array


def _total(values: Values) -> float:
    return float(values.sum())  # Pairwise, so float32 keeps six digits.


def _mean_and_spread(values: Values) -> tuple[float, float]:
    if values.min() == values.max():
        return float(values.flat[0]), 0.0
    mean, spread = cv2.meanStdDev(values)
    if spread.item() < 1e-3 * abs(mean.item()):  # OpenCV's one pass would lose its digits.
        return mean.item(), float(values.std(dtype=np.float64))
    return mean.item(), spread.item()


def _points(fixations: Frame | ArrayLike) -> Points:
    if (names := column_names(fixations)) is not None:
        if not {"x", "y"} <= set(names):
            have = ", ".join(map(str, names))
            raise InputError(f"Fixations need the columns x and y, and have {have}.")
        frame = as_frame(fixations, ("x", "y", "unit"))
        if "unit" in frame and (others := set(frame["unit"]) - {"px"}):
            raise InputError(f"Fixations must be in pixels, and these are in {others.pop()}.")
        return frame.select(pl.col("x", "y").cast(pl.Float64)).to_numpy()
    points = np.asarray(fixations, np.float64)
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise InputError(f"Fixations have the shape (n, 2), not {points.shape}.")
    return points.reshape(-1, 2)
