"""Whether a watched element gets the attention that it should."""

from typing import Any

import polars as pl
from polars import col

from gazeline.browser.visit import SelectorMatches
from gazeline.elements.changes import Comparison
from gazeline.elements.detecting import DETECTED
from gazeline.elements.texts import squeezed
from gazeline.elements.views import Element
from gazeline.elements.watches import Watch
from gazeline.regions.seen import seen_probability

MOST_MATCHES = 200


def check_watch(
    watch: Watch, elements: pl.DataFrame, found: SelectorMatches | None
) -> dict[str, Any]:
    """Columns of `watches`. Without matches, the selector must be an element's own."""
    if found is None:
        spans = elements.filter(selector=watch.selector)["screen", "start", "end"].rows()
        if not spans and ((elements["role"] != "region") & (elements["tag"] != DETECTED)).any():
            return {"status": "not_checked"}
        found = {"matches": len(spans), "spans": list(map(list, spans))}
    first = found["spans"][:MOST_MATCHES]
    judged = [_judged(watch, own) for span in first if (own := _measure(elements, *span))]
    if not judged:
        status = {None: "bad_selector", 0: "no_match"}.get(found["matches"], "hidden")
        return {"status": status, "matches": found["matches"]}
    best = max(
        judged, key=lambda row: (row["status"] == "ok", -row["screen"], row["attention_share"])
    )
    return best | {"matches": found["matches"]}


def is_replaced(
    before: SelectorMatches | None, after: SelectorMatches | None, comparison: Comparison
) -> bool:
    """Whether a selector's one element has gone, and a neighbour now matches in its place."""
    if not (before and after and before["matches"] == after["matches"] == 1):
        return False
    ends = [(is_within(old, before), is_within(new, after)) for old, new in comparison.pairs]
    stayed = any(was_in for was_in, _ in ends)
    return bool(before["spans"]) and not stayed and (False, True) in ends


def is_within(element: Element, found: SelectorMatches) -> bool:
    """Whether it is one of a selector's matches, or a part of one."""
    return any(
        screen == element["screen"] and start <= element["start"] < end
        for screen, start, end in found["spans"]
    )


def _judged(watch: Watch, measured: dict[str, Any]) -> dict[str, Any]:
    faults = {
        "disabled": measured.pop("is_disabled") and watch.enabled,
        "wrong_text": squeezed(watch.text or "") not in squeezed(measured["text"]),
        "low_contrast": (measured["contrast"] or 1) < (watch.min_contrast or 1),
        "low_share": measured["attention_share"] < (watch.min_share or 0),
        "low_seen": measured["seen_probability"] < (watch.min_seen or 0),
        "low_rank": watch.max_rank and (measured["rank"] or watch.max_rank + 1) > watch.max_rank,
    }
    status = next((name for name, is_at_fault in faults.items() if is_at_fault), "ok")
    return measured | {"status": status, "text": measured["text"][:200]}


def _measure(elements: pl.DataFrame, screen: int, start: int, end: int) -> dict[str, Any] | None:
    """None if it cannot be seen. Its rank is the best of itself, its parts and its wholes."""
    kin = elements.filter(col("screen") == screen, col("start") < end, col("end") > start)
    inside = kin.filter(col("start") >= start).sort("start")
    outermost = inside.filter(col("start") >= col("end").cum_max().shift(1, fill_value=0))
    things = inside.filter(col("role") != "container")
    # A wrapper is seen by what it holds, however much of its empty box is covered.
    seen = (things if len(things) else outermost).filter("is_seen")
    if seen.is_empty() or (inside["role"][0] != "container" and not outermost["is_seen"].any()):
        return None
    leading = seen.drop_nulls("rank") if seen["rank"].count() else seen
    controls = kin.filter(col("role").is_in(["button", "field", "link"]))
    wholes = kin.filter((col("start") >= start) | ~col("is_ground"))
    share = min(1, outermost["whole_share"].sum())
    return {
        "screen": screen,
        "attention_share": share,
        "seen_probability": seen_probability(share),
        "rank": wholes["rank"].min(),
        "text": " ".join(outermost["read"]),
        "contrast": leading["contrast"].min(),
        "is_disabled": "disabled" in controls["condition"],
    }
