"""Each maker's folder, with gaze on a clock of its own that starts late."""

import gzip
import json
from pathlib import Path

import msgpack
import numpy as np
import polars as pl
import pytest

from tests.rig import clips
from tests.rig.command import run, table

TIMES_S, GAZE_S = np.arange(30) / 10, np.arange(70, 300) / 100
POINTS = np.array([clips.gaze_at(it, [(clips.near_board, 2, 2.6)]) for it in GAZE_S])
FRACTIONS = (POINTS / (clips.WIDTH, clips.HEIGHT)).tolist()
FRAMES_NS, GAZE_NS = (17 * 10**17 + (it * 1e9).round().astype(int) for it in (TIMES_S, GAZE_S))


def video(folder, name):
    Path("study", folder).mkdir(parents=True, exist_ok=True)
    clips.write_clip(Path("study", folder, f"{name}.mp4"), TIMES_S)
    clips.write_boxes("boxes", name, TIMES_S)
    return Path("study", folder)


def cloud(name, frames_ns):
    folder, (x, y) = video(name, "f04c"), POINTS.T
    gaze = {"timestamp [ns]": GAZE_NS, "gaze x [px]": x, "gaze y [px]": y, "worn": 1}
    pl.DataFrame(gaze).write_csv(folder / "gaze.csv")
    pl.DataFrame({"timestamp [ns]": frames_ns}).write_csv(folder / "world_timestamps.csv")


def neon():
    folder = video("neon", "Neon Scene Camera v1 ps1")
    video("neon", "Neon Sensor Module v1 ps1")
    FRAMES_NS.tofile(folder / "Neon Scene Camera v1 ps1.time")
    GAZE_NS.tofile(folder / "gaze ps1.time")
    POINTS.astype("<f4").tofile(folder / "gaze ps1.raw")


def core():
    """Its camera stalled for a second after the first frames, which the video does not show."""
    folder = video("core", "world")
    video("core/exports/000", "world")
    np.save(folder / "world_timestamps.npy", 5000 + TIMES_S + (TIMES_S > 0.3))
    samples = (
        {"timestamp": 5001 + time_s, "confidence": 1, "norm_pos": [x, 1 - y]}
        for time_s, (x, y) in zip(GAZE_S.tolist(), FRACTIONS, strict=True)
    )
    pairs = (msgpack.packb(("gaze.3d.01.", msgpack.packb(it))) for it in samples)
    (folder / "gaze.pldata").write_bytes(b"".join(pairs))
    lens = {"(320, 180)": {"camera_matrix": [[320 / np.radians(120), 0, 160]]}}
    (folder / "world.intrinsics").write_bytes(msgpack.packb(lens))


def glasses_2():
    lines = [{"ts": 85_000_000, "s": 0, "vts": 0}] + [
        {"ts": round((85 + time_s) * 1e6), "s": 0, "gp": point}
        for time_s, point in zip(GAZE_S, FRACTIONS, strict=True)
    ]
    data = gzip.compress("\n".join(map(json.dumps, lines)).encode())
    (video("tobii", "fullstream") / "livedata.json.gz").write_bytes(data)


def test_a_study_of_all_makers_and_clocks_that_cannot_be_tied(store, cluster):
    cloud("cloud", FRAMES_NS), cloud("cut", FRAMES_NS[:20]), neon(), core(), glasses_2()
    options = ["--boxes", "boxes", "--model", "prior", "--out", store]
    options += ["--scheduler", cluster.address]
    said = run("drives", "study", *options, status=1)
    assert "has 20 timestamps, but the video 30 frames" in " ".join(said.split())
    glances = table(store, "glances").sort("drive")
    assert glances["drive"].to_list() == [
        f"study/{it}" for it in ("cloud", "core", "neon", "tobii")
    ]
    assert glances["start_s", "end_s"].to_numpy() == pytest.approx(
        np.tile([2, 2.6], (4, 1)), abs=0.015
    )
    angles = table(store, "drives").sort("drive")["field_of_view_deg"]
    assert angles.to_list() == pytest.approx([90, 120, 90, 82])
    board = table(store, "billboard_tracks", drive="study/neon").row(0, named=True)
    assert board["measured_share"] == pytest.approx(0.3)
    share = board["attention_s"] / 2
    assert board["seen_probability"] == pytest.approx(1 - (1 - share**0.87) ** (8.1 * 2 / 5))

    Path("study/cut/world_timestamps.csv").unlink()
    alone = ["drives", "study/cut/f04c.mp4", "--gaze", "study/cut/gaze.csv", *options]
    assert "cannot be tied" in " ".join(run(*alone, "--run-id", "a", status=1).split())
    run(*alone, "--gaze-offset", 0.7, "--run-id", "b")
    assert table(store, "glances", run_id="b")["start_s"].item() == pytest.approx(2, abs=0.015)
