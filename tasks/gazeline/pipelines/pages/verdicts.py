"""One sentence for each area, on which variant wins it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

CLEAR_LEAD = 0.07
"""The roots of two shares must differ by so much, as those of 1% and 2.9% do, or of 20% and 27%.

On that scale the model's error is about even. `benchmarks/held_out.py` has how often a lead holds.
"""


@dataclass(frozen=True)
class Verdict:
    area: str
    rows: dict[str, dict[str, Any]]
    """Of `area_table`, by variant."""
    winner: str | None
    sentence: str


def verdicts(table: pl.DataFrame, labels: Sequence[str]) -> list[Verdict]:
    found = []
    for own in table.partition_by("area"):
        rows = {row["variant"]: row for row in own.to_dicts()}
        winner, sentence = _decided(rows)
        if len(rows) > 1 and (without := [label for label in labels if label not in rows]):
            sentence = f"{sentence[:-1]}; it is not in {_listed(without, 'or')}."
        found.append(Verdict(own["area"][0], rows, winner, sentence))
    return found


def _decided(rows: dict[str, dict[str, Any]]) -> tuple[str | None, str]:
    """A figure is for those who have scrolled to its screenful, so only the earliest compete."""
    if len(rows) == 1:
        return None, f"Only {min(rows)} has it, so there is nothing to compare."
    screen = min(row["screen"] for row in rows.values())
    shares = {
        label: row["attention_share"] for label, row in rows.items() if row["screen"] == screen
    }
    best, *others = sorted(shares, key=shares.__getitem__, reverse=True)
    lower = [label for label in rows if label not in shares]
    scrolling = f"in {_listed(lower)}, viewers must scroll further to reach it" if lower else ""
    if not others:
        return best, f"{best} wins: {scrolling}."

    def leads(one: str, other: str) -> bool:
        return bool(shares[one] ** 0.5 - shares[other] ** 0.5 >= CLEAR_LEAD)

    level = [label for label in shares if not leads(best, label)]
    ending = f"; {scrolling}." if scrolling else "."
    if len(level) == 1:
        rest = _listed([f"{shares[label]:.1%} in {label}" for label in others])
        return best, f"{best} wins, with {shares[best]:.1%} of the attention against {rest}{ending}"
    behind = [label for label in others if all(leads(own, label) for own in level)]
    ahead = f", though they are ahead of {_listed(behind)}" if behind else ""
    return None, f"No winner: {_listed(level)} differ by less than the model's error{ahead}{ending}"


def _listed(words: Sequence[str], joint: str = "and") -> str:
    return f"{', '.join(words[:-1])} {joint} {words[-1]}" if len(words) > 1 else words[0]
