"""A scored capture as it is compared, and one difference between two of them."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import polars as pl

from gazeline.elements.matching import HAS_OWN_NAME, once_each
from gazeline.elements.texts import squeezed
from gazeline.inputs.images import Rgb

REPEATED_FROM = 3
SLIVER_BELOW_PX = 24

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
        return (
            self.distinct.drop("ink", "covers").with_columns(has_own_name=HAS_OWN_NAME).to_dicts()
        )

    @cached_property
    def slots(self) -> Counter[str | None]:
        return Counter(row["slot"] for row in self.rows if row["slot"] and row["is_seen"])

    def count(self, words: str) -> int:
        """How often the page has them."""
        return self._squeezed.count(squeezed(words)) if words else 0

    def is_repeated(self, element: Element) -> bool:
        return self.slots[element["slot"]] >= REPEATED_FROM

    def keeps(self, element: Element, other: View) -> bool:
        """Whether this page has the words of the other's element as often as the other has."""
        return 0 < other.count(element["words"]) <= self.count(element["words"])

    def is_sliver(self, element: Element) -> bool:
        """Whether so little of it is above the screenshot's lower edge that nothing shows."""
        height = element["content_height"]
        is_at_edge = element["content_y"] + height >= len(self.image) - 1
        return bool(is_at_edge and element["is_faint"] and height < SLIVER_BELOW_PX)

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
