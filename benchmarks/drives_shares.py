"""Boards' measured shares against those by the teacher of `road`, on stills that it has not seen.

It needs the extra `train`, and a store with a `gaze` run of the drivers' stills.
"""

import sys

import numpy as np
import polars as pl

from benchmarks.drives_accuracy import STILLS
from benchmarks.measure import figure
from gazeline.inputs.files import Files
from gazeline.regions.boxes import score_boxes
from gazeline.regions.files import stimulus_key
from gazeline.regions.looks import assign
from gazeline.road.agreement import rank_correlation
from gazeline.road.labels import read_labels
from gazeline.saliency.maps import density
from gazeline.store.reading import existing_store, finished_run
from gazeline.training.saliency import FOLDS
from gazeline.training.saliency.examples import folds, read_examples
from gazeline.training.saliency.position import log_priors
from gazeline.training.saliency.teacher import Backbones, fit_teacher, lessons_of

if __name__ == "__main__":
    examples = list(read_examples(finished_run(existing_store(sys.argv[1]), "drivers", "gaze"), 25))
    labels, backbones = read_labels(Files(), str(STILLS / "billboards.csv")), Backbones()
    lessons = [list(lessons_of(own, backbones, "road")) for own in examples]
    fold_of, random, pairs = np.array(folds(examples, FOLDS, 0)), np.random.default_rng(0), []
    for fold in range(FOLDS):
        known = np.flatnonzero(fold_of != fold)
        priors = log_priors([examples[at] for at in known])
        teacher = fit_teacher([own for at in known for own in lessons[at]], priors, random)
        for at in np.flatnonzero(fold_of == fold):
            still, whole = examples[at], lessons[at][0]
            if own := labels.get(stimulus_key(still.name)):
                size = still.image.shape[1::-1]
                coarse = teacher.density(whole.features, whole.target.shape[2:])[0, 0].cpu().numpy()
                boxes = own.in_pixels(*size)[:, :4]
                counts = np.bincount(assign(still.points, boxes)["box"], minlength=len(boxes))
                shares = score_boxes(density(coarse, *size), boxes).total
                pairs += zip(shares, counts / len(still.points), strict=True)
    rho = rank_correlation(*map(pl.Series, np.transpose(pairs)))
    figure(f"Spearman's rho over {len(pairs)} boards", f"{rho:.2f}")
