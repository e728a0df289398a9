"""These need PyTorch: `make test-training`."""

import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import gazeline
from tests.rig.command import run, table

pytestmark = pytest.mark.training


def figures(output, label):
    return [float(it) for it in re.findall(r"-?\d\.\d{3}", re.search(rf" {label} .*", output)[0])]


@pytest.fixture
def study(store):
    """Everybody looks at the green disc, and nobody at the words."""
    random, lines = np.random.default_rng(0), ["subject,image,order,x,y"]
    Path("shown").mkdir()
    for number in range(12):
        image, (disc, words) = (
            np.full((360, 640, 3), 255, np.uint8),
            random.integers((60, 60), (500, 300), (2, 2)),
        )
        cv2.putText(image, "SALE", words.tolist(), cv2.FONT_HERSHEY_SIMPLEX, 2, (0, 0, 0), 5)
        cv2.circle(image, disc.tolist(), 30, (170, 230, 170), cv2.FILLED)
        Image.fromarray(image).save(f"shown/{number}.png")
        lines += [
            f"s,{number},{n},{x},{y}" for n, (x, y) in enumerate(random.normal(disc, 10, (30, 2)))
        ]
    Path("looks.csv").write_text("\n".join(lines))
    run("gaze", "looks.csv", "--stimuli", "shown", "--out", store, "--workers", 1)
    return store


def test_fine_tuning_beats_the_stock_model_and_its_scores_are_marked(study):
    files = "--out", "ours.onnx", "--trial", "trial.onnx"
    output = run("train", "saliency", study, *files, "--steps", 40)
    assert figures(output, "new")[0] > figures(output, "web")[0] + 0.5
    models = "--model", "ours.onnx", "--model", "trial.onnx"
    output = run("gaze", "looks.csv", "--stimuli", "shown", *models, "--out", study)
    assert "trial.onnx was trained on 9 of these 12 stimuli" in output
    assert "ours.onnx was trained on 12 of these 12 stimuli" in output
    assert table(study, "metrics", model="web")["in_training"].sum() == 0


def test_a_new_model_is_distilled_from_a_teacher(study, monkeypatch):
    for name, quick in {"CELLS": 200, "STEPS": 60}.items():
        monkeypatch.setattr(f"gazeline.training.saliency.teacher.{name}", quick)
    output = run(
        "train", "saliency", study, "--new", "web", "--views", 8, "--steps", 8, "--out", "new.onnx"
    )
    assert figures(output, "teacher, cross-validated")[0] > 2
    assert gazeline.predict_saliency("shown/0.png", "new.onnx").sum() == pytest.approx(1)


def test_a_file_without_context_blocks_loads_and_predicts_as_it_did():
    import torch

    from gazeline.saliency.network import ModelCard, Network
    from gazeline.training.pyramid import from_onnx
    from gazeline.training.saliency.student import Student

    older = Student(pretrained=False)
    older.context = torch.nn.Sequential()
    files = [older.as_onnx(ModelCard())]
    files.append(from_onnx(Student(pretrained=False), files[0], "old").as_onnx(ModelCard()))
    image = np.random.default_rng(0).integers(0, 256, (300, 500, 3), np.uint8)
    before, after = (Network(file, "").predict(image) for file in files)
    assert after == pytest.approx(before, rel=1e-4)


def test_the_detector_of_elements_learns_from_captures(pages, site, other_site, store):
    pages(
        *(
            it.page(f"<h1 style=margin:{n}0px>{it.origin}</h1>")
            for it in (site, other_site)
            for n in (2, 9)
        )
    )
    assert "on 2 held-out" in run("train", "elements", store, "--steps", 3, "--out", "ours.onnx")


def test_a_detector_learns_a_new_kind_of_board():
    random = np.random.default_rng(0)
    Path("set").mkdir()
    for number in range(16):
        image, (x, y) = np.full((300, 400, 3), 120, np.uint8), random.integers(20, 200, 2)
        image[y : y + 50, x : x + 90] = (
            random.integers(0, 256, (5, 9, 3)).repeat(10, 0).repeat(10, 1)
        )
        Image.fromarray(image).save(f"set/{number}.png")
        Path(f"set/{number}.txt").write_text(
            f"0 {(x + 45) / 400} {(y + 25) / 300} {90 / 400} {50 / 300}"
        )
    output = run("train", "detector", "set", "--then", "set", "--steps", 20, "--out", "ours.onnx")
    assert figures(output, "set")[0] > 0.9
    assert len(gazeline.detect_billboards("set/1.png", "ours.onnx")) == 1


def test_the_teachers_labels_are_kept_and_corrections_are_used(shared):

    from gazeline.inputs.files import Files
    from gazeline.training.detector.labelling import label_folders

    Path("photos").mkdir()
    photo = min((shared / "road/hoardings/images/val").iterdir())
    Path("photos/a.jpg").write_bytes(photo.read_bytes())

    def labelled():
        sets = label_folders(["photos"], [], "labels", Files(), lambda *_: lambda: None)
        return sets["photos"][0][1]

    assert not all((first := labelled()).doubtful)
    assert labelled() == first
    Path("labels/photos.csv").write_text("stimulus,x,y,width,height,confidence\na.jpg,1,2,30,40,0")
    assert (labelled().rows, labelled().look_alikes) == ([], [(1, 2, 30, 40, 0)])
