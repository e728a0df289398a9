import io
import subprocess
import sys
from importlib.resources import files

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper
from PIL import Image, ImageDraw

import gazeline
from gazeline.saliency.network import fingerprint, is_among
from tests.rig.command import picture


def page(size, ground, ink, at):
    image = Image.new("RGB", size, ground)
    ImageDraw.Draw(image).text(at, "Summer sale", ink, font_size=44, anchor="mm")
    return np.asarray(image)


@pytest.mark.parametrize(
    ("size", "ground", "ink", "at"),
    [
        ((1280, 900), "white", "black", (900, 600)),
        ((1280, 900), "#111", "white", (300, 300)),
        ((390, 844), "white", "black", (195, 500)),
        ((1280, 5000), "white", "black", (640, 400)),
    ],
    ids=["near-empty", "dark", "phone", "tall"],
)
def test_the_only_words_on_a_page_draw_the_eye(size, ground, ink, at):
    saliency = gazeline.predict_saliency(page(size, ground, ink, at))
    y, x = np.unravel_index(saliency.argmax(), saliency.shape)
    assert abs(x - at[0]) < 130
    assert abs(y - at[1]) < 40


def test_a_page_that_moves_by_a_few_pixels_keeps_its_shares():
    image = Image.new("RGB", (1300, 920), "white")
    draw = ImageDraw.Draw(image)
    words = [((120, 60), 28), ((300, 260), 64), ((300, 400), 24), ((820, 600), 36)]
    for at, size in words:
        draw.text(at, "Paper lanterns", "black", font_size=size)
    boxes = np.array([draw.textbbox(at, "Paper lanterns", font_size=size) for at, size in words])

    def shares(x, y):
        saliency = gazeline.predict_saliency(np.asarray(image)[y : y + 900, x : x + 1280])
        edges = boxes - (x, y, x, y)
        return np.array([saliency[top:end, left:right].sum() for left, top, right, end in edges])

    changes = [
        shares(*move) / shares(0, 0) - 1 for move in ((0, 3), (0, 8), (5, 0), (8, 0), (5, 5))
    ]
    assert np.quantile(np.abs(changes), 0.9) < 0.08


def test_attention_fades_down_a_tall_page():
    tall = np.tile(page((1280, 900), "white", "black", (640, 450)), (3, 1, 1))
    first, second, third = gazeline.predict_saliency(tall).reshape(3, -1).sum(axis=1)
    assert first > 2 * second > 4 * third > 0


def test_any_onnx_file_with_an_image_in_and_a_map_out():
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, [1, channels, 20, 30])]
        for name, channels in (("rgb", 3), ("map", 1))
    ]
    graph = helper.make_graph(
        [helper.make_node("ReduceMean", ["rgb"], ["map"], axes=[1])], "mean", *ends
    )
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8),
        "a.onnx",
    )
    image = np.zeros((200, 300, 3), np.uint8)
    image[:100, :150] = 255
    assert gazeline.predict_saliency(image, "a.onnx")[:100, :150].sum() > 0.95
    Image.fromarray(image).save("a.onnx", "PNG")
    with pytest.raises(gazeline.InputError, match="not a usable ONNX model"):
        gazeline.predict_saliency(image, "a.onnx")


@pytest.mark.parametrize("name", ["web", "road"])
def test_a_shipped_model_is_small_and_needs_no_pytorch(name):
    assert len((files("gazeline.saliency") / "weights" / f"{name}.onnx").read_bytes()) < 20_000_000
    script = "import sys, gazeline; sys.modules['torch'] = None\n"
    script += f"gazeline.predict_saliency([[0.5]], '{name}')"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_training_stimulus_is_known_again_and_no_other_is(shared):
    images = [picture(it) for it in sorted(shared.glob("web_gaze/*/stimuli/*"))]
    prints = [fingerprint(it) for it in images]
    for image, own in zip(images, prints, strict=True):
        copy = io.BytesIO()
        Image.fromarray(image).reduce(2 if image.shape[1] > 600 else 1).save(copy, "JPEG")
        assert is_among(picture(copy), {own: ""})
        assert not is_among(image, {it: "" for it in prints if it != own})
