"""The summary map of Inagaki et al. (2020): the top regions as tiles.

A tile is never enlarged or stretched. Where its row has room to spare, it shows more of what
surrounds the region.
"""

from dataclasses import dataclass

import cv2
import numpy as np
import polars as pl

from gazeline.drawing import marks
from gazeline.drawing.marks import BADGE_PX, Corners
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, pixel_corners

WIDTH_PX = 1280
MARGIN_PX = 20
HEADER_PX = 60
CAPTION_PX = 32
CONTEXT_PX = 16
SMALLEST_TILE = (230, 96)
LARGEST_TILE = (800, 280)
OVERVIEW_TILE = (400, 280)
LEGIBLE_SCALE = 0.65  # Text that does not fit at this scale is cut, not shrunk further.
PAPER = (243, 244, 248)


@dataclass(frozen=True)
class Tile:
    box: Corners
    scale: float
    width: int
    height: int
    caption: str
    rank: int | None


def summary_map(image: Rgb, top: pl.DataFrame, title: str, overview: Corners) -> Rgb:
    """`top` has a box, `rank`, `is_picture` and `caption` for each tile, in order.

    `overview` is the part of the image that the first tile shows whole.
    """
    boxes = pixel_corners(boxes_of(top), image.shape[1], image.shape[0]).tolist()
    regions = zip(boxes, top.select("rank", "is_picture", "caption").rows(), strict=True)
    tiles = [_overview_tile(overview), *(_region_tile(box, *fields) for box, fields in regions)]
    rows = _rows(tiles)
    heights = [max(tile.height for tile in row) for row in rows]
    total = HEADER_PX + sum(heights) + len(rows) * (CAPTION_PX + MARGIN_PX)
    canvas = np.empty((total, WIDTH_PX, 3), np.uint8)
    cv2.rectangle(canvas, (0, 0), (WIDTH_PX, total), PAPER, cv2.FILLED)
    room = WIDTH_PX - 2 * MARGIN_PX
    marks.write(canvas, title, MARGIN_PX, 40, marks.INK, size=24, weight=600, room_px=room)
    y = HEADER_PX
    for row, height in zip(rows, heights, strict=True):
        spare = WIDTH_PX - MARGIN_PX - sum(tile.width + MARGIN_PX for tile in row)
        growth = spare // max(1, sum(tile.rank is not None for tile in row))
        x = MARGIN_PX
        for tile in row:
            picture = _picture(image, tile, tile.width + (growth if tile.rank else 0), height)
            width = max(picture.shape[1], tile.width if tile.rank else 0)
            _place(canvas, picture, tile, x, y, width)
            x += max(width, tile.width) + MARGIN_PX
        y += CAPTION_PX + height + MARGIN_PX
    return canvas


def _overview_tile(box: Corners) -> Tile:
    width, height = box[2] - box[0], box[3] - box[1]
    scale = min(1, OVERVIEW_TILE[0] / width, OVERVIEW_TILE[1] / height)
    size = max(round(width * scale), 120), max(round(height * scale), 1)
    return Tile(box, scale, *size, "At a glance", None)


def _region_tile(box: Corners, rank: int, is_picture: bool, caption: str) -> Tile:
    size = np.array([box[2] - box[0], box[3] - box[1]]) + 2 * CONTEXT_PX
    scale = float(min(1, *(LARGEST_TILE / size)))
    if not is_picture:
        scale = max(scale, LEGIBLE_SCALE)
    width, height = np.clip(size * scale, SMALLEST_TILE, LARGEST_TILE).astype(int).tolist()
    return Tile(box, scale, width, height, caption, rank)


def _rows(tiles: list[Tile]) -> list[list[Tile]]:
    rows: list[list[Tile]] = [[]]
    for tile in tiles:
        if sum(other.width + MARGIN_PX for other in [*rows[-1], tile]) > WIDTH_PX - MARGIN_PX:
            rows.append([])
        rows[-1].append(tile)
    return rows


def _picture(image: Rgb, tile: Tile, width: int, height: int) -> Rgb:
    left, top, right, bottom = tile.box
    if tile.rank:
        left, right = _window(left, right, round(width / tile.scale), image.shape[1])
        top, bottom = _window(top, bottom, round(height / tile.scale), image.shape[0])
    size = (
        min(width, max(1, round((right - left) * tile.scale))),
        min(height, max(1, round((bottom - top) * tile.scale))),
    )
    picture = np.asarray(
        cv2.resize(image[top:bottom, left:right], size, interpolation=cv2.INTER_AREA), np.uint8
    )
    if tile.rank:
        box = np.rint(np.subtract(tile.box, [left, top, left, top]) * tile.scale).astype(int)
        marks.outline(picture, box.tolist(), marks.rank_colour(tile.rank), thickness=1)
    return picture


def _window(start: int, end: int, length: int, limit: int) -> tuple[int, int]:
    """A span of that length around the region, or from its start where the region is longer."""
    first = min((start + end - length) // 2, start - CONTEXT_PX // 2)
    first = max(0, min(first, limit - length))
    return first, min(first + length, limit)


def _place(canvas: Rgb, picture: Rgb, tile: Tile, x: int, y: int, width: int) -> None:
    indent = BADGE_PX + 8 if tile.rank else 0
    if tile.rank:
        marks.badge(canvas, tile.rank, x, y + 2)
    room = max(width, tile.width) - indent
    marks.write(canvas, tile.caption, x + indent, y + 19, marks.MUTED, size=15, room_px=room)
    top, (rows, columns) = y + CAPTION_PX, picture.shape[:2]
    canvas[top : top + rows, x : x + columns] = picture
    cv2.rectangle(canvas, (x - 1, top - 1), (x + columns, top + rows), (210, 214, 224))
