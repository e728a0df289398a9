import numpy as np
import polars as pl
import pytest

from gazeline.road.agreement import by_size_and_position, rank_correlation


def test_the_baseline_learns_size_but_never_sees_a_boards_own_gaze():
    area, angle, noise = np.random.default_rng(0).uniform(0.01, 0.1, (3, 200))
    boards = pl.DataFrame({"max_area_share": area, "mean_eccentricity_deg": 300 * angle})
    for measured, low, high in ((area, 0.99, 1), (noise, -1, 0.15)):
        own = boards.with_columns(measured_share=measured)
        assert low < rank_correlation(by_size_and_position(own), own["measured_share"]) <= high
    features, ranks = np.c_[np.ones(200), np.log(area), np.log1p(300 * angle)], own[:, 2].rank()
    fit = np.linalg.lstsq(features[1:], ranks[1:].to_numpy())[0]
    assert by_size_and_position(own)[0] == pytest.approx(features[0] @ fit)
