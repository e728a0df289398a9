"""Group one page's changes by their cause. What merely follows from a change goes with it."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from gazeline.elements.changes import Comparison
from gazeline.elements.naming import NOUNS
from gazeline.elements.texts import broken_token, new_words
from gazeline.elements.views import Change, Element, View

LEADING_RANKS, PUSHED_CONTROL_RANKS = 3, 5
LOWER_PART_FROM = 0.75
"""Of the first screenful. Any small addition may push off what lies there."""
LEADING_PICTURE_FROM = 0.03  # of the screenful
APART_PX, TALLEST_BAR_PX = 48, 160
_KINDS = {
    ("appeared", "added"): "appeared",
    ("appeared", "shown"): "appeared",
    ("appeared", "broken"): "broken_text",
    ("vanished", "removed"): "vanished",
    ("vanished", "invisible"): "invisible",
    ("vanished", "broken"): "broken_picture",
    ("text_changed", "broken"): "broken_text",
    ("text_changed", "disabled"): "disabled",
    ("text_changed", "figures"): "figures",
    ("text_changed", "reworded"): "text_changed",
    ("picture_changed", None): "picture_changed",
    ("disabled", None): "disabled",
    ("enabled", None): "enabled",
}
_ONE_A_PAGE = ("figures", "reordered", "invisible")
_MAY_PUSH = ("appeared", "vanished", "text_changed", "picture_changed")
_LOSSES = ("vanished", "invisible", "broken_picture", "disabled", "covered")


@dataclass
class Cause:
    kind: str
    changes: list[Change]
    """Its own, the weightiest first."""
    followers: list[Change] = field(default_factory=list)
    is_high: bool = False
    noun: str = ""
    effect: tuple[str, str] | None = None
    """`covered` or `pushed`, and the name of the weightiest element that it did that to."""

    @property
    def weight(self) -> float:
        return sum(max(change.shares) for change in self.changes)

    def likenesses(self) -> list[tuple[str, ...]]:
        """Causes of one kind on two pages of a site are one if they have any of these in common."""
        if self.kind in ("figures", "reordered", "shifted", "covered"):
            return [()]
        found: list[tuple[str, ...]] = []
        for change in self.changes[:2]:
            then, now = (own["words"] if own else "" for own in (change.before, change.after))
            if self.kind == "broken_text":
                found.append(("token", broken_token(then, now) or now))
            elif self.kind == "text_changed":
                found.append(("words", *new_words(then, now), "for", *new_words(now, then)))
            else:
                found.append(("text", change.element["text"]))
            is_headline = change.element["tag"] in ("h1", "h2")  # Each template has its own.
            found += [
                ("slot", slot)
                for slot in ["headline" if is_headline else change.element["slot"]]
                if slot
            ]
        return found


def causes_of(changes: list[Change], comparison: Comparison, screen_height: int) -> list[Cause]:
    """The most urgent first. Each change is in just one."""
    by_kind: dict[str | None, list[Change]] = defaultdict(list)
    for change in changes:
        by_kind[
            "reordered"
            if change.reason == "reordered"
            else _KINDS.get((change.change, change.reason))
        ].append(change)
    followers = _weightiest_first(by_kind.pop(None, []))
    causes = [
        Cause(str(kind), _weightiest_first(group))
        for kind, own in by_kind.items()
        for group in _clusters(str(kind), own)
    ]
    causes.sort(key=lambda cause: -cause.weight)

    def first(*kinds: str) -> Cause | None:
        return next((cause for kind in kinds for cause in causes if cause.kind == kind), None)

    covered = [change for change in followers if change.reason == "covered"]
    pushed = [change for change in followers if _left_first_screen(change)]
    told = set(map(id, covered + pushed))
    rest = [change for change in followers if id(change) not in told]
    for group, verb, kind, culprits in (
        (covered, "covered", "covered", ["appeared"]),
        (pushed, "pushed", "shifted", _MAY_PUSH),
    ):
        if not group:
            continue
        leading = [change for change in group if _is_leading(change, comparison, screen_height)]
        if cause := first(*culprits):
            cause.followers += group
        else:
            causes.append(cause := Cause(kind, group))
        if not cause.effect or (leading and not cause.is_high):
            cause.effect = verb, ((leading or group)[0].before or {})["text"]
        cause.is_high |= bool(leading)
    if rest and causes:
        max(causes, key=lambda cause: (cause.kind != "figures", cause.weight)).followers += rest
    elif rest:
        causes.append(Cause("shifted", rest))
    for cause in causes:
        if cause.kind in _LOSSES:
            cause.changes.sort(
                key=lambda change: not _is_leading(change, comparison, screen_height)
            )
            cause.is_high |= _is_leading(
                cause.changes[0], comparison, screen_height, len(cause.changes) == 1
            )
        cause.is_high |= cause.kind == "broken_text"
        cause.noun = _noun(cause, comparison.after)
    return sorted(causes, key=lambda cause: (not cause.is_high, -cause.weight))


def _weightiest_first(changes: list[Change]) -> list[Change]:
    """A person knows an element by its own words sooner than by a description."""
    return sorted(
        changes,
        key=lambda change: (
            len(change.element["words"]) < 2,
            -max(change.shares),
            change.element["selector"],
        ),
    )


def _clusters(kind: str, changes: list[Change]) -> list[list[Change]]:
    """Changes of one kind in one band of the page have one cause."""
    if kind in _ONE_A_PAGE or kind == "broken_text":
        return [changes] if kind in _ONE_A_PAGE else [[change] for change in changes]
    # The parts of a card may lie far apart.
    listed = [
        change for change in changes if change.is_repeated and kind in ("appeared", "vanished")
    ]
    changes = [change for change in changes if not (listed and change.is_repeated)]
    clusters: list[list[Change]] = []
    bottom = -float("inf")
    for change in sorted(changes, key=lambda change: change.element["content_y"]):
        if change.element["content_y"] > bottom + APART_PX:
            clusters.append([])
        clusters[-1].append(change)
        bottom = max(bottom, change.element["content_y"] + change.element["content_height"])
    return clusters + [listed] * bool(listed)


def _left_first_screen(change: Change) -> bool:
    has_left = change.reason == "off_screen" or change.change == "moved"
    return has_left and (change.before or {})["screen"] == 1


def _is_leading(
    change: Change, comparison: Comparison, screen_height: int, is_alone: bool = False
) -> bool:
    """Whether the page is the worse for losing it. `is_alone` says that nothing went with it."""
    old: Element = change.before or {}
    rank, is_control = old["rank"] or float("inf"), old["role"] in ("button", "field")
    is_signpost = bool(old["words"]) and (is_control or old["tag"] in ("h1", "h2"))
    if old["screen"] > 1:
        return rank <= LEADING_RANKS and is_signpost
    if _left_first_screen(change) and old["y"] + old["height"] > LOWER_PART_FROM * screen_height:
        is_top = (
            rank <= (PUSHED_CONTROL_RANKS if is_control else LEADING_RANKS) or old["tag"] == "h1"
        )
        return is_top and old["y"] + old["height"] <= screen_height and not change.is_repeated
    if change.is_repeated and change.reason == "removed" and not (is_signpost and is_alone):
        before, after = (view.slots[old["slot"]] for view in (comparison.before, comparison.after))
        if 2 * after > before:  # One card of many.
            return False
    least_px = LEADING_PICTURE_FROM * screen_height * comparison.before.image.shape[1]
    is_large = old["role"] == "image" and old["content_width"] * old["content_height"] >= least_px
    return rank <= LEADING_RANKS or is_signpost or is_large


def _noun(cause: Cause, after: View) -> str:
    element = cause.changes[0].element
    if cause.kind == "appeared":
        around = after.elements.filter(
            pl.col("start") <= element["start"],
            pl.col("end") >= element["end"],
            screen=element["screen"],
        )
        is_wide = pl.col("content_width") >= 0.9 * after.image.shape[1]
        told = sum(len(change.element["words"]) + 1 for change in cause.changes)
        if len(
            around.filter(
                is_wide,
                pl.col("height") <= TALLEST_BAR_PX,
                pl.col("words").str.len_chars() <= told + 5,
            )
        ):
            return "bar"
        if cause.effect and cause.effect[0] == "covered":
            return "pop-up"
    return str(NOUNS.get(element["role"], element["role"]))
