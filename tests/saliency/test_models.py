import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import gazeline
from gazeline.saliency.scanpath import page_scanpath, scanpath

MODELS = ["web", "road", "itti", "spectral", "prior"]
GRID = [(x, y) for x in range(80, 640, 80) for y in range(80, 480, 80)]


def peak_of(saliency):
    return np.unravel_index(saliency.argmax(), saliency.shape)[::-1]


@pytest.mark.parametrize("odd", [(160, 160), (480, 320), (400, 80)])
def test_colour_pops_out(odd):
    image = np.full((480, 640, 3), 60, np.uint8)
    for centre in GRID:  # Red and green of one intensity.
        cv2.circle(image, centre, 16, (200, 30, 30) if centre == odd else (30, 200, 30), -1)
    assert np.hypot(*np.subtract(peak_of(gazeline.predict_saliency(image, "itti")), odd)) < 32


@pytest.mark.parametrize("model", ["itti", "spectral"])
@pytest.mark.parametrize("odd", [(160, 160), (480, 320), (320, 240)])
def test_orientation_pops_out(model, odd):
    image = np.zeros((480, 640, 3), np.uint8)
    for x, y in GRID:
        dx, dy = (22, 3) if (x, y) == odd else (3, 22)
        cv2.rectangle(image, (x - dx, y - dy), (x + dx, y + dy), (255, 255, 255), -1)
    assert np.hypot(*np.subtract(peak_of(gazeline.predict_saliency(image, model)), odd)) < 32


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=12)
@given(st.integers(1, 300), st.integers(1, 300), st.sampled_from([1, 256]))
def test_any_picture_gets_a_density_of_its_size(model, width, height, shades):
    image = np.random.default_rng(0).integers(0, shades, (height, width, 3), np.uint8)
    saliency = gazeline.predict_saliency(image, model)
    assert (saliency.shape, saliency.dtype) == ((height, width), np.float32)
    assert saliency.min() >= 0
    assert saliency.sum() == pytest.approx(1, abs=1e-4)


def test_a_path_gives_what_its_pixels_give(tmp_path):
    image = np.random.default_rng(0).integers(0, 256, (90, 120, 3), np.uint8)
    Image.fromarray(image).save(tmp_path / "a.png")
    assert (gazeline.predict_saliency(tmp_path / "a.png") == gazeline.predict_saliency(image)).all()


def test_an_unknown_model_is_named():
    with pytest.raises(gazeline.InputError, match=r"no model 'best'\. Choose from web"):
        gazeline.predict_saliency(np.zeros((9, 9, 3), np.uint8), "best")


def test_a_scanpath_visits_the_peaks_in_order_and_never_returns():
    saliency = np.zeros((200, 300), np.float32)
    saliency[50, 50], saliency[52, 55], saliency[150, 250] = 1, 0.9, 0.5
    path = scanpath(saliency, 5)
    assert path.rows() == [(1, 50, 50, 1), (2, 250, 150, 0.5)]


def spots(*places):
    saliency = np.zeros((900, 1280), np.float32)
    for x, y, value in places:
        saliency[y - 9 : y + 9, x - 9 : x + 9] = value
    return saliency


def test_on_a_page_the_eye_starts_near_the_middle_and_turns_to_the_top_left():
    saliency = spots((1100, 700, 1), (150, 80, 0.6), (520, 380, 0.5))
    path = page_scanpath(saliency, 5)
    assert path["saliency"].to_list() == pytest.approx([0.5, 0.6, 1])


def test_habit_alone_never_sends_the_eye_to_a_blank_place():
    x, y = page_scanpath(spots((1200, 850, 1)) + 0.05, 1)["x", "y"].row(0)
    assert np.hypot(x - 1200, y - 850) < 15
    assert page_scanpath(np.ones((90, 128), np.float32), 5).is_empty()
