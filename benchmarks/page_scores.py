"""Clutter against crowd ratings, and the percentiles of popular sites that Gazeline ships.

`ratings DIR` takes a copy of the SAVOIAS data set. `percentiles DIR` takes a folder of screenshots,
and must be run whenever `web` changes.
"""

import json
import sys
from pathlib import Path

import numpy as np
import polars as pl
from scipy.stats import spearmanr

from benchmarks.measure import figure
from gazeline.inputs.images import given_image
from gazeline.metrics import page_scores
from gazeline.saliency.models import load_model

RATED = {"Advertisement": ("ad", 0.75), "Visualizations": ("vis", 0.7)}


def ratings(folder: Path) -> None:
    for kind, (short, target) in RATED.items():
        rated = pl.read_excel(folder / f"Ground truth/xlsx/global_ranking_{short}.xlsx")[:, -1]
        paths = [path for path in (folder / "Images" / kind).iterdir() if path.stem.isdigit()]
        pairs = [(page_scores.clutter(given_image(path)), rated[int(path.stem)]) for path in paths]
        rho = spearmanr(pairs).statistic
        figure(f"Clutter, rho on {len(pairs)} of {kind}", f"{rho:.3f}", f"{target}", rho >= target)


def percentiles(folder: Path) -> None:
    model, images = load_model("web"), map(given_image, sorted(folder.glob("*.png")))
    scores = [(page_scores.focus(model.predict(it)), page_scores.clutter(it)) for it in images]
    focus, clutter = np.percentile(scores, range(101), axis=0).round(4).T.tolist()
    table = {"model": model.version, "sites": len(scores), "focus": focus, "clutter": clutter}
    Path(page_scores.__file__).with_name("percentiles.json").write_text(json.dumps(table) + "\n")


if __name__ == "__main__":
    {"ratings": ratings, "percentiles": percentiles}[sys.argv[1]](Path(sys.argv[2]))
