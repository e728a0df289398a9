"""The user's ids for boards, which are the same across drives."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from gazeline.inputs.files import Files
from gazeline.inputs.sheets import read_rows
from gazeline.regions.boxes import boxes_of, corners
from gazeline.road.glances import outside_px

COLUMNS = {
    "board": ("board id", "id", "name"),
    "drive": ("video", "recording"),
    "track_id": ("track",),
    "time_s": ("time", "seconds"),
    "x": (),
    "y": (),
}
WITHIN_S = 0.25


@dataclass(frozen=True)
class BoardName:
    board: str
    drive: str
    track_id: int | None
    point: tuple[float, ...]
    """Or else a time, and a place on the board then."""


def read_board_names(files: Files, location: str | None, drives: Sequence[str]) -> list[BoardName]:
    names = []
    for row in read_rows(files, location, COLUMNS, ("board", "drive")) if location else ():
        given = row.cells.get("drive", "")
        found = [drive for drive in drives if drive == given] or [
            drive for drive in drives if is_called(drive, given)
        ]
        if len(found) != 1 or "board" not in row.cells:
            raise row.error(
                f"it needs a board, and the name of just one drive, which {given!r} is not."
            )
        by_track = "track_id" in row.cells
        point = () if by_track else tuple(row.number(name) for name in ("time_s", "x", "y"))
        track_id = int(row.number("track_id")) if by_track else None
        names.append(BoardName(row.cells["board"], found[0], track_id, point))
    return names


def is_called(drive: str, name: str) -> bool:
    """By the end of its path, in any case, with or without the file's ending."""
    path, end = f"/{drive}".lower(), "/" + name.replace("\\", "/").lower().strip("/")
    return path.endswith(end) or path.rpartition(".")[0].endswith(end)


def name_tracks(
    names: Sequence[BoardName], boxes: pl.DataFrame
) -> tuple[dict[int, str], list[str]]:
    """The board of each named track, and the boards for which no track was found."""
    named, missing = {}, []
    for name in names:
        if name.track_id is not None:
            own = boxes.filter(track_id=name.track_id)
        else:
            apart_s = (pl.col("time_s") - name.point[0]).abs()
            near = boxes.filter(apart_s <= WITHIN_S).sort(apart_s)
            own = near.filter(outside_px(np.array(name.point[1:]), corners(boxes_of(near))) == 0)
        if len(own):
            named[own["track_id"][0]] = name.board
        else:
            missing.append(name.board)
    return named, missing
