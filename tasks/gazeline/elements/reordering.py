"""Recognise a list whose items have changed places. That explains what happens within lists."""

from collections import defaultdict

from gazeline.elements.backdrops import PICTURES
from gazeline.elements.views import Change, Element, View

_ACROSS_THE_EDGE = ("off_screen", "on_screen")


def mark_reordered(
    changes: list[Change], pairs: list[tuple[Element, Element]], before: View, after: View
) -> None:
    """`pairs` are in the earlier capture's order."""
    listed = [change for change in changes if change.is_repeated]
    left, entered = (
        {own.element["slot"] for own in listed if own.reason == reason}
        for reason in _ACROSS_THE_EDGE
    )
    has_signs = left & entered or any(change.reason == "reordered" for change in changes)
    if has_signs or _is_out_of_order(pairs, after):
        for change in changes:
            if _goes_with_its_card(change, before, after):
                change.reason = "reordered"


def _is_out_of_order(pairs: list[tuple[Element, Element]], after: View) -> bool:
    """Only parts that differ from card to card can tell."""
    lists = defaultdict(list)
    for old, new in pairs:
        if old["words"] == new["words"] != "" and after.is_repeated(new):
            lists[new["slot"]].append(new)
    for parts in lists.values():
        places = [(part["screen"], part["start"]) for part in parts]
        if len({part["words"] for part in parts}) == len(parts) and places != sorted(places):
            return True
    return False


def _goes_with_its_card(change: Change, before: View, after: View) -> bool:
    element, reason = change.element, change.reason
    if reason in _ACROSS_THE_EDGE:  # A badge or an old price is on some cards only.
        return change.is_repeated or element["role"] in ("text", "link")
    if not change.is_repeated or change.change in ("disabled", "enabled"):
        return False
    if reason in ("removed", "added"):
        is_list_kept = 2 * after.slots[element["slot"]] > before.slots[element["slot"]]
        return is_list_kept and element["role"] in (*PICTURES, "icon")
    return reason is None or (
        reason in ("reworded", "figures") and before.count(element["words"]) > 0
    )
