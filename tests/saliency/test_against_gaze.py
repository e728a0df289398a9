"""`web` has learnt from these pages, so this only guards what `benchmarks/held_out.py` measures."""

import numpy as np
import polars as pl
import pytest

import gazeline
from gazeline.regions.seen import seen_probability
from gazeline.saliency.scanpath import page_scanpath, scanpath


@pytest.fixture(scope="module")
def viewed(shared):
    folder = shared / "web_gaze/fiwi"
    pages = pl.read_csv(folder / "fixations.csv").partition_by("stimulus")[::2]
    return [(gazeline.predict_saliency(folder / "stimuli" / it["stimulus"][0]), it) for it in pages]


def test_seen_probability_is_the_share_of_viewers_who_looked(viewed):
    random, pairs = np.random.default_rng(0), []
    for saliency, fixations in viewed:
        x, y, viewer = (fixations[name].to_numpy() for name in ("x", "y", "subject"))
        for left, top, width, height in random.integers(30, (900, 500, 450, 260), (60, 4)):
            inside = (x >= left) & (x < left + width) & (y >= top) & (y < top + height)
            share = saliency[top : top + height, left : left + width].sum()
            pairs.append((seen_probability(share), len(set(viewer[inside])) / len(set(viewer))))
    predicted, measured = np.transpose(pairs)
    for least in (0, 0.25, 0.5, 0.75):
        within = (predicted >= least) & (predicted < least + 0.25)
        assert predicted[within].mean() == pytest.approx(measured[within].mean(), abs=0.07)


def test_the_habits_of_viewers_predict_their_first_fixations_better_than_peaks_alone(viewed):
    def hits(predict):
        for saliency, fixations in viewed:
            both = fixations.join(predict(saliency, 5), left_on="order", right_on="fixation")
            yield np.mean(
                np.hypot(both["x"] - both["x_right"], both["y"] - both["y_right"]).to_numpy() < 100
            )

    assert np.mean([*hits(page_scanpath)]) > 1.3 * np.mean([*hits(scanpath)])
