"""Leave the elements that the setting `ignore` names out of a page's changes."""

import numpy as np
from polars import col

from gazeline.browser.visit import SelectorMatches
from gazeline.elements.views import Change, Element
from gazeline.elements.watch_checks import is_within
from gazeline.pipelines.pages.comparing import Scored
from gazeline.regions.boxes import BOX, boxes_of, contains, corners


def without_ignored(
    changes: list[Change], before: Scored, after: Scored, ignore: list[str]
) -> list[Change]:
    """Shifts of attention go too, if nothing else is left to cause them."""
    if not ignore:
        return changes
    then, now = (
        list(filter(None, map(side.stimulus.selector_matches.get, ignore)))
        for side in (before, after)
    )
    # The earlier capture may be from before the setting. Then the element's place stands for it.
    starts = {(screen, start) for found in now for screen, start, _ in found["spans"]}
    is_match = [
        row in starts and len(then) < len(now) for row in after.elements["screen", "start"].rows()
    ]
    places = corners(boxes_of(after.elements))[is_match]

    def is_named(element: Element | None, matches: list[SelectorMatches]) -> bool:
        if element is None:
            return False
        is_by_id = element["selector"].split(" > ")[0] in ignore
        return is_by_id or any(is_within(element, found) for found in matches)

    def is_ignored(change: Change) -> bool:
        element = change.element
        if is_named(change.before, then) or is_named(change.after, now):
            return True
        if element["x"] is None:  # A line of the page's text, which is no element.
            rows = after.elements.filter(col("read").str.contains(element["words"], literal=True))
            return any(is_named(row, now) for row in rows.to_dicts())
        x, y, width, height = (element[f"content_{name}"] for name in BOX)
        centre = np.array([x + width / 2, y + height / 2] * 2)
        return not change.after and bool(contains(places, centre).any())

    kept = [change for change in changes if not is_ignored(change)]
    is_shift = (own.change in ("gained", "lost") or own.reason == "on_screen" for own in kept)
    return [] if len(kept) < len(changes) and all(is_shift) else kept
