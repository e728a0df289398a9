import json
from pathlib import Path

import pytest

from gazeline import InputError
from gazeline.inputs.files import Files
from gazeline.road.labels import read_labels

CORNERS = [[20, 10], [60, 10], [60, 30], [20, 30]]
COCO = {
    "images": [{"id": 7, "file_name": "images/A.jpg"}],
    "categories": [{"id": 1, "name": "car"}, {"id": 2, "name": "Billboard"}],
}
BOXES = [{"category_id": 1, "bbox": [0, 0, 5, 5]}, {"category_id": 2, "bbox": [20, 10, 40, 20]}]
VISTAS = [
    {"label": it, "polygon": CORNERS}
    for it in ("object--sign--advertisement", "object--sign--store")
]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "0 0.2 0.2 0.2 0.2\r\n\r\n"),
        ("a.txt", "0 0.1 0.1 0.3 0.1 0.3 0.3 0.1 0.3"),
        ("all.json", json.dumps(COCO | {"annotations": [it | {"image_id": 7} for it in BOXES]})),
        (
            "panoptic.json",
            json.dumps(COCO | {"annotations": [{"image_id": 7, "segments_info": BOXES}]}),
        ),
        ("a.json", json.dumps({"objects": VISTAS})),
        ("all.csv", "stimulus,x0,y0,x1,y1,difficult\na.jpg,20,10,60,30,0"),
    ],
    ids=["YOLO", "YOLO polygon", "COCO", "Vistas panoptic", "Vistas polygons", "CSV"],
)
def test_each_format_gives_the_billboards_alone(name, text):
    Path(name).write_text(text)
    (row,) = read_labels(Files(), name)["a"].in_pixels(200, 100)
    assert row == pytest.approx([20, 10, 40, 20, 1])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.txt", "0 20 10 40 20", "a.txt: line 1 is not a class and a box in fractions"),
        ("a.json", '{"annotations": []}', "a.json: it has no 'images'"),
        ("a.json", "{}", "holds no YOLO, COCO"),
    ],
)
def test_what_is_wrong_is_named(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=message):
        read_labels(Files(), name)


TWO = "0 0.5 0.5 0.1 0.1\n1 0.2 0.2 0.2 0.2"
ROBOFLOW = [{"id": 0, "name": "billboards", "supercategory": "none"}] + [
    {"id": number, "name": name, "supercategory": "billboards"}
    for number, name in ((1, "car"), (2, "hoarding"))
]
ANNOTATIONS = {"annotations": [it | {"image_id": 7} for it in BOXES]}
SETS = {
    "Ultralytics": {"data.yaml": "names:\n  0: no billboard\n  1: ad", "train/labels/a.txt": TWO},
    "Roboflow": {"data.yaml": "names: ['car', 'Billboard']", "train/labels/a.txt": TWO},
    "tracked": {"train/labels/a.txt": "0 0.2 0.2 0.2 0.2 1 17"},
    "Roboflow's COCO": {"train/a.json": json.dumps(COCO | ANNOTATIONS | {"categories": ROBOFLOW})},
    "Vistas 2.0": {
        "train/polygons/a.json": json.dumps({"objects": VISTAS}),
        "train/panoptic/all.json": json.dumps(COCO | ANNOTATIONS),
    },
}


def folder_of(texts):
    for name, text in texts.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    return str(Path("train").resolve())


@pytest.mark.parametrize("name", SETS)
def test_sets_as_their_tools_write_them(name):
    (row,) = read_labels(Files(), folder_of(SETS[name]))["a"].in_pixels(200, 100)
    assert row == pytest.approx([20, 10, 40, 20, 1])


def test_roboflows_table_has_the_size_of_the_picture_beside_its_corners():
    head = "filename,width,height,class,xmin,ymin,xmax,ymax\n"
    Path("a.csv").write_text(
        f"{head}a.jpg,200,100,car,0,0,5,5\na.jpg,200,100,billboard,20,10,60,30"
    )
    assert read_labels(Files(), "a.csv")["a"].rows == [(20, 10, 40, 20, 1)]


@pytest.mark.parametrize(
    "texts",
    [
        {"train/a.txt": TWO},
        {"train/a.txt": TWO, "data.yaml": "names: [car, sign]"},
        {"train/a.json": SETS["Roboflow's COCO"]["train/a.json"].replace("hoarding", "person")},
    ],
)
def test_classes_are_not_guessed(texts):
    with pytest.raises(InputError, match="none is named like a billboard"):
        read_labels(Files(), folder_of(texts))
