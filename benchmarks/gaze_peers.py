"""The peers' side of `gaze_speed`. It runs in their environment, which has no Gazeline."""

import json
import logging
import sys
from pathlib import Path

import numpy as np
import pymovements
import pysaliency
import remodnav
from pysaliency import metrics

from benchmarks.measure import best_seconds


def main(folder: Path, px_per_deg: float) -> None:
    logging.disable(logging.WARNING)
    samples, saliency, own, others = (
        np.load(folder / f"{name}.npy") for name in ("samples", "map", "own", "others")
    )

    def ivt() -> object:
        """From pixels to fixations with their places, as ours does."""
        experiment = pymovements.Experiment(1920, 1080, 53.1, 29.9, 65, "upper left", 1000)
        gaze = pymovements.gaze.from_numpy(
            time=samples[:, 0], pixel=samples[:, 1:].T, experiment=experiment
        )
        gaze.pix2deg()
        gaze.pos2vel()
        gaze.detect("ivt", velocity_threshold=30, minimum_duration=50)
        return gaze.compute_event_properties("location")

    def classify() -> object:
        classifier = remodnav.EyegazeClassifier(1 / px_per_deg, 1000)
        return classifier(
            classifier.preproc(np.rec.fromarrays(samples[:, 1:].T.copy(), names=["x", "y"]))
        )

    def evaluate() -> dict[str, float]:
        stimuli = pysaliency.Stimuli([np.zeros(saliency.shape, np.uint8)])
        here, elsewhere = (
            pysaliency.Fixations.create_without_history(*it.T, np.zeros(len(it), int))
            for it in (own, others)
        )
        model = Given(saliency)
        measured = pysaliency.FixationMap(stimuli, here, kernel_size=25)
        density = metrics.convert_saliency_map_to_density(saliency.astype(float))
        fixated = density[here.y_int, here.x_int]
        return {
            "auc_judd": model.AUC_Judd(stimuli, here, jitter=False),
            "shuffled_auc": model.AUC(stimuli, here, nonfixations=elsewhere),
            "nss": model.NSS(stimuli, here),
            "cc": model.CC(stimuli, measured),
            "kl": model.KLDiv(
                stimuli,
                measured,
                minimum_value=0,
                log_regularization=2.2204e-16,
                quotient_regularization=2.2204e-16,
            ),
            "sim": model.SIM(stimuli, measured),
            "information_gain": np.log2(fixated * density.size).mean(),
        }

    work = {
        "asc": lambda: pymovements.gaze.from_asc(folder / "gaze.asc", events=True),
        "ivt": ivt,
        "remodnav": classify,
        "metrics": evaluate,
    }
    seconds = {name: best_seconds(it, 2) for name, it in work.items()}
    scores = {name: float(value) for name, value in evaluate().items()}
    (folder / "peers.json").write_text(json.dumps({"seconds": seconds, "scores": scores}))


class Given(pysaliency.SaliencyMapModel):
    def __init__(self, saliency: np.ndarray) -> None:
        super().__init__()
        self._given = saliency.astype(float)

    def _saliency_map(self, stimulus: object) -> np.ndarray:
        return self._given


if __name__ == "__main__":
    main(Path(sys.argv[1]), float(sys.argv[2]))
