"""Our Itti-Koch against akisatok/pySaliencyMap: speed on one thread, and shuffled AUC on FiWI."""

import argparse
import importlib
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import polars as pl

import gazeline
from benchmarks.measure import SHARED, figure

FIWI = SHARED / "web_gaze/fiwi"


def measure(predict: Callable[[Any], Any]) -> tuple[float, float]:
    """Milliseconds a page, and the mean shuffled AUC."""
    fixations, times, scores = pl.read_csv(FIWI / "fixations.csv"), [], []
    for path in sorted(FIWI.glob("stimuli/*")):
        bgr, started = cv2.imread(str(path)), time.perf_counter()
        saliency = predict(bgr)
        times.append(time.perf_counter() - started)
        own = pl.col("stimulus") == path.name
        score = gazeline.evaluate(
            saliency, fixations.filter(own), other_fixations=fixations.filter(~own)
        )
        scores.append(score["shuffled_auc"] or 0)
    return 1000 * statistics.median(times), statistics.mean(scores)


def main(checkout: Path) -> None:
    cv2.setNumThreads(1)
    cv2.waitKey = lambda *_: -1  # The peer calls it, and the headless wheel has no windows.
    sys.path.append(str(checkout))
    peer = importlib.import_module("pySaliencyMap").pySaliencyMap
    their_ms, their_auc = measure(lambda bgr: peer(bgr.shape[1], bgr.shape[0]).SMGetSM(bgr))
    our_ms, our_auc = measure(
        lambda bgr: gazeline.predict_saliency(cv2.cvtColor(bgr, cv2.COLOR_BGR2RGB), "itti")
    )
    speed = f"{their_ms / our_ms:.1f}x ({our_ms:.0f} ms, {their_ms:.0f} ms)"
    figure("itti against pySaliencyMap, speed", speed, "at least 5x", their_ms >= 5 * our_ms)
    figure("  shuffled AUC", f"{our_auc:.3f}, {their_auc:.3f}", "no lower", our_auc >= their_auc)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="a copy of the peer")
    main(parser.parse_args().checkout)
