"""Two captures side by side under their heat maps, with what changed outlined on each."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from gazeline.drawing import marks
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX, pixel_corners
from gazeline.regions.seen import share_in_words

GAP_PX, HEADING_PX, LABEL_PX, MOST_MARKS = 24, 56, 24, 8
COLOURS = {"appeared": (0, 133, 102), "gained": (0, 133, 102), "moved": marks.OTHERS}


def change_map(
    heatmaps: Sequence[Rgb], tops_px: Sequence[int], titles: Sequence[str], changes: pl.DataFrame
) -> Rgb:
    """`changes` are rows of `element_changes`, the main one first. Each has one number on both."""
    height, width = max(map(len, heatmaps)), sum(heatmap.shape[1] for heatmap in heatmaps)
    canvas = np.full(
        (height + HEADING_PX + GAP_PX, width + 3 * GAP_PX, 3), (243, 244, 248), np.uint8
    )
    left, numbered = GAP_PX, changes.head(MOST_MARKS).with_row_index("number", 1)
    for picture, top, title, side in zip(
        heatmaps, tops_px, titles, ("before", "after"), strict=True
    ):
        shown = _marked(picture, top, numbered.drop_nulls(f"x_{side}"), side)
        canvas[HEADING_PX : HEADING_PX + len(shown), left : left + shown.shape[1]] = shown
        baseline, room_px = HEADING_PX - 18, shown.shape[1]
        marks.write(canvas, title, left, baseline, marks.INK, size=24, weight=700, room_px=room_px)
        left += shown.shape[1] + GAP_PX
    return canvas


def _marked(picture: Rgb, top_px: int, changes: pl.DataFrame, side: str) -> Rgb:
    canvas, taken = picture.copy(), np.zeros(picture.shape[:2], bool)
    boxes = changes.select(f"{name}_{side}" for name in BOX).to_numpy() - (0, top_px, 0, 0)
    edges = pixel_corners(boxes, canvas.shape[1], len(canvas)).tolist()
    shown = [
        (box, row) for box, row in zip(edges, changes.to_dicts(), strict=True) if box[3] > box[1]
    ]
    for box, row in shown:
        marks.outline(canvas, box, COLOURS.get(row["change"], marks.TOP_THREE), 3)
    for (left, top, right, _), row in shown:
        change, share = row["change"], share_in_words(row[f"share_{side}"])
        before = f"vanished, had {share}" if change == "vanished" else f"had {share}"
        what = row["reason"] if change == "vanished" else change.replace("_", " ")
        words = f"{row['number']}.  " + (before if side == "before" else f"{what}, now {share}")
        width = marks.text_width(words, 17, 700) + 14
        # Beside a small box, where it covers no neighbour above.
        x, y = (right + 5, top - 3) if right - left < 220 else (left - 4, top - LABEL_PX - 3)
        x, y = max(0, min(x, canvas.shape[1] - width)), max(0, min(y, len(canvas) - LABEL_PX))
        if not taken[place := np.s_[y : y + LABEL_PX, x : x + width]].any():
            canvas[place], taken[place] = COLOURS.get(change, marks.TOP_THREE), True
            marks.write(canvas, words, x + 7, y + 18, marks.WHITE, size=17, weight=700)
    return canvas
