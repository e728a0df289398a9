"""Find the same elements on two captures of a page, and say which have changed."""

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col, lit, when

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX, boxes_of, pixel_corners

MOST_ELEMENTS = 4000
LEAST_RELATIVE_CHANGE = 0.2
# What speaks for a pair, the surest first. Place and size are each worth 1.
SAME_ID, SAME_TEXT, SAME_LOOKS = 20, 10, 4
NEAR_PX, LOOKS_TOLERANCE = 60, 10
HAS_OWN_NAME = col("selector").str.contains(r"^(.* >> )?#[^ ]+$") | (col("role") == "region")


def element_changes(
    before: pl.DataFrame, after: pl.DataFrame, images: tuple[Rgb, Rgb], min_change: float
) -> pl.DataFrame:
    """From the scored elements of each capture. Only those that either has ranked are reported."""
    sides = [_once_each(before), _once_each(after)]
    if max(map(len, sides)) > MOST_ELEMENTS:  # Every pair is weighed, so the last screenfuls go.
        screens = min(
            side["screen"].sort()[MOST_ELEMENTS] for side in sides if len(side) > MOST_ELEMENTS
        )
        sides = [side.filter(col("screen") < screens) for side in sides]
    old, new = match_elements(sides[0], sides[1], images)
    pairs = pl.DataFrame(
        {"at_before": old, "at_after": new}, {"at_before": pl.UInt32, "at_after": pl.UInt32}
    )
    for side, ending in zip(sides, ("_before", "_after"), strict=True):
        box = (col(f"content_{name}").alias(name) for name in BOX)
        own = side.select(
            "selector", "role", "text", "screen", "rank", *box, share="attention_share"
        )
        numbered = own.with_row_index("at").select(pl.all().name.suffix(ending))
        pairs = pairs.join(numbered, f"at{ending}", how="full", coalesce=True)
    step = col("share_after").fill_null(0) - col("share_before").fill_null(0)
    large = step.abs() >= pl.max_horizontal(
        LEAST_RELATIVE_CHANGE * pl.max_horizontal("share_before", "share_after"), min_change
    )
    change = (
        when(col("share_before").is_null()).then(lit("appeared"))
        .when(col("share_after").is_null()).then(lit("vanished"))
        .when(col("screen_before") != col("screen_after")).then(lit("moved"))
        .when(large).then(when(step > 0).then(lit("gained")).otherwise(lit("lost")))
    )  # fmt: skip
    latest = (
        pl.coalesce(f"{name}_after", f"{name}_before").alias(name)
        for name in ("selector", "role", "text")
    )
    return (
        pairs.filter(pl.any_horizontal(col("rank_before", "rank_after").is_not_null()))
        .with_columns(*latest, change=change, share_change=step)
        .drop_nulls("change")
        .sort(-col("share_change").abs(), "selector", "change")
    )


def match_elements(
    before: pl.DataFrame, after: pl.DataFrame, images: tuple[Rgb, Rgb]
) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The rows of each that are one element.

    A selector alone is weak evidence, because a new sibling hands it on to another element.
    """
    from scipy.optimize import linear_sum_assignment

    def same(value: pl.Expr) -> NDArray[np.bool_]:
        """Null is the same as nothing."""
        both = pl.concat([side.select(value) for side in (before, after)]).to_series()
        codes = both.rank("dense").cast(pl.Float32).to_numpy()
        return np.asarray(codes[: len(before), None] == codes[len(before) :])

    role, selector = col("role"), col("selector")
    same_id, same_role = (
        same(when(HAS_OWN_NAME).then(selector)),
        same(role.replace("button", "link")),
    )
    same_text = same(when(col("text") != "").then("text"))
    wordless = same(when(col("text") == "").then(0))
    a, b = (boxes_of(side, "content_").astype(np.float32) for side in (before, after))
    size = np.exp(-_distances(np.log1p(a[:, 2:]), np.log1p(b[:, 2:])))
    near = np.exp(-_distances(a[:, :2], b[:, :2]) / NEAR_PX)
    looks = np.exp(
        -_distances(_thumbnails(a, images[0]), _thumbnails(b, images[1])) / (27 * LOOKS_TOLERANCE)
    )
    same_selector = same(selector)
    evidence = (
        SAME_ID * same_id + SAME_TEXT * same_text + SAME_LOOKS * looks * wordless
        + size + near + same_role + 0.5 * same_selector
    )  # fmt: skip
    in_place = (
        (near * size > 0.5) | (same_selector & (size > 0.3)) | (wordless & (looks * size > 0.5))
    )
    evidence *= same_id | same_text | (same_role & in_place)
    old, new = linear_sum_assignment(evidence, maximize=True)
    paired = evidence[old, new] > 0
    return old[paired], new[paired]


def _once_each(elements: pl.DataFrame) -> pl.DataFrame:
    """An element counts on the first screenful that ranks it. Wrappers are left out."""
    unranked = col("rank").is_null()
    return (
        elements.filter(~unranked | (col("role") != "container"))
        .sort(unranked, "screen", "rank", maintain_order=True)
        .unique("selector", keep="first", maintain_order=True)
    )


def _distances(a: NDArray[np.float32], b: NDArray[np.float32]) -> NDArray[np.float32]:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(a, b, "cityblock"), np.float32)


def _thumbnails(boxes: NDArray[np.float32], image: Rgb) -> NDArray[np.float32]:
    """The colours of each box, in three by three cells."""
    cells = np.zeros((len(boxes), 27), np.float32)
    for at, (left, top, right, bottom) in enumerate(
        pixel_corners(boxes.astype(float), image.shape[1], len(image))
    ):
        if right > left and bottom > top:
            cells[at] = cv2.resize(
                image[top:bottom, left:right], (3, 3), interpolation=cv2.INTER_AREA
            ).ravel()
    return cells
