"""Say which elements differ between two captures of a page, and how that came about."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from gazeline.elements.matching import HAS_OWN_NAME, match_elements, once_each
from gazeline.elements.picture_changes import is_swapped
from gazeline.elements.texts import broken_token, differ_in_figures, squeezed
from gazeline.inputs.images import Rgb
from gazeline.regions.boxes import BOX

LEAST_RELATIVE_CHANGE = 0.2
REPEATED_FROM = 3
SLIVER_BELOW_PX = 24
MOST_BROKEN_LINES = 20
_READ = [
    "selector",
    "tag",
    "role",
    "text",
    "words",
    "screen",
    "rank",
    "slot",
    "condition",
    "start",
    "end",
]
_READ += [
    "is_seen",
    "is_faint",
    "is_backdrop",
    "visible_share",
    "attention_share",
    *BOX,
    *(f"content_{name}" for name in BOX),
]

Element = dict[str, Any]


@dataclass(frozen=True)
class View:
    """One capture, scored."""

    elements: pl.DataFrame
    image: Rgb
    text: str = ""
    """Of the whole page, on the screen or not."""
    unseen: Mapping[str, str] = field(default_factory=dict)

    @cached_property
    def distinct(self) -> pl.DataFrame:
        return once_each(self.elements)

    @cached_property
    def rows(self) -> list[Element]:
        return self.distinct.select(*_READ, has_own_name=HAS_OWN_NAME).to_dicts()

    @cached_property
    def slots(self) -> Counter[str | None]:
        return Counter(row["slot"] for row in self.rows if row["slot"] and row["is_seen"])

    def count(self, words: str) -> int:
        """How often the page has them."""
        return self._squeezed.count(squeezed(words)) if words else 0

    def why_unseen(self, element: Element) -> str | None:
        return self._unseen.get(squeezed(element["words"])) or self._unseen.get(element["slot"])

    @cached_property
    def _squeezed(self) -> str:
        return squeezed(self.text)

    @cached_property
    def _unseen(self) -> dict[str, str]:
        return {squeezed(words): why for words, why in self.unseen.items()}


@dataclass
class Change:
    change: str
    reason: str | None
    before: Element | None
    after: Element | None
    is_repeated: bool = False
    """It is one of several alike, as in a list of cards."""

    @property
    def element(self) -> Element:
        """As it was last known."""
        return (self.before if self.change == "vanished" else self.after) or {}

    @property
    def shares(self) -> list[float]:
        return [own["attention_share"] if own else 0 for own in (self.before, self.after)]


class Comparison:
    def __init__(self, before: View, after: View) -> None:
        self.before, self.after = before, after
        old, new = match_elements(before.distinct, after.distinct, (before.image, after.image))
        pairs = sorted(zip(old.tolist(), new.tolist(), strict=True))
        kept = [
            (a, b) for a, b in pairs if not self._only_share_a_place(before.rows[a], after.rows[b])
        ]
        self.pairs = [(before.rows[a], after.rows[b]) for a, b in kept]
        self._gone, self._come = (
            [
                view.rows[at]
                for at in sorted(set(range(len(view.rows))) - {pair[side] for pair in kept})
            ]
            for side, view in enumerate((before, after))
        )

    def changes(self, min_change: float) -> list[Change]:
        """Of the elements that either capture ranks, and broken text anywhere."""
        found = [self._of_pair(old, new, min_change) for old, new in self.pairs]
        gone = _unmatched(self._gone, self.before, self.after, self.pairs)
        come = _unmatched(self._come, self.after, self.before, [pair[::-1] for pair in self.pairs])
        found += [Change("vanished", reason, old, None) for old, reason in gone]
        for new, reason in come:
            reason = {"removed": "added", "off_screen": "on_screen"}.get(reason, "shown")
            is_broken = reason == "added" and broken_token("", new["words"])
            found.append(Change("appeared", "broken" if is_broken else reason, None, new))
        changes = [
            own
            for own in found
            if own and any(side and side["rank"] for side in (own.before, own.after))
        ]
        for change in changes:
            view = self.before if change.change == "vanished" else self.after
            change.is_repeated = view.slots[change.element["slot"]] >= REPEATED_FROM
        self._mark_reordered(changes)
        at_the_edge = (
            own.reason in ("off_screen", "on_screen")
            and own.element["role"] in ("text", "link")
            and max(own.shares) < min_change
            for own in changes
        )
        changes = [] if all(at_the_edge) else changes
        return changes + list(self._broken_lines(changes))

    def _only_share_a_place(self, old: Element, new: Element) -> bool:
        """One was removed and the next moved up, or one was put before the other."""
        a, b = squeezed(old["words"]), squeezed(new["words"])
        if a in b or b in a or (old["has_own_name"] and old["selector"] == new["selector"]):
            return False
        stays, was_there = (
            _stays(old, self.before, self.after),
            _stays(new, self.after, self.before),
        )
        is_hidden = self.after.why_unseen(old) and not self.before.why_unseen(old)
        is_listed = self.before.slots[old["slot"]] >= REPEATED_FROM and old["slot"] == new["slot"]
        is_other = stays and was_there and old["slot"] != new["slot"]
        return is_other or (stays != was_there and bool(is_hidden or not is_listed))

    def _of_pair(self, old: Element, new: Element, min_change: float) -> Change | None:
        def change(name: str, reason: str | None = None) -> Change:
            return Change(name, reason, old, new)

        if not new["is_seen"] and _is_sliver(new, self.after):
            return change("vanished", "off_screen")
        if not old["is_seen"] and _is_sliver(old, self.before):
            return change("appeared", "on_screen")
        if not new["is_seen"]:
            return change(
                "vanished",
                "covered"
                if new["visible_share"] not in (None, 1) or not new["is_faint"]
                else "invisible",
            )
        if not old["is_seen"]:
            return change("appeared", "shown")
        conditions = old["condition"], new["condition"]
        if conditions == ("", "broken"):
            return change("vanished", "broken")
        is_disabled = conditions == ("", "disabled")
        if (
            old["words"] != new["words"]
            and new["role"] not in ("image", "media", "region")
            and (reason := self._reworded(old, new))
        ):
            return change(
                "text_changed", "disabled" if is_disabled and reason != "broken" else reason
            )
        if is_disabled or conditions == ("disabled", ""):
            return change("disabled" if is_disabled else "enabled")
        if (
            new["role"] == "image"
            and (old["rank"] or new["rank"])
            and is_swapped((old, new), (self.before.image, self.after.image))
        ):
            return change("picture_changed")
        if old["screen"] != new["screen"]:
            return change("moved")
        shares = old["attention_share"], new["attention_share"]
        if abs(shares[1] - shares[0]) >= max(LEAST_RELATIVE_CHANGE * max(shares), min_change):
            return change("gained" if shares[1] > shares[0] else "lost")
        return None

    def _reworded(self, old: Element, new: Element) -> str | None:
        """None where only more or less of the same text is in view."""
        a, b = old["words"], new["words"]
        if squeezed(a) == squeezed(b):
            return None
        counts = [(self.before.count(words), self.after.count(words)) for words in (a, b)]
        if (
            new["role"] != "field"
            and new["tag"] != "input"
            and self.after.text
            and all(then == now for then, now in counts)
        ):
            is_other = counts[0][0] and counts[1][0] and a not in b and b not in a
            return "reordered" if is_other else None
        return (
            "broken" if broken_token(a, b) else "figures" if differ_in_figures(a, b) else "reworded"
        )

    def _mark_reordered(self, changes: list[Change]) -> None:
        """Once a list is seen to be in another order, that explains what happens within lists."""
        places = defaultdict(list)
        for old, new in self.pairs:
            if (
                old["words"] == new["words"] != ""
                and self.after.slots[new["slot"]] >= REPEATED_FROM
            ):
                places[new["slot"]].append((new["words"], new["screen"], new["start"]))
        unique = (
            [place[1:] for place in own]
            for own in places.values()
            if len({place[0] for place in own}) == len(own)
        )
        left, entered = (
            {own.element["slot"] for own in changes if own.is_repeated and own.reason == reason}
            for reason in ("off_screen", "on_screen")
        )
        if (
            left & entered
            or any(own != sorted(own) for own in unique)
            or any(own.reason == "reordered" for own in changes)
        ):
            for change in changes:
                is_passive = (
                    change.reason in (None, "off_screen", "on_screen")
                    and "abled" not in change.change
                )
                was_there = change.reason in ("reworded", "figures") and self.before.count(
                    change.element["words"]
                )
                # A badge or an old price is on some cards only, and goes where its card goes.
                is_carried = change.reason in ("off_screen", "on_screen") and change.element[
                    "role"
                ] in ("text", "link")
                slot = change.element["slot"]
                is_exchanged = change.reason in ("removed", "added") and change.element["role"] in (
                    "image",
                    "media",
                    "icon",
                )
                is_passive |= is_exchanged and 2 * self.after.slots[slot] > self.before.slots[slot]
                if is_carried or (change.is_repeated and (is_passive or was_there)):
                    change.reason = "reordered"

    def _broken_lines(self, known: list[Change]) -> Iterator[Change]:
        """Broken text in what has no rank, or lies below the captured screenfuls."""
        told = squeezed(" ".join(own.element["words"] for own in known if own.reason == "broken"))
        old_lines, count = set(self.before.text.splitlines()), 0
        had = Counter(
            broken_token("", line) for line in old_lines - set(self.after.text.splitlines())
        )
        for line in dict.fromkeys(self.after.text.splitlines() if self.before.text else ()):
            token = None if line in old_lines else broken_token("", line)
            if (
                token
                and not had[token]
                and squeezed(token) not in told
                and (count := count + 1) <= MOST_BROKEN_LINES
            ):
                words = " ".join(line.split())[:500]
                element = dict.fromkeys(_READ) | {
                    "selector": f"body ({count})",
                    "role": "text",
                    "attention_share": 0.0,
                }
                yield Change(
                    "text_changed", "broken", None, element | {"text": words, "words": words}
                )


def _is_sliver(element: Element, view: View) -> bool:
    """Whether so little of it is above the screenshot's lower edge that nothing of it shows."""
    is_at_edge = element["content_y"] + element["content_height"] >= len(view.image) - 1
    return bool(is_at_edge and element["is_faint"] and element["content_height"] < SLIVER_BELOW_PX)


def _stays(element: Element, own: View, other: View) -> bool:
    """Whether the other capture's page has its words as often."""
    return 0 < own.count(element["words"]) <= other.count(element["words"])


def _unmatched(
    elements: list[Element], own: View, other: View, pairs: list[tuple[Element, Element]]
) -> Iterator[tuple[Element, str]]:
    """Why the other capture lacks each: `removed`, `off_screen`, `covered` or `invisible`."""
    ranked = [element for element in elements if element["rank"]]
    moves = np.array(
        [(old["x"], old["y"], new["y"] - old["y"]) for old, new in pairs if old["rank"]]
        or [(0, 0, 0)]
    )
    bottom = len(other.image)
    off_from = min(
        (
            element["y"]
            for element in ranked
            if _stays(element, own, other) and not other.why_unseen(element)
        ),
        default=np.inf,
    )
    for element in ranked:
        nearest = np.abs(moves[:, :2] - (element["x"], element["y"])).sum(axis=1).argsort()[:3]
        is_pushed = element["y"] + moves[nearest, 2].max() >= bottom - 8
        why = other.why_unseen(element)
        if why and why != own.why_unseen(element) and not is_pushed:
            yield element, why
        elif element["role"] not in ("image", "media", "field") and own.count(element["words"]):
            yield element, "off_screen" if _stays(element, own, other) else "removed"
        else:  # The page's text does not have it, so its neighbours must tell.
            yield (
                element,
                "off_screen"
                if is_pushed or off_from <= element["y"] + element["height"]
                else "removed",
            )
