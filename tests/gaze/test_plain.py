import gzip
from contextlib import suppress
from pathlib import Path

import polars as pl
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

import gazeline
from gazeline import InputError
from gazeline.gaze.participants import folders_as_participants

CLEAN = [(0, 100.5, 200), (10, None, None), (20, 102, 202)]


def read(text, **options):
    Path("a.csv").write_text(text, "utf-8", newline="")
    return gazeline.read_gaze("a.csv", **options)


def points(gaze):
    return gaze.samples["time_ms", "x", "y"].rows()


@pytest.mark.parametrize(
    "text",
    [
        pytest.param("time_ms,x,y\n0,100.5,200\n10,,\n20,102,202\n", id="clean"),
        pytest.param(
            "\ufeffTime (ms);Gaze X;Gaze Y\r\n0;100,5;200\r\n\r\n10;NA;NA\r\n20;102;202\r\n;;\r\n",
            id="decimal commas",
        ),
        pytest.param(
            'Study 7\n\n"t_s"\t"x_px"\t"y_px"\n0\t100.5\t200\n0.01\tNA\tNA\n0.02\t102\t202',
            id="title, seconds",
        ),
        pytest.param("time_ms, x, y\r0, 100.5, 200\r10, 0, 0\r20, 102, 202\r", id="lost as 0"),
        pytest.param(
            "time_ms,x,y\n0,100.5,200\ntime_ms,x,y\n10,.,.\n20,102,202\nEnd of file",
            id="joined files",
        ),
        pytest.param(
            "time_ms,x,y,valid\n0,100.5,200,True\n10,5,5,False\n20,102,202,True", id="validity"
        ),
        pytest.param("time_ms,x,y\n0,100.5,200\n10,Infinity,inf\n20,102,202", id="infinite"),
        pytest.param(
            "subject,time_ms,x,y\na,0,100.5,200\na,10,,\na,20,102,202\nTotal,30,202.5,402",
            id="totals",
        ),
        pytest.param("time_ms,x,y\r\n0,100.5,200\r10,-1,-1\r20,102,202", id="lost as -1"),
        pytest.param("time_ms,x,y\n0,100.5,200\n10,-9999,-9999\n20,102,202", id="lost as -9999"),
        pytest.param("time_ms,x,y\n20,102,202\n0,100.5,200\n10,,\n", id="out of order"),
        pytest.param(
            "time_ms,x,y,left_x,left_y,right_x,right_y\n"
            "0,100.5,200,100,199,101,201\n10,0,0,0,0,0,0\n20,51,101,0,0,102,202",
            id="a lost eye averaged in",
        ),
        pytest.param(
            "timestamp_ns,x,y\n1760676790465965534,100.5,200\n"
            "1760676790475965534,,\n1760676790485965534,102,202",
            id="nanoseconds",
        ),
        pytest.param(
            "time,x,y\n2027-01-03T10:00:00.000,100.5,200\n"
            "2027-01-03T10:00:00.010,,\n2027-01-03T10:00:00.020,102,202",
            id="dates",
        ),
    ],
)
def test_samples_as_people_save_them(text):
    gaze = read(text)
    assert points(gaze) == CLEAN
    assert gaze.notes == []


@pytest.mark.parametrize("writer", ["write_excel", "write_parquet"])
def test_workbooks_and_parquet(writer):
    getattr(pl.DataFrame(CLEAN, ["Time [ms]", "X", "Y"], orient="row"), writer)("a.xlsx")
    assert points(gazeline.read_gaze("a.xlsx")) == CLEAN


@pytest.mark.parametrize("encoding", ["utf-16", "utf-8-sig"])
def test_no_letter_is_replaced(encoding):
    Path("a.xls").write_text("image\tx\ty\r\nKöln\t1\t2\r\nKäln\t3\t4\r\n", encoding)
    assert gazeline.read_gaze("a.xls").fixations["stimulus"].to_list() == ["Köln", "Käln"]


@pytest.mark.parametrize(
    ("codes", "options"),
    [
        ("0 4 1", {"columns": {"valid": "q"}}),
        ("1 0 1", {"columns": {"valid": "q"}}),
        ("ok bad OK", {"columns": {"valid": "q"}, "valid": ["ok"]}),
        ("1 1 1", {"lost": [555]}),
    ],
)
def test_codes_of_validity_and_lost_values(codes, options):
    text = "time_ms,x,y,q\n0,100.5,200,{}\n10,555,5,{}\n20,102,202,{}".format(*codes.split())
    assert points(read(text, **options)) == CLEAN


def test_gaze_that_misses_the_screen_is_noted():
    gaze = read("time_ms,x,y\n0,1500,200\n10,1500,200", screen=gazeline.Screen(800, 600))
    assert "100% of its gaze is off the screen" in gaze.notes[0]


def test_the_participant_by_column_by_pattern_and_by_folder():
    assert read("pID,x,y\nann,1,2\nbob,1,2").fixations["participant"].to_list() == ["ann", "bob"]
    Path("s_07").mkdir()
    Path("s_07/1.csv").write_text("subject,x,y\ndefault,1,2")
    gaze = gazeline.read_gaze("s_07/1.csv", participant_from="s_{participant}/*.csv")
    assert gaze.fixations["participant"].item() == "07"
    with pytest.raises(InputError, match="does not end like"):
        gazeline.read_gaze("s_07/1.csv", participant_from="p{participant}.csv")
    paths = ["/d/p1/a/gaze.csv", "/d/p2/b/gaze.csv", "/d/red/p3.csv", "/d/blue/p3.csv"]
    assert folders_as_participants(paths) == {paths[0]: "p1", paths[1]: "p2"}


def test_a_mapping_and_another_origin():
    options = {
        "columns": {"time": "Tick", "x": "H", "y": "V"},
        "time_unit": "us",
        "origin": "centre",
    }
    gaze = read("Tick,H,V\n1000,-10,20\n2000,30,-40", screen=gazeline.Screen(800, 600), **options)
    assert points(gaze) == [(1, 390, 280), (2, 430, 340)]


@pytest.mark.parametrize(
    ("text", "note", "first"),
    [
        ("time,x,y\n5,100,200\n5.01,101,201", "It is read as s", (5000, "px")),
        ("time_ms,x,y\n0,0.2,0.7\n10,0.3,0.8", "so they are fractions", (0, "fraction")),
        ("time_ms,x,y\n0,-200,-70\n10,30,80", "its origin is unknown", (0, "unknown")),
    ],
)
def test_no_unit_or_origin_is_guessed_in_silence(text, note, first, caplog):
    gaze = read(text)
    assert note in gaze.notes[0]
    assert note in caplog.text
    assert gaze.samples["time_ms", "unit"].row(0) == first


def test_people_whose_rows_take_turns_and_a_clock_that_starts_again():
    rows = [f"{who},{n % 30 * 10},{n + 5},9" for n in range(60) for who in "ab"]
    samples = read("\n".join(["subject,time_ms,x,y", *rows])).samples
    runs = samples.group_by("participant", "viewing").agg(pl.col("x").min(), pl.len())
    assert sorted(runs["participant", "x", "len"].rows()) == [
        (who, x, 30) for who in "ab" for x in (5, 35)
    ]


@pytest.mark.parametrize(
    "text",
    [
        "start_ms,end_ms,x,y\n100,300,5,6\n400,700,7,8",
        "Onset (s),Duration (ms),X,Y\n0.1,200,5,6\n0.4,300,7,8",
        "fixation,time_ms,duration_ms,x,y\n2,400,300,7,8\n1,100,200,5,6",
        "start,duration,x,y\n100,200,5,6\n400,300,7,8",
        "start,end,startT,endT,dur,xpos,ypos\n60,180,100,300,200,5,6\n240,420,400,700,300,7,8",
        "label,start,end,x,y\nfixation,100,300,5,6\nsaccade,300,400,6,7\nfixation,400,700,7,8",
    ],
)
def test_fixations_as_people_save_them(text):
    gaze = read(text)
    assert gaze.samples.is_empty()
    assert gaze.fixations["start_ms", "end_ms", "x", "y"].rows() == [
        (100, 300, 5, 6),
        (400, 700, 7, 8),
    ]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "it is empty"),
        (b"a,b\n1,2", "--column x=NAME"),
        (b"time_ms,x,y\n", "a header, but no rows"),
        (b"time_ms,x,y\n0,left,2", "the column x holds 'left'"),
        (b"time_ms;x;y\n0;1,024;2\n1;998;2", "thousands mark"),
        ("image,x,y\nKöln,1,2\nKäln,1,2".encode("cp1252"), "Save it as UTF-8"),
        ("time_ms,x,y\n0,1,2".encode("utf-16")[:-1], "is damaged"),
        (b"start,end,dur,x,y\n0,240,400,5,6\n252,732,800,7,8", "0.6 times their duration"),
        (b"time_ms,x,y,valid\n0,1,2,OK\n9,1,2,gone", "Name the good codes"),
        (b"time_ms,x,y\n0,1,2\n,1,2\n,1,2", "only 1 of its 3 rows"),
        (b"SR_RESEARCH_1000FILE", "edf2asc"),
        (gzip.compress(b"time_ms,x,y\n" + b"0,1,2\n" * 99)[:-12], "damaged gzip"),
        (b"PAR1 cut off", "not a readable Parquet"),
        (b"PK\x03\x04 cut off", "not a readable xlsx"),
    ],
)
def test_what_is_wrong_is_named_with_its_file(data, message):
    Path("a.csv").write_bytes(data)
    with pytest.raises(InputError, match=message) as error:
        gazeline.read_gaze("a.csv")
    assert "a.csv" in str(error.value)


HEADERS = [
    "time,x,y,trial",
    "start,duration,x,y",
    "order,left_x,left_y,time_ms",
    "RecordingTimestamp,GazePointX,GazePointY,ValidityLeft",
    "timestamp [ns],gaze x [px],gaze y [px],worn",
    "CURRENT_FIX_X,CURRENT_FIX_Y,CURRENT_FIX_START,TRIAL_INDEX",
]
CELLS = st.sampled_from(["", "0", "1", "-5", "0.5", "250", "1e30", "inf", "x", '"', "1,5"])


@settings(max_examples=200, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.sampled_from(HEADERS), st.lists(st.lists(CELLS, max_size=5), max_size=5))
@example(HEADERS[4], [["0"], ["0"], ["1"], ["1e30"]])
def test_any_table_gives_gaze_in_order_or_a_clear_error(header, rows):
    with suppress(InputError):
        samples = read("\n".join([header, *map(",".join, rows)])).samples
        assert (samples["x"].is_null() == samples["y"].is_null()).all()
        assert samples.filter(pl.col("time_ms").diff().over("viewing") < 0).is_empty()
        assert gazeline.detect_fixations(samples)["x"].is_finite().all()
