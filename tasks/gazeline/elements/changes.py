"""Say which elements differ between two captures of a page, and how that came about."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from gazeline.elements.backdrops import PICTURES
from gazeline.elements.matching import match_elements
from gazeline.elements.picture_changes import is_swapped
from gazeline.elements.reordering import mark_reordered
from gazeline.elements.texts import broken_token, differ_in_figures, squeezed
from gazeline.elements.views import Change, Element, View

LEAST_RELATIVE_CHANGE = 0.2
MOST_BROKEN_LINES = 20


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
            change.is_repeated = view.is_repeated(change.element)
        mark_reordered(changes, self.pairs, self.before, self.after)
        at_the_edge = (
            own.reason in ("off_screen", "on_screen")
            and own.element["role"] in ("text", "link")
            and max(own.shares) < min_change
            for own in changes
        )
        changes = [] if all(at_the_edge) else changes
        return changes + list(_broken_lines(changes, self.before.text, self.after.text))

    def _only_share_a_place(self, old: Element, new: Element) -> bool:
        """One was removed and the next moved up, or one was put before the other."""
        a, b = squeezed(old["words"]), squeezed(new["words"])
        if a in b or b in a or (old["has_own_name"] and old["selector"] == new["selector"]):
            return False
        stays, was_there = (
            self.after.keeps(old, self.before),
            self.before.keeps(new, self.after),
        )
        is_hidden = self.after.why_unseen(old) and not self.before.why_unseen(old)
        is_listed = self.before.is_repeated(old) and old["slot"] == new["slot"]
        is_other = stays and was_there and old["slot"] != new["slot"]
        return is_other or (stays != was_there and bool(is_hidden or not is_listed))

    def _of_pair(self, old: Element, new: Element, min_change: float) -> Change | None:
        def change(name: str, reason: str | None = None) -> Change:
            return Change(name, reason, old, new)

        if not new["is_seen"] and self.after.is_sliver(new):
            return change("vanished", "off_screen")
        if not old["is_seen"] and self.before.is_sliver(old):
            return change("appeared", "on_screen")
        if not new["is_seen"]:
            is_invisible = new["is_faint"] and new["visible_share"] in (None, 1)
            return change("vanished", "invisible" if is_invisible else "covered")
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


def _broken_lines(known: list[Change], before: str, after: str) -> Iterator[Change]:
    """Broken text in what has no rank, or lies below the captured screenfuls."""
    told = squeezed(" ".join(own.element["words"] for own in known if own.reason == "broken"))
    old, new = set(before.splitlines()), dict.fromkeys(after.splitlines() if before else ())
    had = {None, *(broken_token("", line) for line in old - new.keys())}
    tokens = ((line, broken_token("", line)) for line in new if line not in old)
    lines = [
        line for line, token in tokens if token not in had and squeezed(token or "") not in told
    ]
    for number, line in enumerate(lines[:MOST_BROKEN_LINES], 1):
        words, element = " ".join(line.split())[:500], defaultdict[str, Any](lambda: None)
        element |= {"selector": f"body ({number})", "role": "text"}
        element |= {"attention_share": 0.0, "seen_probability": 0.0}
        yield Change("text_changed", "broken", None, element | {"text": words, "words": words})


def _unmatched(
    elements: list[Element], own: View, other: View, pairs: list[tuple[Element, Element]]
) -> Iterator[tuple[Element, str]]:
    """Why the other capture lacks each: `removed`, `off_screen`, `covered` or `invisible`."""
    ranked = [element for element in elements if element["rank"]]
    shifts = [(old["x"], old["y"], new["y"] - old["y"]) for old, new in pairs if old["rank"]]
    moves, bottom = np.array(shifts or [(0, 0, 0)]), len(other.image)
    gone_off = [each for each in ranked if other.keeps(each, own) and not other.why_unseen(each)]
    off_from = min((each["y"] for each in gone_off), default=np.inf)
    for element in ranked:
        nearest = np.abs(moves[:, :2] - (element["x"], element["y"])).sum(axis=1).argsort()[:3]
        is_pushed = element["y"] + moves[nearest, 2].max() >= bottom - 8
        why = other.why_unseen(element)
        if why and why != own.why_unseen(element) and not is_pushed:
            yield element, why
            continue
        if element["role"] not in (*PICTURES, "field") and own.count(element["words"]):
            is_off = other.keeps(element, own)
        else:  # The page's text does not have it, so its neighbours must tell.
            is_off = is_pushed or off_from <= element["y"] + element["height"]
        yield element, "off_screen" if is_off else "removed"
