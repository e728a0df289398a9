"""From a study's files to its contrast."""

from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import gazeline
from gazeline.gaze.export import Export
from gazeline.gaze.formats import read_export
from gazeline.gaze.source import Source
from gazeline.inputs.files import Files
from tests.rig.command import run, table

DWELL_MS = {"p1": (300, 500), "p2": (200, 600), "p3": (400, 500)}


def trial(number, condition, dwell_ms):
    """On the logo before the cue, twice after it, elsewhere, and once more."""
    at, half = number * 10_000, dwell_ms // 2
    looks = (0, 400, 50), (1000, 100, 50), (1200, half - 100, 50), (2000, 99, 900), (2900, 500, 50)
    lines = [f"MSG {at} TRIALID {number}", f"START {at} LEFT EVENTS", f"MSG {at + 900} cue on"]
    lines += [f"EFIX L {at + t} {at + t + length} {length} {x} 50 9" for t, length, x in looks]
    lines += [
        f"MSG {at + 2900 + half} answer",
        f"END {at + 4000}",
        f"MSG {at + 4001} TRIAL_RESULT 0",
    ]
    return [*lines, f"MSG {at + 4002} !V TRIAL_VAR colour {condition}"]


def test_variables_a_window_between_messages_and_a_contrast(store, cluster):
    Path("study").mkdir()
    for name, (blue, red) in DWELL_MS.items():
        lines = [*trial(1, "blue", blue), *trial(2, "red", red)]
        lines += [line for line in trial(3, "red", 700) if "cue" not in line]
        Path(f"study/{name}.asc").write_text("\n".join(lines))
    Path("people.csv").write_text("Our people\nSubject;age\nP1;20\nP2;31\nP3;42\n", "utf-16")
    Path("boxes.csv").write_text("name,x,y,w,h\nlogo,0,0,100,100")
    command = ["gaze", "study", "--regions", "boxes.csv", "--participants", "people.csv"]
    command += ["--participant-from", "{participant}.asc", "--from-message", "cue"]
    command += ["--to-message", "answer", "--out", store, "--scheduler", cluster.address]
    assert "Dwell on logo, blue minus red: -233 ms" in run(*command, "--by", "colour")

    assert table(store, "trials")["excluded"].to_list() == [None, None, "no_message"] * 3
    assert table(store, "messages", text="cue on")["time_ms"].to_list() == [10_900, 20_900] * 3
    wide = gazeline.trial_table(store).sort("participant", "trial")
    measures = "dwell_ms", "first_fixation_ms", "first_pass_ms", "time_to_first_fixation_ms"
    assert wide["participant", "colour", "age", *measures].row(3) == (
        "p2",
        "red",
        31,
        600,
        100,
        300,
        100,
    )
    expected = stats.ttest_rel(*np.transpose(list(DWELL_MS.values())))
    contrast = table(store, "region_contrasts", measure="dwell_ms")["low", "high", "p"].row(0)
    assert contrast == pytest.approx((*expected.confidence_interval(), expected.pvalue))
    assert "The variables are age, colour." in run(*command, "--by", "color", status=2)


def test_other_columns_are_variables_if_they_do_not_change_within_a_trial():
    Path("a.csv").write_text("trial,x,y,^task.*$,noise\n1,5,5,read,1\n1,6,6,read,2\n2,7,7,scan,3")
    export = Export(Source(Files(), str(Path("a.csv").resolve())))
    list(read_export(export))
    assert [it.variables for it in export.viewings] == [{"^task.*$": "read"}, {"^task.*$": "scan"}]
