"""Whether a watched element gets the attention that it should."""

from typing import Any

import polars as pl
from polars import col

from gazeline.browser.visit import SelectorMatches
from gazeline.elements.watches import Watch

MOST_MATCHES = 200


def check_watch(
    watch: Watch, elements: pl.DataFrame, found: SelectorMatches | None
) -> dict[str, Any]:
    """Columns of `watches`. Without matches, the selector must be an element's own."""
    if found is None:
        spans = elements.filter(selector=watch.selector)["screen", "start", "end"].rows()
        if not spans and (elements["role"] != "region").any():
            return {"status": "not_checked"}
        found = {"matches": len(spans), "spans": list(map(list, spans))}
    if not found["spans"]:
        status = {None: "bad_selector", 0: "no_match"}.get(found["matches"], "hidden")
        return {"status": status, "matches": found["matches"]}
    judged = [_judged(watch, _measure(elements, *span)) for span in found["spans"][:MOST_MATCHES]]
    best = max(
        judged, key=lambda row: (row["status"] == "ok", -row["screen"], row["attention_share"])
    )
    return best | {"matches": found["matches"]}


def _judged(watch: Watch, measured: dict[str, Any]) -> dict[str, Any]:
    low_share = measured["attention_share"] < (watch.min_share or 0)
    low_rank = watch.max_rank and (measured["rank"] or watch.max_rank + 1) > watch.max_rank
    return measured | {"status": "low_share" if low_share else "low_rank" if low_rank else "ok"}


def _measure(elements: pl.DataFrame, screen: int, start: int, end: int) -> dict[str, Any]:
    """Its rank is the best among itself, its parts, and what it is a part of."""
    kin = elements.filter(col("screen") == screen, col("start") < end, col("end") > start)
    inside = kin.filter(col("start") >= start).sort("start")
    outermost = inside.filter(col("start") >= col("end").cum_max().shift(1, fill_value=0))
    return {
        "screen": screen,
        "attention_share": min(1, outermost["attention_share"].sum()),
        "rank": kin["rank"].min(),
        "text": " ".join(outermost["text"])[:200],
    }
