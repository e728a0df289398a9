"""Every model, `seen_probability` and the scanpaths, on stimuli that a trial model has not seen.

It takes a folder with `web.onnx` and `road.onnx`, as `train saliency --trial` writes them.
"""

import itertools
import sys
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import polars as pl
from scipy.optimize import minimize

import gazeline
from benchmarks.elements import against_viewers
from benchmarks.measure import SHARED, figure
from gazeline.inputs.images import given_image
from gazeline.metrics.baselines import fitted_prior, human_scores
from gazeline.metrics.fixation_maps import on_image
from gazeline.metrics.scores import GroundTruth
from gazeline.pipelines.pages.verdicts import CLEAR_LEAD
from gazeline.regions.boxes import score_boxes
from gazeline.regions.looks import assign
from gazeline.regions.seen import seen_probability
from gazeline.saliency.models import load_model
from gazeline.saliency.network import is_among
from gazeline.saliency.scanpath import page_scanpath, scanpath

# Each set's model, its files of fixations, and the blur of its measured maps.
SETS = {
    "FiWI": ("web", ["web_gaze/fiwi/fixations.csv", "web_gaze/fiwi_more/fixations.csv"], 25),
    "UEyes phones": ("web", ["web_gaze/ueyes_mobile/fixations.csv"], 12),
    "Drivers": ("road", ["road/traffic_gaze/fixations_drivers.csv"], 25),
}
PEERS = ("unisal", "spectral", "itti")
RANDOM_BOXES, FIRST = 200, 5
SAME_PLACE_PX = 100


@dataclass(frozen=True)
class Stimulus:
    image: np.ndarray
    fixations: pl.DataFrame

    @property
    def points(self):
        return self.fixations["x", "y"].to_numpy()

    @property
    def size(self):
        return self.image.shape[1::-1]

    def paths(self):
        """Shape (viewers, FIRST, 2)."""
        viewers = self.fixations.partition_by("subject")
        return np.array([own["x", "y"].to_numpy()[:FIRST] for own in viewers if len(own) >= FIRST])


def split(files, trial: Path):
    """The stimuli that the trial model has seen, and the others."""
    known, unseen, trained_on = [], [], load_model(str(trial)).trained_on
    for file in files:
        for own in pl.read_csv(SHARED / file).partition_by("stimulus"):
            image = given_image((SHARED / file).parent / "stimuli" / own["stimulus"][0])
            own = own.filter(on_image(own["x", "y"].to_numpy(), *image.shape[1::-1]))
            (known if is_among(image, trained_on) else unseen).append(Stimulus(image, own))
    return known, unseen


def prior_for(stimulus: Stimulus, known):
    return fitted_prior(np.vstack([own.points / own.size for own in known]), *stimulus.size)


def compare(known, unseen, trial: Path, sigma_px: float) -> None:
    for model in (trial, *PEERS, None):
        maps = (
            gazeline.predict_saliency(own.image, model) if model else prior_for(own, known)
            for own in unseen
        )
        scores = pl.DataFrame(
            gazeline.evaluate(saliency, own.points, sigma_px=sigma_px)
            for saliency, own in zip(maps, unseen, strict=True)
        ).mean()
        name = Path(model or "fitted prior").stem
        figure(f"  {name}", f"NSS {scores['nss'][0]:.2f}, CC {scores['cc'][0]:.3f}")
    if "subject" in unseen[0].fixations and unseen[0].fixations["subject"].count():
        each = [
            human_scores(
                GroundTruth(own.points, *own.size),
                own.fixations["subject"].rank("dense").to_numpy(),
            )
            for own in unseen
        ]
        figure("  one viewer by the others", f"NSS {np.mean([own['nss'] for own in each]):.2f}")


def boxes_on(stimulus: Stimulus, random):
    """Random ones, and those around the page's words and pictures, as edges show them."""
    sides = np.exp(random.uniform(np.log(0.02), np.log(0.9), (RANDOM_BOXES, 2))) * stimulus.size
    boxes = [np.hstack([random.random(sides.shape) * (stimulus.size - sides), sides]).round()]
    edges = cv2.Canny(stimulus.image, 60, 160)
    for reach in ((3, 11), (15, 21)):
        blobs = cv2.morphologyEx(edges, cv2.MORPH_CLOSE, np.ones(reach, np.uint8))
        found = cv2.connectedComponentsWithStats(blobs)[2][1:, :4]
        boxes.append(found[(found[:, 2] > 24) & (found[:, 3] > 10)])
    return np.vstack(boxes)


def calibration(unseen, maps) -> None:
    random, pairs = np.random.default_rng(0), []
    for own, saliency in zip(unseen, maps, strict=True):
        boxes = boxes_on(own, random)
        hits = assign(own.points, boxes)
        looks = hits.with_columns(own.fixations["subject"].gather(hits["point"]))
        viewers = np.bincount(looks.unique(["box", "subject"])["box"], minlength=len(boxes))
        shares = score_boxes(saliency, boxes).total.clip(0, 1)
        fixated = np.bincount(hits["box"], minlength=len(boxes)) / len(own.fixations)
        pairs.append([shares, viewers / own.fixations["subject"].n_unique(), fixated])
    shares, measured, _ = np.hstack(pairs)
    predicted = seen_probability(shares)
    for tenth in range(10):
        within = np.minimum(predicted * 10, 9).astype(int) == tenth
        said, found = predicted[within].mean(), measured[within].mean()
        name = f"  seen_probability {said:.1%}, {within.sum():,} boxes"
        figure(name, f"measured {found:.1%}", "within 5 points", abs(said - found) <= 0.05)
    figure("  one box's mean error", f"{abs(predicted - measured).mean() * 100:.1f} points")

    leads(pairs)

    def misfit(constants):
        chance = (1 - (1 - shares ** constants[1]) ** constants[0]).clip(1e-6, 1 - 1e-6)
        return -np.mean(measured * np.log(chance) + (1 - measured) * np.log(1 - chance))

    best = minimize(misfit, [10, 0.9], method="Nelder-Mead").x
    figure("  DRAWS and POWER, if fitted here", f"{best[0]:.1f}, {best[1]:.3f}")


def leads(pairs) -> None:
    """For boxes on two pages: how often the one that we put ahead had more of the fixations."""
    shares, _, measured = np.hstack(pairs)
    page = np.repeat(range(len(pairs)), [len(own[0]) for own in pairs])
    a, b = np.random.default_rng(0).choice(np.flatnonzero(shares > 0.005), (2, 400_000))
    lead = (shares[a] ** 0.5 - shares[b] ** 0.5)[page[a] != page[b]]
    holds = (np.sign(measured[a] - measured[b])[page[a] != page[b]] * np.sign(lead) + 1) / 2
    for least, most in itertools.pairwise((0, 0.03, 0.05, 0.07, 0.09, 0.12, 0.15, 1)):
        if len(own := holds[(abs(lead) >= least) & (abs(lead) < most)]):
            figure(f"  a lead of {least} to {most} holds in", f"{own.mean():.0%}")
    figure("  any lead that wins holds in", f"{holds[abs(lead) >= CLEAR_LEAD].mean():.0%}")


def path_scores(path, viewers):
    apart = np.linalg.norm(viewers[:, :, None] - path, axis=-1)
    in_order = apart.diagonal(0, 1, 2)
    return (in_order < SAME_PLACE_PX).mean(), (apart.min(2) < SAME_PLACE_PX).mean(), in_order.mean()


def scanpaths(known, unseen, maps) -> None:
    def on(predict, saliency):
        return predict(saliency, FIRST)["x", "y"].to_numpy()

    usual, rows = np.median(np.vstack([own.paths() for own in known]), axis=0), {}
    for own, saliency in zip(unseen, maps, strict=True):
        viewers, prior = own.paths(), prior_for(own, known)
        paths = {
            "ours": on(page_scanpath, saliency),
            "our map, winner-take-all": on(scanpath, saliency),
            "the prior, winner-take-all": on(scanpath, prior),
            "the prior, with the same habits": on(page_scanpath, prior),
            "each fixation's median place": usual,
        }
        for name, path in paths.items():
            rows.setdefault(name, []).append(path_scores(path, viewers))
        rows.setdefault("another viewer", []).extend(
            path_scores(path, np.delete(viewers, at, 0)) for at, path in enumerate(viewers)
        )
    for name, scores in rows.items():
        in_order, at_all, apart = np.mean(scores, axis=0)
        value = f"{in_order:.1%} in order, {at_all:.1%} in any, {apart:.0f} px"
        figure(f"  scanpath: {name}", value)


if __name__ == "__main__":
    for title, (kind, files, sigma) in SETS.items():
        model = Path(sys.argv[1], f"{kind}.onnx")
        seen, held_out = split(files, model)
        print(f"{title}: {len(held_out)} held out", flush=True)
        compare(seen, held_out, model, sigma)
        if title == "FiWI":
            predictions = [gazeline.predict_saliency(own.image, model) for own in held_out]
            calibration(held_out, predictions)
            scanpaths(seen, held_out, predictions)
            against_viewers([(own.image, own.fixations) for own in held_out], model)
