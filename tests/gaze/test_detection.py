import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazeline
from benchmarks.synthetic import SCREEN, synthetic_gaze
from gazeline import detect_fixations


def assert_found(found, truth, within_ms, within_px):
    assert len(found) == len(truth)
    for names, limit in ((("start_ms", "end_ms"), within_ms), (("x", "y"), within_px)):
        assert np.abs(found[names].to_numpy() - truth[names].to_numpy()).max() <= limit


@pytest.mark.parametrize("screen", [SCREEN, None], ids=["screen", "no screen"])
@pytest.mark.parametrize("noise_px", [0, 1, 15])
@pytest.mark.parametrize("hz", [30, 60, 120, 300, 1000, 2000])
def test_the_default_follows_any_rate_and_noise(hz, noise_px, screen):
    gaze = synthetic_gaze(30, hz, noise_px)
    assert_found(
        detect_fixations(gaze.samples, screen), gaze.fixations, 25 + 1000 / hz, 3 + 1.5 * noise_px
    )


@pytest.mark.parametrize("method", ["ivt", "idt"])
def test_the_classic_detectors_need_a_screen_and_find_clean_fixations(method):
    gaze = synthetic_gaze(30, 250, 0.3)
    assert_found(detect_fixations(gaze.samples, SCREEN, method=method), gaze.fixations, 8, 1)
    with pytest.raises(gazeline.InputError, match="in degrees"):
        detect_fixations(gaze.samples, method=method)


def test_uneven_repeated_and_backward_timestamps():
    gaze, random = synthetic_gaze(30, 500), np.random.default_rng(0)
    kept = gaze.samples.filter(random.random(len(gaze.samples)) > 0.2)
    coarse = kept.with_columns(pl.col("time_ms") // 4 * 4)
    order = np.arange(len(coarse))
    order[100:-9:50], order[103:-6:50] = order[103:-6:50].copy(), order[100:-9:50].copy()
    assert_found(detect_fixations(coarse[order]), gaze.fixations, 30, 3)


@pytest.mark.parametrize("lost", ["null", "zero", "no rows"])
def test_a_dropout_is_bridged_and_a_blink_is_not(lost):
    random = np.random.default_rng(0)
    samples = pl.DataFrame(
        {"time_ms": np.arange(0.0, 2000, 4), **{it: random.normal(500, 1, 500) for it in "xy"}}
    )
    gone = pl.col("time_ms").is_between(400, 420) | pl.col("time_ms").is_between(1000, 1200)
    blanked = samples.with_columns(pl.when(~gone).then(pl.col("x", "y")))
    found = detect_fixations(
        {"null": blanked, "zero": blanked.fill_null(0), "no rows": samples.filter(~gone)}[lost]
    )
    truth = pl.DataFrame({"start_ms": [0, 1200], "end_ms": [1000, 2000], "x": 500, "y": 500})
    assert_found(found, truth, 30, 1)


def test_fractions_stay_fractions_and_recordings_stay_apart():
    gaze = synthetic_gaze(10, 120)
    fractions = gaze.samples.with_columns(
        pl.col("x") / 1920, pl.col("y") / 1080, unit=pl.lit("fraction")
    )
    both = pl.concat(fractions.with_columns(recording=pl.lit(it)) for it in "ab").sort("time_ms")
    found = detect_fixations(both, SCREEN)
    assert found["recording"].to_list() == ["a"] * 10 + ["b"] * 10
    assert (found["x"][:10] * 1920 - gaze.fixations["x"]).abs().max() < 3


def test_a_long_recording_is_cut_between_fixations(monkeypatch):
    monkeypatch.setattr("gazeline.gaze.segments.LONGEST_SEGMENT", 5000)
    gaze = synthetic_gaze(100)
    assert_found(detect_fixations(gaze.samples), gaze.fixations, 25, 3)


@given(
    st.lists(
        st.tuples(st.sampled_from([0, 2, 17, 500]), st.none() | st.integers(1, 400)), max_size=80
    ),
    st.sampled_from(["adaptive", "ivt", "idt"]),
)
def test_fixations_never_overlap_nor_leave_their_samples(rows, method):
    frame = pl.DataFrame(rows, {"time_ms": pl.Float64, "x": pl.Float64}, orient="row")
    samples = frame.with_columns(pl.col("time_ms").cum_sum(), y="x")
    found = detect_fixations(samples, SCREEN, method=method)
    assert (np.diff(found["start_ms", "end_ms"].to_numpy().ravel()) >= 0).all()
    assert found["x"].is_between(1, 400).all()


@pytest.mark.parametrize("noise_px", [2, 4, 6])
def test_slow_noisy_reading_is_many_fixations(noise_px):
    random = np.random.default_rng(0)
    x = np.tile(np.arange(300, 1300, 25), 2).repeat(15)
    gaze = {"time_ms": np.arange(len(x)) / 0.06, "x": random.normal(x, noise_px)}
    found = detect_fixations(
        pl.DataFrame(gaze | {"y": random.normal(x * 0 + 300, noise_px)}), SCREEN
    )
    assert 40 <= len(found) <= 85
    assert (found["end_ms"] - found["start_ms"]).max() < 1300


def test_smooth_pursuit_stays_one_fixation():
    time_ms, noise = np.arange(0, 3000, 5), np.random.default_rng(0).normal(0, 1, (2, 600))
    gaze = pl.DataFrame(
        {"time_ms": time_ms, "x": 300 + time_ms / 12 + noise[0], "y": 300 + noise[1]}
    )
    assert len(detect_fixations(gaze, SCREEN)) == 1
