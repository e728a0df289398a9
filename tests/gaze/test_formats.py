"""A small export of our own in each format: gaze, then a lost sample, then gaze, 10 ms apart."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest

import gazeline
from gazeline.inputs.files import Files
from gazeline.pipelines.gaze.plan_files import exports_in

PIXELS, FRACTIONS = ("px", 400, 600), ("fraction", 0.25, 0.75)
POINT = "left_gaze_point_on_display_area"
SAMPLES = {
    "tobii": (
        PIXELS,
        "Recording timestamp [ms]|Sensor|Gaze point X [MCS px]|Gaze point Y [MCS px]",
        *("0|Eye Tracker|400|600", "5|Gyroscope||", "10|Eye Tracker||", "20|Eye Tracker|400|600"),
    ),
    "tobii_sdk": (
        FRACTIONS,
        f"device_time_stamp|{POINT}|left_gaze_point_validity",
        *("0|(0.25, 0.75)|1", "10000|(nan, nan)|0", "20000|(0.25, 0.75)|1"),
    ),
    "tobii_sdk, by Titta": (
        FRACTIONS,
        f"device_time_stamp|{POINT}_x|{POINT}_y",
        *("0|0.25|0.75", "10000|nan|nan", "20000|0.25|0.75"),
    ),
    "tobii_analytics_sdk": (
        FRACTIONS,
        "Time|LGazePos2dx|LGazePos2dy|LValidity",
        *("0|0.25|0.75|0", "10000|0.1|0.1|4", "20000|0.25|0.75|1"),
    ),
    "eprime": (
        FRACTIONS,
        "Subject|TETTime|XGazePosLeftEye|YGazePosLeftEye|ValidityLeftEye",
        *("1|1360680900000|0.25|0.75|0", "1|1360680900010|-1|-1|4", "1|1360680900020|0.25|0.75|2"),
    ),
    "imotions": (
        PIXELS,
        *("#Study : Ours", "", "EventSource|TimeSignal|GazeLeftx|GazeLefty"),
        *("ET|0|400|600", "EEG|0|400|600", "ET|10|-1|-1", "ET|20|400|600"),
    ),
    "pygaze_eyetribe": (
        PIXELS,
        *("timestamp|time|fix|state|avgx|avgy", "MSG|2020-01-01 10:00:00.000|0|start_trial 0"),
        *("d|0|True|7|400|600", "d|10|False|8|3|3", "d|20|True|7|400|600"),
    ),
    "eyelink_asc": (PIXELS, "0|400.0|600.0|9.0|...", "10|.|.|0.0|...", "20|400.0|600.0|9.0|..."),
    "eyelink_sample_report": (
        PIXELS,
        "RECORDING_SESSION_LABEL|TIMESTAMP|LEFT_GAZE_X|LEFT_GAZE_Y",
        *("p|0|400|600", "p|10|.|.", "p|20|400|600"),
    ),
    "gazepoint": (
        FRACTIONS,
        "TIME|BPOGX|BPOGY|FPOGX|FPOGY|FPOGS|FPOGD|FPOGID|FPOGV",
        *("0|0.25|0.75|1|1|0|0|1|1", "0.01|||1|1|0|0|1|1", "0.02|0.25|0.75|1|1|0|0.02|1|1"),
    ),
    "gazepoint, of few columns": (
        FRACTIONS,
        *("TIME|FPOGX|FPOGY|FPOGV", "0|0.25|0.75|1", "0.01|0.3|-8|0", "0.02|0.25|0.75|1"),
    ),
    "pupil_core": (
        FRACTIONS,
        "gaze_timestamp|world_index|confidence|norm_pos_x|norm_pos_y",
        *("0|0|1|0.25|0.25", "0.01|0|0.2|0.5|0.5", "0.02|0|1|0.25|0.25"),
    ),
    "pupil_cloud": (
        PIXELS,
        "timestamp [ns]|gaze x [px]|gaze y [px]|worn",
        *("0|400|600|1", "10000000|3|3|0", "20000000|400|600|1"),
    ),
    "pupil_cloud, mapped": (
        FRACTIONS,
        "recording id|timestamp [ns]|gaze detected on surface|"
        "gaze position on surface x [normalized]|gaze position on surface y [normalized]",
        *("r|0|true|0.25|0.75", "r|10000000|false|1|2", "r|20000000|true|0.25|0.75"),
    ),
    "smi": (
        PIXELS,
        "Time|Type|Trial|L POR X [px]|L POR Y [px]",
        *("0|SMP|1|400|600", "10000|SMP|1|0|0", "20000|SMP|1|400|600"),
    ),
    "tobii_glasses2": (
        FRACTIONS,
        *('{"ts":0,"s":0,"gp":[0.25,0.75]}', '{"ts":5,"s":0,"ac":[0,1,2]}'),
        *('{"ts":10000,"s":1,"gp":[0,0]}', '{"ts":20000,"s":0,"gp":[0.25,0.75]}'),
    ),
    "tobii_glasses3": (
        FRACTIONS,
        '{"type":"gaze","timestamp":0,"data":{"gaze2d":[0.25,0.75]}}',
        '{"type":"gaze","timestamp":0.01,"data":{}}',
        '{"type":"gaze","timestamp":0.02,"data":{"gaze2d":[0.25,0.75]}}',
    ),
    "jspsych": (
        PIXELS,
        '[{"trial_index":0},{"trial_index":1,"webgazer_data":[{"x":400,"y":600,"t":0},',
        '{"x":null,"y":null,"t":10},{"x":400,"y":600,"t":20}]}]',
    ),
    "jspsych, as CSV": (
        PIXELS,
        "trial_index,webgazer_data",
        '1,"[{""x"":400,""y"":600,""t"":0},{""t"":10},{""x"":400,""y"":600,""t"":20}]"',
    ),
}
FIXATIONS = {
    "tobii_fixations": (
        "FixationIndex|Timestamp|FixationDuration|MappedFixationPointX|MappedFixationPointY",
        "1|100|200|400|600",
    ),
    "eyelink_fixation_report": (
        "CURRENT_FIX_START|CURRENT_FIX_END|CURRENT_FIX_X|CURRENT_FIX_Y",
        "100|300|400|600",
    ),
    "pupil_cloud_fixations": (
        "start timestamp [ns]|end timestamp [ns]|fixation x [px]|fixation y [px]",
        "100000000|300000000|400|600",
    ),
    "smi_events": (
        *("Table Header for Fixations:", "Event Type|Trial|Start|End|Location X|Location Y"),
        "Fixation L|1|100000|300000|400|600",
    ),
}


def read(lines):
    Path("export").write_text("\n".join(lines).replace("|", "\t") + "\n")
    return gazeline.read_gaze("export")


def check(gaze, unit, x, y):
    assert gaze.samples["time_ms", "x", "y"].rows() == [(0, x, y), (10, None, None), (20, x, y)]
    assert set(gaze.samples["unit"]) == {unit}


@pytest.mark.parametrize("name", SAMPLES)
def test_samples(name):
    expected, *lines = SAMPLES[name]
    gaze = read(lines)
    assert gaze.format == name.partition(",")[0]
    check(gaze, *expected)


@pytest.mark.parametrize("name", FIXATIONS)
def test_fixations(name):
    gaze = read(FIXATIONS[name])
    assert gaze.format == name
    assert gaze.fixations["start_ms", "end_ms", "x", "y"].rows() == [(100, 300, 400, 600)]


def test_the_pupil_is_the_mean_of_the_eyes_that_have_one():
    header = "time_ms|left_x|left_y|left_pupil|right_x|right_y|right_pupil"
    gaze = read([header, "0|5|5|3|5|5|4", "10|5|5|3|-1|-1|-1", "20|-1|-1|0|-1|-1|0"])
    assert gaze.samples["pupil"].to_list() == [3.5, 3, None]


def test_neon_as_recorded_in_parts():
    for part, times_ms, worn in ((1, [0, 10], [255, 0]), (2, [20], [255])):
        np.array([[400, 600]] * len(worn), "<f4").tofile(f"gaze ps{part}.raw")
        (np.array(times_ms, "<i8") * 10**6 + 1760838201262000000).tofile(f"gaze ps{part}.time")
        np.array(worn, "u1").tofile(f"worn ps{part}.raw")
    check(gazeline.read_gaze("gaze ps1.raw"), *PIXELS)


def test_bids_inherits_its_sidecars_and_a_pulse_is_no_gaze(tmp_path):
    Path("sub-01/beh").mkdir(parents=True)
    columns = {"Columns": ["timestamp", "x_coordinate", "y_coordinate"]}
    screen = {"ScreenOrigin": ["bottom", "left"], "ScreenResolution": [1000, 800]}
    run = "sub-01/beh/sub-01_task-a_recording-"
    for name, about in {
        "task-a_physio": columns | {"timestamp": {"Units": "ms"}},
        "task-b_physio": {"Columns": []},
        "task-a_events": {"StimulusPresentation": screen},
        f"{run}cardiac_physio": {"Columns": ["cardiac", "respiratory", "trigger"]},
    }.items():
        Path(f"{name}.json").write_text(json.dumps(about))
    for name in ("left", "right", "cardiac"):
        rows = b"0\t400\t200\n10\tn/a\tn/a\n20\t400\t200\n"
        Path(f"{run}{name}_physio.tsv.gz").write_bytes(gzip.compress(rows))
    [location] = exports_in(Files(), ["."], ())
    gaze = gazeline.read_gaze(location)
    check(gaze, *PIXELS)
    assert (gaze.notes, gaze.samples["participant"][0]) == ([], "01")
