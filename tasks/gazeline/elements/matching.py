"""An element's identity: which rows of two captures of a page are one element.

Changes, watches and an element's history all go by it.
"""

import math
from collections.abc import Iterator

import cv2
import numpy as np
import polars as pl
from numpy.typing import NDArray
from polars import col, when

from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import boxes_of, corners, overlap_px, pixel_corners

MOST_WEIGHED = 1500
"""Every pair is weighed among so many elements at a time."""
MOST_LANDMARKS = 300
# What speaks for a pair, the surest first. Place and size are each worth 1.
SAME_TEXT, SAME_LOOKS, SAME_CARD = 10, 4, 4
NEAR_PX, LOOKS_TOLERANCE = 60, 10
# An id with a number in it is often counted up by a script, and passes on to a neighbour.
HAS_OWN_NAME = col("selector").str.contains(r"^(.* >> )?#[^ \d]+$") | (col("role") == "region")
_KIND = col("role").replace("button", "link")
_WORDS = when(col("words") != "").then("words")
# The screen's edge cuts a long text short.
_OPENING = when(col("words").str.len_chars() > 30).then(col("words").str.head(30))

Pairs = tuple[NDArray[np.intp], NDArray[np.intp]]


def once_each(elements: pl.DataFrame) -> pl.DataFrame:
    """An element counts on the first screenful that ranks it. Wrappers are left out."""
    unranked = col("rank").is_null()
    return (
        elements.with_row_index("order")
        .filter(~unranked | (col("role") != "container"))
        .sort(unranked, "screen", maintain_order=True)
        .unique("selector", keep="first", maintain_order=True)
        .sort("order")
        .drop("order")
    )


def match_elements(
    before: pl.DataFrame, after: pl.DataFrame, images: tuple[Rgb, Rgb] | None = None
) -> Pairs:
    """The rows of each that are one element: by id, by words, and then by looks and place.

    A selector alone is weak evidence, because a new sibling hands it on to another element.
    """
    old, new = (side.with_row_index("at") for side in (before, after))
    found = [np.empty((0, 2), np.intp)]
    for key in (when(HAS_OWN_NAME).then("selector"), pl.concat_str(_KIND, _WORDS), _OPENING):
        a, b = (
            side.select("at", key=key).drop_nulls().filter(col("key").is_unique())
            for side in (old, new)
        )
        pairs = a.join(b, "key", maintain_order="left")
        found.append(pairs["at", "at_right"].to_numpy())
        old, new = (
            old.join(pairs, "at", "anti", maintain_order="left"),
            new.join(pairs, how="anti", left_on="at", right_on="at_right", maintain_order="left"),
        )
    shifts = _shifts(
        old, *(side[rows] for side, rows in zip((before, after), np.vstack(found).T, strict=True))
    )
    old = old.with_columns(shift_x=shifts[:, 0], shift_y=shifts[:, 1])
    blocks = math.ceil(max(len(old), len(new)) / MOST_WEIGHED) if len(old) and len(new) else 0
    if blocks:
        repeated = pl.concat(
            own.filter(own.is_duplicated()) for own in (before["words"], after["words"])
        )
        old, new = _with_cards(old, before, repeated), _with_cards(new, after, repeated)
    for block in range(blocks):
        a, b = (
            side[len(side) * block // blocks : len(side) * (block + 1) // blocks]
            for side in (old, new)
        )
        rows, columns = _assigned(a, b, images)
        found.append(np.c_[a["at"].to_numpy()[rows], b["at"].to_numpy()[columns]])
    both = np.vstack(found).astype(np.intp)
    return both[:, 0], both[:, 1]


def _with_cards(elements: pl.DataFrame, page: pl.DataFrame, repeated: pl.Series) -> pl.DataFrame:
    """One of several with the same words is known by its `card`: the first words of its nearest
    ancestor that the page has only once, such as a product's name."""
    is_repeated = col("words").is_in(repeated.implode())
    first_words: dict[str, str] = {}
    for selector, words in page.filter(~is_repeated, col("words") != "")[
        "selector", "words"
    ].rows():
        for ancestor in _ancestors(selector):
            first_words.setdefault(ancestor, words)
    cards = [
        next(filter(None, map(first_words.get, _ancestors(selector))), None) if is_alike else None
        for selector, is_alike in elements.select(
            "selector", is_repeated & (col("words") != "")
        ).rows()
    ]
    return elements.with_columns(card=pl.Series(cards, dtype=pl.String))


def _ancestors(selector: str) -> Iterator[str]:
    while selector := selector.rpartition(" > ")[0]:
        yield selector


def _shifts(elements: pl.DataFrame, then: pl.DataFrame, now: pl.DataFrame) -> NDArray[np.float64]:
    """How far each has probably moved: as far as the nearest of those that are already matched."""
    a, b = (
        boxes_of(side, "content_")[:: len(then) // MOST_LANDMARKS + 1, :2] for side in (then, now)
    )
    if not (len(a) and len(elements)):
        return np.zeros((len(elements), 2))
    return np.asarray((b - a)[_distances(boxes_of(elements, "content_")[:, :2], a).argmin(axis=1)])


def _assigned(before: pl.DataFrame, after: pl.DataFrame, images: tuple[Rgb, Rgb] | None) -> Pairs:
    from scipy.optimize import linear_sum_assignment

    def same(value: pl.Expr) -> NDArray[np.bool_]:
        """Null is the same as nothing."""
        both = pl.concat([side.select(value) for side in (before, after)]).to_series()
        codes = both.rank("dense").cast(pl.Float32).to_numpy()
        return np.asarray(codes[: len(before), None] == codes[len(before) :])

    same_kind, same_text, same_selector = same(_KIND), same(_WORDS), same(col("selector"))
    wordless = same(when((col("words") == "") | col("role").is_in(["image", "media"])).then(0))
    a, b = (boxes_of(side, "content_") for side in (before, after))
    # The screen's edge may have cut what an element shows, but not its box.
    sizes = (a, b), (boxes_of(before), boxes_of(after))
    size = np.exp(
        -np.minimum(*(_distances(np.log1p(x[:, 2:]), np.log1p(y[:, 2:])) for x, y in sizes))
    )
    # Among fields or icons that are alike, the one that moved with its neighbours is the likelier.
    moved = a[:, :2] + before["shift_x", "shift_y"].to_numpy()
    apart_px = np.minimum(_distances(moved, b[:, :2]), _distances(a[:, :2], b[:, :2]) + NEAR_PX / 4)
    near = np.exp(-apart_px / NEAR_PX)
    looks = np.zeros_like(near)
    if images and wordless.any():
        looks = wordless * np.exp(
            -_distances(_thumbnails(a, images[0]), _thumbnails(b, images[1]))
            / (27 * LOOKS_TOLERANCE)
        )
    same_card = same(col("card"))
    other_card = same(when(col("card").is_not_null()).then(0)) & ~same_card
    evidence = SAME_TEXT * same_text + SAME_LOOKS * looks + SAME_CARD * (same_card & same_text)
    evidence += size + near + same_kind + 0.5 * same_selector
    overlaps = same(col("tag")) & (overlap_px(corners(a)[:, None], corners(b)) > 0)
    in_place = (near * size > 0.5) | (looks * size > 0.5) | (same_selector & (size > 0.3))
    stays = same_kind & (in_place | (overlaps & (same_selector | ~wordless)))
    evidence *= (same_text & ~other_card) | stays
    # Squared, so that one sure pair outweighs two doubtful ones.
    old, new = linear_sum_assignment(evidence**2, maximize=True)
    paired = evidence[old, new] > 0
    return old[paired], new[paired]


def _distances(a: NDArray[np.float64], b: NDArray[np.float64]) -> NDArray[np.float32]:
    from scipy.spatial.distance import cdist

    return np.asarray(cdist(a, b, "cityblock"), np.float32)


def _thumbnails(boxes: NDArray[np.float64], image: Rgb) -> NDArray[np.float64]:
    """The colours of each box, in three by three cells."""
    cells = np.zeros((len(boxes), 27))
    for at, (left, top, right, bottom) in enumerate(
        pixel_corners(boxes, image.shape[1], len(image))
    ):
        if right > left and bottom > top:
            cells[at] = cv2.resize(
                image[top:bottom, left:right], (3, 3), interpolation=cv2.INTER_AREA
            ).ravel()
    return cells
