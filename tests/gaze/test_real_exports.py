"""Every real export, against counts that were made independently."""

import gzip
import json
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import gazeline
from benchmarks.gaze_accuracy import SETS, kappa


def counted(shared):
    return json.loads((shared / "trackers/counts.json").read_text()).items()


def test_counts_agree(shared):
    for name, counts in counted(shared):
        gaze = gazeline.read_gaze(shared / "trackers" / name)
        assert len(gaze.samples) == counts.get("samples", 0), name
        lost = ("missing", "both_invalid", "confidence_below_0_6", "BPOGV_0", "left_zero")
        for key in counts.keys() & lost:
            assert gaze.samples["x"].null_count() == counts[key], name
        for key in counts.keys() & (
            "vendor_fixations",
            "fixation_ids",
            "valid_fixation_ids",
            "fixations",
        ):
            found = len(gaze.fixations)
            if isinstance(counts[key], dict):
                found = {
                    eye[0].upper(): n for eye, n in gaze.fixations["eye"].value_counts().rows()
                }
            assert found == counts[key], name
        steps = gaze.samples.select(pl.col("time_ms").diff().over("viewing"))[
            "time_ms"
        ].drop_nulls()
        assert (steps > 0).all(), name
        if "hz_median" in counts:
            assert 1000 / steps.median() == pytest.approx(counts["hz_median"], rel=0.005), name


def test_an_export_may_be_gzipped_and_renamed_and_without_its_sidecars(shared):
    for name, counts in counted(shared):
        path = shared / "trackers" / name
        if "physioevents" not in name:
            data = path.read_bytes()
            Path("export").write_bytes(
                gzip.decompress(data) if name.endswith(".gz") else gzip.compress(data, 1)
            )
            alone, there = gazeline.read_gaze("export"), gazeline.read_gaze(path)
            assert alone.samples["time_ms", "x", "y"].equals(there.samples["time_ms", "x", "y"]), (
                name
            )
            if counts.keys() & {"vendor_fixations", "fixation_ids"}:
                assert len(alone.fixations) == len(there.fixations), name


def test_small_blocks_give_the_same(shared, monkeypatch):
    whole = {name: gazeline.read_gaze(shared / "trackers" / name) for name, _ in counted(shared)}
    monkeypatch.setattr("gazeline.gaze.source.BLOCK_BYTES", 30_000)
    for name, expected in whole.items():
        gaze = gazeline.read_gaze(shared / "trackers" / name)
        assert gaze.samples.equals(expected.samples), name
        numbers = [it.fixations["start_ms", "x", "y"].to_numpy() for it in (gaze, expected)]
        np.testing.assert_allclose(*numbers, err_msg=name)


def test_pupil_cores_origin_is_moved_to_the_top(shared):
    path = shutil.copy(shared / "trackers/pupil_core/rec1/gaze_positions.csv", ".")
    first = gazeline.read_gaze(path).samples.row(0, named=True)
    assert (first["y"], first["unit"]) == (1 - pl.read_csv(path)["norm_pos_y"][0], "fraction")


@pytest.mark.parametrize("name", SETS)
def test_the_default_detector_agrees_with_human_coders(shared, name):
    file, kind, screen, target = SETS[name]
    for geometry in (screen, None):
        assert kappa(shared / "labelled_fixations" / file, kind, geometry) >= target
