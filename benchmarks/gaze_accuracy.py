"""The default detector against human coders: Cohen's kappa per sample, averaged over coders."""

from pathlib import Path

import numpy as np
import polars as pl

import gazeline
from benchmarks.measure import SHARED, figure

LUND, HOOGE = gazeline.Screen(1024, 768, 380, 300, 670), gazeline.Screen(1920, 1080, 509, 286, 650)
SETS = {
    "Lund images": ("lund2013.parquet", "img", LUND, 0.82),
    "Hooge adults": ("hooge2018.parquet", "adult", HOOGE, 0.76),
    "Hooge infants": ("hooge2018.parquet", "infant", HOOGE, 0.87),
}


def kappa(path: Path, kind: str, screen: gazeline.Screen | None) -> float:
    samples = pl.read_parquet(path).filter(stimulus_type=kind)
    samples = samples.rename({"t_ms": "time_ms", "x_px": "x", "y_px": "y"})
    fixations = gazeline.detect_fixations(samples, screen).select("recording", "start_ms", "end_ms")
    joined = samples.join_asof(
        fixations, left_on="time_ms", right_on="start_ms", by="recording", check_sortedness=False
    )
    ours = (joined["time_ms"] <= joined["end_ms"]).fill_null(False).to_numpy()[:, None]
    coders = joined.select("^label_.*$").to_numpy() == 1
    chance = ours.mean() * coders.mean(0) + (1 - ours.mean()) * (1 - coders.mean(0))
    return float(np.mean(((ours == coders).mean(0) - chance) / (1 - chance)))


if __name__ == "__main__":
    for name, (file, kind, screen, target) in SETS.items():
        known, unknown = (
            kappa(SHARED / "labelled_fixations" / file, kind, it) for it in (screen, None)
        )
        value = f"{known:.3f} ({unknown:.3f} with no screen)"
        figure(f"Kappa, {name}", value, f"at least {target}", known >= target)
