import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.regions.boxes import overlap_px, rank_boxes, score_boxes
from gazeline.regions.hotspots import hotspots

VALUES = np.random.default_rng(0).random((30, 40), np.float32)
place, size = st.integers(-50, 60), st.integers(0, 80)


@given(place, place, size, size)
def test_a_box_scores_the_pixels_that_it_has_on_the_map(x, y, width, height):
    scores = score_boxes(VALUES, np.array([[x, y, width, height]], float))
    inside = VALUES[max(y, 0) : max(y + height, 0), max(x, 0) : max(x + width, 0)]
    assert scores.area_px[0] == inside.size
    assert scores.total[0] == pytest.approx(inside.sum(dtype=float), abs=1e-6)
    assert scores.mean[0] == pytest.approx(inside.mean() if inside.size else 0, abs=1e-5)


def test_a_pick_takes_its_rivals_out():
    rivals = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 0]], bool)
    ranks = rank_boxes(np.array([5.0, 9, 1, 20]), np.array([1, 1, 1, 0], bool), rivals.__getitem__)
    assert ranks.to_list() == [None, 1, 2, None]


def test_hotspots_lie_on_the_peaks_highest_first():
    y, x = np.mgrid[:300, :400]
    hills = sum(
        height * np.exp(-((x - cx) ** 2 + (y - cy) ** 2) / 800)
        for height, cx, cy in [(0.6, 80, 60), (1, 300, 200)]
    )
    boxes = hotspots(hills.astype(np.float32))
    assert boxes[:, :2] + boxes[:, 2:] / 2 == pytest.approx(np.array([[300, 200], [80, 60]]), abs=2)
    first, second = np.hstack([boxes[:, :2], boxes[:, :2] + boxes[:, 2:]])
    assert overlap_px(first, second) == 0
    assert len(hotspots(np.ones((50, 50), np.float32))) == 0
