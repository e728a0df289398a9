import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.road.tracking import link, link_tracks


@given(st.integers(0, 999), st.sampled_from([10, 25, 60]))
def test_boards_that_are_passed_keep_their_tracks_through_jitter_and_misses(seed, fps):
    random, rows = np.random.default_rng(seed), []
    for time_s in np.arange(0, 4, 1 / fps):
        for board, (aside_m, ahead_m) in enumerate([(12, 100), (-14, 110), (30, 130)]):
            zoom = 1000 / (ahead_m - 20 * time_s)
            if random.random() > 0.15:
                box = np.array([aside_m, -9, 6, 3]) * zoom + random.normal(0, 0.1 * zoom, 4)
                rows.append([time_s, board, *box])
    table = np.array(rows)
    tracks = link(table[:, 0], np.zeros(len(table), int), table[:, 2:], 1 / fps)
    assert len(set(zip(table[:, 1], tracks, strict=True))) == len(set(tracks)) == 3


def test_a_cut_or_a_long_gap_ends_a_track():
    boxes = np.tile([10.0, 10, 50, 30], (4, 1))
    assert link(np.array([0, 0.1, 0.2, 3]), np.array([0, 0, 1, 1]), boxes, 0.1).tolist() == [
        0,
        0,
        1,
        2,
    ]


@pytest.mark.parametrize(
    ("sure", "growth", "is_kept"),
    [(range(35, 50), 1.04, True), (range(0, 50, 5), 1, False), (range(10), 1.04, False)],
    ids=["clearer as it nears", "now and then", "something else from close by"],
)
def test_a_track_is_judged_by_all_its_frames(sure, growth, is_kept):
    number = np.arange(50)
    frames = pl.DataFrame({"frame": number, "time_s": number / 10, "lasts_s": 0.1})
    frames = frames.with_columns(width=900, height=500, thumbnail=pl.lit(bytes(144)))
    sides = dict.fromkeys(("width", "height"), 20.0 * growth**number)
    boxes = pl.DataFrame(
        {"frame": number, "x": 9.0, "y": 9.0, **sides, "is_sure": np.isin(number, sure)}
    )
    assert len(link_tracks(frames, frames["lasts_s"], boxes, False)) == 50 * is_kept
