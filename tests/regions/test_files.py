from pathlib import Path

import pytest

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.regions.files import Region, read_regions


def read(text):
    Path("boxes.csv").write_text(text, "utf-8", newline="")
    return read_regions(Files(), "boxes.csv")


@pytest.mark.parametrize(
    "text",
    [
        "name,x,y,width,height\nlogo,10.5,20,100,50\n",
        "\ufeffName;X;Y;Width;Height\r\n\r\nlogo;10,5;20;100;50\r\n;;;;\r\n",
        "Boxes of the home page\n\nlabel\tleft\ttop\tw\th\nlogo\t10.5px\t20\t100\t50",
        'aoi, x1, y1, x2, y2\n"logo", 10.5, 20, 110.5, 70',
        "name,x (px),y (px),width (px),height (px),note\rlogo,10.5,20,100,50,ours\r",
        'name,"x\n(px)","y\n(px)",w,h\nlogo,10.5,20,100,50',
    ],
    ids=[
        "clean",
        "spreadsheet",
        "title and tabs",
        "corners",
        "units and old Mac",
        "wrapped headings",
    ],
)
def test_boxes_as_people_save_them(text):
    assert read(text).on("any.png") == [Region("logo", "region", 10.5, 20, 100, 50)]


def test_boxes_go_to_their_stimulus_and_repeated_names_get_numbers():
    boxes = read("image,name,x,y,w,h\nHome.PNG,ad,0,0,9,9\nhome,ad,9,9,9,9\nshop.png,cart,0,0,9,9")
    assert [box.name for box in boxes.on("/mock-ups/home.png")] == ["ad", "ad (2)"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("x,y,w,h\n1,2,wide,4", "line 2: width is 'wide'"),
        ("x;y;w;h\n1;2;1,280;4", "decimal mark or a thousands mark"),
        ("x;y;w;h\n1,5;2;1.280;4", "decimal mark or a thousands mark"),
        ("x,y,w,h\n1,2,-3,4", "must be above 0"),
        ("x,y,w,h\n0.1,0.2,0.3,0.4", "look like fractions"),
        ("x,y,w,h\n1,5,2,3,4", "more cells than the header"),
        ("a,b\n1,2", "needs a header with the columns x, y"),
        ("x,y,w,h\n", "holds no boxes"),
    ],
)
def test_what_is_wrong_is_named(text, message):
    with pytest.raises(InputError, match=message):
        read(text)
