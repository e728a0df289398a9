from pathlib import Path

import pytest

import gazeline


def block(start, eyes, *lines, kind="GAZE", rate=1000):
    head = f"START\t{start} \t{eyes}\tSAMPLES\tEVENTS\nSAMPLES\t{kind}\t{eyes}\tRATE\t{rate}.00\n"
    return head + "".join(f"{line}\n" for line in lines) + f"END\t{start + 99} \tRES\t40.0\t40.0\n"


def sample(time, *values):
    return "\t".join([str(time), *(f"{value:>7}" for value in values), "..."])


def read(*parts):
    Path("a.asc").write_text("".join(parts))
    return gazeline.read_gaze("a.asc")


def test_the_tracked_eye_changes_in_mid_file():
    gaze = read(
        block(0, "LEFT", sample(0, 10, 20, 900, 0, 5000, 6000)),
        block(
            100,
            "LEFT\tRIGHT",
            sample(100, 10, 20, 900, 30, 40, 900),
            sample(101, ".", ".", 0, 30, 40, 900),
        ),
        block(200, "RIGHT", sample(200, 50, 60, 900)),
    )
    assert gaze.samples["x", "y", "viewing"].rows() == [
        (10, 20, 0),
        (20, 30, 1),
        (30, 40, 1),
        (50, 60, 2),
    ]


def test_a_blinks_end_with_no_start_and_a_block_that_opens_lost_and_no_display():
    lost = [sample(time, ".", ".", 0) for time in range(3)]
    gaze = read(block(0, "LEFT", *lost, "EBLINK L 0\t2\t3", sample(3, 1.5, 2.5, 900), "EFIX L 3\t"))
    assert gaze.samples["x"].to_list() == [None, None, None, 1.5]
    assert gaze.blinks["start_ms", "end_ms"].rows() == [(0, 2)]
    assert gaze.fixations.is_empty()
    assert gaze.screen is None


def test_2000_hz_prints_each_millisecond_twice():
    gaze = read(block(0, "LEFT", *(sample(n // 2, 1, 1, 900) for n in range(6)), rate=2000))
    assert gaze.samples["time_ms"].to_list() == [0, 0.5, 1, 1.5, 2, 2.5]


def test_head_referenced_units_are_not_pixels():
    gaze = read(
        block(0, "LEFT", sample(0, -3600, 120, 900), "EFIX L 0\t9\t9\t5\t6\t900", kind="HREF")
    )
    assert (gaze.samples["unit"].item(), gaze.fixations["unit"].item()) == ("href", "href")


def test_trials_and_stimuli_are_named_before_within_or_after_their_samples():
    gaze = read(
        "MSG\t0 DISPLAY_COORDS 0 0 1023 767\nMSG\t0 TRIALID first\n",
        block(
            1,
            "LEFT",
            sample(1, 1, 1, 9),
            "MSG\t2 !V IMGLOAD FILL my pictures/a.png",
            sample(2, 1, 1, 9),
        ),
        "MSG\t200 TRIALID second\n",
        block(201, "LEFT", sample(201, 1, 1, 9)),
        "MSG\t400 !V TRIAL_VAR picture b.png\n",
    )
    assert gaze.samples["trial", "stimulus"].rows() == [
        *[("first", "my pictures/a.png")] * 2,
        ("second", "b.png"),
    ]
    assert gaze.screen == gazeline.Screen(1024, 768)


@pytest.mark.parametrize(
    ("message", "trial"), [("!V CLEAR 0 0 0", "1"), ("TRIAL_RESULT 0", None), ("stop_trial", None)]
)
def test_gaze_after_the_picture_has_gone_is_not_on_it(message, trial):
    shown = "MSG\t1 !V IMGLOAD TOP_LEFT a.png 0 0", sample(2, 1, 1, 9)
    gaze = read(
        "MSG\t0 TRIALID 1\nMSG\t0 !V CLEAR 0 0 0\n",
        block(1, "LEFT", *shown, f"MSG\t500 {message}", sample(501, 2, 2, 9)),
        "MSG\t600 !V TRIAL_VAR picture a.png\nMSG\t700 start_trial 2\n",
        block(701, "LEFT", sample(701, 3, 3, 9)),
    )
    assert gaze.samples["trial", "stimulus"].rows() == [("1", "a.png"), (trial, None), ("2", None)]


def test_a_picture_that_is_logged_at_the_end_was_there_from_the_start():
    gaze = read(block(0, "LEFT", sample(0, 1, 1, 9), "MSG\t98 !V IMGLOAD TOP_LEFT a.png 0 0"))
    assert "counts from the start" in gaze.notes[0]
