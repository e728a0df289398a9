"""`gazeline drives` from end to end, on clips whose answers are known."""

from pathlib import Path

import av
import numpy as np
import polars as pl
import pytest
from PIL import Image

import gazeline
from gazeline.inputs.files import Files
from tests.rig import clips
from tests.rig.clips import far_board, near_board
from tests.rig.command import finish, picture, run, start, table

TIMES_S = np.arange(80) / 10


@pytest.fixture
def drives(cluster, store):
    def command(*arguments, out=store, status=0):
        return run(
            "drives", *arguments, "--out", out, "--scheduler", cluster.address, status=status
        )

    return command


def recording(name, looks, **options):
    Path(name).mkdir(parents=True)
    clips.write_clip(f"{name}/scenevideo.mp4", TIMES_S)
    clips.write_gazedata(f"{name}/gazedata.gz", looks, **options)
    clips.write_boxes("boxes", "scenevideo", TIMES_S)


def test_gaze_that_follows_a_board_is_a_dwell_and_boards_keep_their_ids(drives, store):
    looks = [
        (near_board, 1.5, 1.53),
        (near_board, 2, 2.5),
        (near_board, 3.5, 6.2),
        (far_board, 7, 7.4),
    ]
    recording("study/ann", looks, lost=(4.5, 4.7))
    recording("study/bob", [(far_board, 5, 5.3)])
    Path("ids.csv").write_text("drive,board,track,time,x,y\nann,cola,1,,,\nbob,cola,,3,225,55")
    drives(
        "study",
        "--boxes",
        "boxes",
        "--boards",
        "ids.csv",
        "--video",
        "--model",
        "spectral",
        "--model",
        "road",
    )

    near, far = table(store, "billboard_tracks", drive="study/ann").to_dicts()
    figures = [
        "start_s",
        "time_in_view_s",
        "glances",
        "total_dwell_s",
        "longest_dwell_s",
        "long_dwell",
    ]
    assert [near[it] for it in figures] == pytest.approx([1, 6, 2, 3.2, 2.7, True], abs=0.02)
    assert [far[it] for it in figures] == pytest.approx([4, 4, 1, 0.4, 0.4, False], abs=0.02)
    assert (near["side"], far["side"], near["board"], near["best_frame"]) == (
        "right",
        "left",
        "cola",
        69,
    )
    crop = picture(store / near["crop_path"])
    assert crop[len(crop) // 2, crop.shape[1] // 2] == pytest.approx([250, 40, 40], abs=12)
    assert table(store, "boards")["board", "drives", "share_looked"].rows() == [("cola", 2, 0.5)]

    boxes = table(store, "billboards", drive="study/bob", model="road", fixated=True)
    assert boxes["time_s"].to_list() == pytest.approx([5, 5.1, 5.2])
    overall = table(store, "metrics").filter(pl.col("stimulus").is_null())
    assert set(overall.filter(metric="accuracy")["model"]) == {"spectral", "road", "majority_class"}
    assert set(overall.filter(metric="nss")["model"]) == {"spectral", "road", "fitted_prior"}
    with av.open(str(store / table(store, "drives")["video_path"][0])) as clip:
        assert sorted(frame.time for frame in clip.decode(video=0)) == pytest.approx(TIMES_S)
    run("report", store, "--out", "copy")
    assert len(list(Path("copy").rglob("*.mp4"))) == 2


def test_a_gaze_file_takes_a_clock_offset_and_a_tolerance(drives, store):
    clips.write_clip("a.mp4", TIMES_S)
    clips.write_boxes("boxes", "a", TIMES_S)
    points = [clips.gaze_at(it / 100, [(far_board, 5, 6)]) for it in range(800)]
    rows = [(60_000 + 10 * n, x, y - 12) for n, (x, y) in enumerate(points)]
    pl.DataFrame(rows, ["time_ms", "x", "y"], orient="row", strict=False).write_csv("gaze.csv")
    options = ["a.mp4", "--boxes", "boxes", "--gaze", "gaze.csv"]
    assert "Set --gaze-offset" in drives(*options, status=1)
    for tolerance, dwells_s in ((0, [0, 0]), (2, [0, 1])):
        drives(*options, "--gaze-offset", -60, "--tolerance", tolerance, "--run-id", tolerance)
        found = table(store, "billboard_tracks", run_id=str(tolerance))["total_dwell_s"]
        assert found.to_list() == pytest.approx(dwells_s, abs=0.02)


def test_the_result_does_not_depend_on_the_workers_and_claims_no_dwell_without_gaze(drives, store):
    clips.write_clip("a.mp4", TIMES_S)
    clips.write_boxes("boxes", "a", TIMES_S)
    drives("a.mp4", "--boxes", "boxes", "--run-id", "two")
    finish(
        start(
            "drives", "a.mp4", "--boxes", "boxes", "--out", store, "--run-id", "one", "--workers", 1
        )
    )
    for name in ("frames", "billboards", "billboard_tracks"):
        one, two = (table(store, name, run_id=it).drop("run_id") for it in ("one", "two"))
        assert one.equals(two)
    assert one["long_dwell", "glances"].rows() == [(None, None)] * 2


@pytest.mark.parametrize(("name", "options"), [("a.mp4", {"movflags": "faststart"}), ("a.mkv", {})])
def test_a_cut_off_video_gives_its_good_frames_and_a_failure_row(drives, store, name, options):
    clips.write_clip(name, TIMES_S, **options)
    Path(name).write_bytes((data := Path(name).read_bytes())[: len(data) * 3 // 4])
    Path("empty.mp4").touch()
    drives(name, "empty.mp4", status=1)
    assert 30 < len(table(store, "frames")) < 80
    causes = dict(table(store, "failures")["item", "cause"].rows())
    assert "cut off" in causes[name]
    assert "is empty" in causes["empty.mp4"]


def test_stills_are_never_tracked_and_a_verdict_depends_on_no_other_board(drives, store):
    Path("stills").mkdir()
    times_s, exif = [5, 5.1, 5.2], Image.Exif()
    exif[0x0112] = 6
    for number, time_s in enumerate(times_s, start=1):
        Image.fromarray(np.rot90(clips.scene(time_s))).save(f"stills/s_{number}.png", exif=exif)
    clips.write_boxes("boxes", "s", times_s)
    Path("gaze.csv").write_text("stimulus,x,y\ns_1.png,260,50\ns_1.png,160,110\ns_2.png,160,110")
    options = ["--boxes", "boxes", "--model", "spectral"]
    drives("stills", *options, "--gaze", "gaze.csv", "--run-id", "all")
    boxes = table(store, "billboards")
    assert boxes["track_id"].to_list() == [1, 2, 3, 4, 5, 6]
    assert boxes["fixated"].to_list() == [True, False, False, False, None, None]
    saliency = gazeline.predict_saliency(clips.scene(5), "spectral")
    scaled = (saliency - saliency.min()) / np.ptp(saliency)
    assert boxes["mean_saliency"][0] == pytest.approx(scaled[40:63, 245:275].mean(), abs=0.01)
    nss = table(store, "metrics", stimulus="stills/s_1.png", model="spectral", metric="nss")[
        "value"
    ].item()
    assert nss == pytest.approx(gazeline.evaluate(saliency, [(260, 50), (160, 110)])["nss"])

    drives("stills/s_1.png", *options, "--run-id", "one")
    verdict = ["mean_saliency", "threshold", "significant"]
    assert table(store, "billboards", run_id="one")[verdict].equals(boxes[verdict][:2])
    drives("stills", *options, "--fps", 10, "--calibration-run", "all", "--run-id", "timed")
    tracks = table(store, "billboard_tracks", run_id="timed")
    assert tracks["threshold"].to_list() == pytest.approx([boxes["mean_saliency"].mean()] * 2)


def test_a_video_on_s3_at_a_lower_rate(drives, bucket):
    clips.write_clip("a.mp4", TIMES_S)
    Files().filesystem(bucket).put_file("a.mp4", f"{bucket}/in/a.mp4")
    drives(f"{bucket}/in", "--max-fps", 1, out=f"{bucket}/store")
    assert table(f"{bucket}/store", "frames")["frame", "time_s"].rows() == [
        (10 * n, n) for n in range(8)
    ]
