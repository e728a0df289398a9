"""Reading, detection and metrics against their peers, which have an environment of their own."""

import argparse
import json
import logging
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import gazeline
from benchmarks.measure import SHARED, best_seconds, figure
from benchmarks.synthetic import SCREEN, synthetic_gaze, write_asc

WIDTH, HEIGHT = 1280, 900


def write_inputs(folder: Path) -> None:
    """The map and fixations are those of a real page, stretched to 1280x900."""
    gaze = synthetic_gaze(1500)
    write_asc(folder / "gaze.asc", gaze)
    np.save(folder / "samples.npy", gaze.samples.to_numpy())
    saliency = gazeline.predict_saliency(SHARED / "web_gaze/fiwi/stimuli/htc.png", "spectral")
    rows, columns = (
        np.arange(new) * old // new
        for new, old in zip((HEIGHT, WIDTH), saliency.shape, strict=True)
    )
    np.save(folder / "map.npy", saliency[rows][:, columns])
    fixations = pl.read_csv(SHARED / "web_gaze/fiwi/fixations.csv").with_columns(
        pl.col("x") * WIDTH / 1366, pl.col("y") * HEIGHT / 768
    )
    inside = fixations.filter(
        pl.col("x").is_between(0, WIDTH - 1), pl.col("y").is_between(0, HEIGHT - 1)
    )
    for name, is_own in (("own", True), ("others", False)):
        points = inside.filter((pl.col("stimulus") == "htc.png") == is_own).select("x", "y")
        np.save(folder / f"{name}.npy", points.to_numpy())


def main(peers: Path) -> None:
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder)
        command = [
            peers,
            "-W",
            "ignore",
            "-m",
            "benchmarks.gaze_peers",
            scratch,
            str(SCREEN.px_per_deg),
        ]
        subprocess.run(command, check=True, stdout=sys.stderr)
        theirs = json.loads((folder / "peers.json").read_text())
        samples = pl.DataFrame(np.load(folder / "samples.npy"), ["time_ms", "x", "y"])
        saliency, own, others = (np.load(folder / f"{it}.npy") for it in ("map", "own", "others"))
        races = {
            "asc": (
                "Reading ASC, against pymovements",
                20,
                lambda: gazeline.read_gaze(folder / "gaze.asc"),
            ),
            "ivt": (
                "I-VT, against pymovements",
                10,
                lambda: gazeline.detect_fixations(samples, SCREEN, method="ivt"),
            ),
            "remodnav": (
                "Default detector, against REMoDNaV",
                10,
                lambda: gazeline.detect_fixations(samples, SCREEN),
            ),
            "metrics": (
                "Seven metrics, against pysaliency",
                10,
                lambda: gazeline.evaluate(saliency, own, other_fixations=others),
            ),
        }
        for key, (name, target, work) in races.items():
            ours, their = best_seconds(work, 5), theirs["seconds"][key]
            value = f"{their / ours:.0f}x ({ours * 1000:.0f} ms, {their * 1000:,.0f} ms)"
            figure(name, value, f"at least {target}x", their >= target * ours)
    scores = gazeline.evaluate(saliency, own, other_fixations=others)
    worst = max(abs(scores[name] - value) for name, value in theirs["scores"].items())
    figure("  largest difference in a metric", f"{worst:.0e}", "under 1e-3", worst < 1e-3)
    figure("  samples", f"{len(samples):,}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="the Python of the peers' environment")
    main(parser.parse_args().python)
