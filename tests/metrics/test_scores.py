import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage, stats

from gazeline import InputError, evaluate
from gazeline.metrics.fixation_maps import fixation_map
from gazeline.metrics.scores import METRICS

SIZE = (40, 30)
POINTS = st.lists(st.tuples(st.integers(0, 39), st.integers(0, 29)), min_size=1, max_size=20)


def blurred(points, sigma):
    dots = np.zeros(SIZE[::-1])
    np.add.at(dots, tuple(np.transpose(points)[::-1]), 1)
    return ndimage.gaussian_filter(dots, sigma)


@given(POINTS, st.sampled_from([0.7, 3, 25]))
def test_the_measured_map_is_a_gaussian_filter(points, sigma):
    ours = fixation_map(np.array(points, float), *SIZE, sigma)
    np.testing.assert_allclose(ours, blurred(points, sigma), atol=1e-6)


@given(POINTS, POINTS, st.sampled_from([4, 10_000]))
def test_each_metric_follows_its_definition(points, others, levels):
    saliency = 1.0 + np.random.default_rng(0).integers(0, levels, SIZE[::-1])
    (x, y), measured = np.transpose(points), blurred(points, 3)
    fixated, shuffled = saliency[y, x], saliency[tuple(np.transpose(others)[::-1])]
    p, q = saliency / saliency.sum(), measured / measured.sum()
    rest, thresholds = np.delete(saliency, y * 40 + x), np.unique(fixated)[::-1, None]
    curve = [np.r_[0, (it >= thresholds).mean(axis=1), 1] for it in (fixated, rest)]
    expected = {
        "auc_judd": np.trapezoid(*curve),
        "shuffled_auc": stats.mannwhitneyu(fixated, shuffled, method="asymptotic").statistic
        / len(x)
        / len(others),
        "nss": stats.zscore(saliency, None)[y, x].mean(),
        "cc": np.corrcoef(p.ravel(), q.ravel())[0, 1],
        "kl": stats.entropy(q.ravel(), p.ravel()),
        "sim": np.minimum(p, q).sum(),
        "information_gain": np.log2(p[y, x] * p.size).mean(),
        "fixations": len(points),
        "fixations_off_image": 0,
    }
    assert evaluate(saliency, points, other_fixations=others, sigma_px=3) == pytest.approx(
        expected, abs=1e-4
    )


def test_fixations_off_the_image_are_counted_and_never_wrapped():
    saliency = np.random.default_rng(0).random((30, 40))
    off = pl.DataFrame({"x": [5, -0.5, 40, 5, None], "y": [5.0, 5, 5, -1, 5]}, strict=False)
    assert evaluate(saliency, off) == evaluate(saliency, off[:1]) | {"fixations_off_image": 4}
    assert evaluate(saliency, off[1:]) == dict.fromkeys(METRICS) | {
        "fixations": 0,
        "fixations_off_image": 4,
    }


@pytest.mark.parametrize("level", [0, 0.1, -3])
def test_a_constant_map_is_chance(level):
    scores = evaluate(np.full((30, 40), level), [(5, 5)], other_fixations=[(9, 9)])
    chance = {"auc_judd": 0.5, "shuffled_auc": 0.5, "nss": 0, "cc": 0, "information_gain": 0}
    assert {name: scores[name] for name in chance} == pytest.approx(chance, abs=1e-6)
    assert np.isfinite([scores["kl"], scores["sim"]]).all()


def test_wrong_input_is_named():
    with pytest.raises(InputError, match="NaN"):
        evaluate(np.full((3, 3), np.nan), [(1, 1)])
    with pytest.raises(InputError, match="these are in fraction"):
        evaluate(np.ones((3, 3)), pl.DataFrame({"x": [0.5], "y": [0.5], "unit": ["fraction"]}))
