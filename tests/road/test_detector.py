import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from PIL import Image

import gazeline
from gazeline.inputs.files import Files
from gazeline.inputs.images import given_image
from gazeline.road.detector import load_detector
from gazeline.road.labels import labelled_pictures
from gazeline.road.precision import measure
from tests.rig.command import run

# In a 640x640 input, a 1280x640 picture lies at half its size, 160 px from the top.
CENTRED, CORNERS, NOTHING = [100, 210, 100, 40], [50, 190, 150, 230], [[5, 5, 2, 2, 0, 0]] * 400
STYLES = {
    "YOLOv5": [[[[*CENTRED, 1, 0.9], [101, 210, 100, 40, 1, 0.4], *NOTHING]]],
    "YOLOv8": [np.array([[[*CENTRED, 0.1, 0.9], *NOTHING]]).transpose(0, 2, 1)],
    "with NMS": [[[[*CORNERS, 0.9, 0], *[[0] * 6] * 99]]],
    "Faster R-CNN": [[CORNERS, [0, 0, 9, 9]], np.array([1, 1]), [0.9, 0.1]],
}


def save_constant_model(outputs):
    arrays = [it if getattr(it, "ndim", 0) == 1 else np.array(it, np.float32) for it in outputs]
    tensors = [numpy_helper.from_array(it, f"out{n}") for n, it in enumerate(arrays)]
    image = helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 640, 640])
    ends = [helper.make_tensor_value_info(it.name, it.data_type, it.dims) for it in tensors]
    graph = helper.make_graph([], "constant", [image], ends, tensors)
    onnx.save(
        helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8),
        "a.onnx",
    )


@pytest.mark.parametrize("style", STYLES)
def test_other_detectors_boxes_land_in_the_pictures_pixels(style):
    save_constant_model(STYLES[style])
    (box,) = gazeline.detect_billboards(np.zeros((640, 1280, 3), np.uint8), "a.onnx").rows()
    assert box == pytest.approx((100, 60, 200, 80, 0.9), abs=0.5)


def test_detectors_are_compared_by_average_precision(tmp_path):
    save_constant_model(STYLES["YOLOv8"])
    for name in "abc":
        Image.new("RGB", (1280, 640)).save(f"{name}.png")
    (tmp_path / "labels.csv").write_text(
        "image,x,y,w,h,difficult\na,100,60,200,80,0\nb,100,60,200,80,1"
    )
    pictures = labelled_pictures(Files(), str(tmp_path / "labels.csv"))
    scores = measure(load_detector("a.onnx", Files()), Files(), pictures)
    assert (scores.boards, scores.ap50, scores.recall, scores.false_per_picture) == pytest.approx(
        (1, 1, 1, 1 / 3)
    )
    output = run("detectors", "labels.csv", "--detector", "a.onnx", "--detector", "billboards")
    assert "1.000" in output
    assert "billboards" in output


@pytest.mark.parametrize("shape", [(1, 1), (720, 1280), (30, 2000)])
def test_a_plain_picture_has_no_billboard(shape):
    found = gazeline.detect_billboards(np.full(shape, 128, np.uint8))
    assert (found.columns, len(found)) == (["x", "y", "width", "height", "confidence"], 0)


def test_the_shipped_detector_still_finds_the_boards_that_it_was_trained_on(shared):
    pictures = labelled_pictures(Files(), str(shared / "road/hoardings"))[::8]
    assert measure(load_detector("billboards", Files()), Files(), pictures).ap50 > 0.85


def test_the_verifier_drops_most_look_alikes_in_photos_that_neither_stage_has_seen(shared):
    detector = load_detector("billboards", Files())
    photos = list(map(given_image, sorted((shared / "photo_gaze/osie/stimuli").iterdir())[-40:]))
    proposed, kept = (
        sum(len(stage(photo, detector.confidence)) for photo in photos)
        for stage in (detector.propose, detector.detect)
    )
    assert kept <= proposed / 3 > 0
