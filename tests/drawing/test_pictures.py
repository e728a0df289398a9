import cv2
import numpy as np
import polars as pl

from gazeline.drawing.heatmap import heatmap
from gazeline.drawing.marks import TOP_THREE
from gazeline.drawing.region_map import region_map
from gazeline.drawing.summary_map import summary_map

GREEN = (0, 255, 0)


def one_box(x, y, width, height):
    box = {"x": x, "y": y, "width": width, "height": height}
    return pl.DataFrame([box | {"score": 1.0, "rank": 1, "is_picture": False, "caption": "a"}])


def test_a_heat_map_is_red_at_the_peak_and_clear_where_nobody_looks():
    saliency = np.zeros((100, 100), np.float32)
    saliency[50, 50] = 1
    drawn = heatmap(np.full((100, 100, 3), 200, np.uint8), saliency)
    assert tuple(drawn[5, 5]) == (200, 200, 200)
    assert drawn[50, 50, 0] > 2 * int(drawn[50, 50, 1])


def test_the_page_shows_through_the_region_map():
    page = np.full((300, 400, 3), 255, np.uint8)
    page[140:160, 150:250] = 0
    drawn = region_map(page, np.ones((300, 400), np.float32), one_box(100, 100, 200, 100))
    assert drawn[120, 200].mean() - drawn[150, 200].mean() > 100
    assert (drawn == TOP_THREE).all(axis=2).sum() > 1000


def test_a_summary_neither_enlarges_nor_stretches_an_icon():
    page = np.full((900, 1280, 3), 255, np.uint8)
    page[400:420, 600:630] = GREEN
    drawn = summary_map(page, one_box(600, 400, 30, 20), "Title", (0, 0, 1280, 900))
    stats = cv2.connectedComponentsWithStats((drawn == GREEN).all(axis=2).astype(np.uint8))[2]
    assert max(map(tuple, stats[1:, 2:4])) == (30, 20)
