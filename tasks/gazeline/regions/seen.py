"""The chance that a viewer looks at a box at all, from the box's share of attention."""

from typing import Any

# Fitted to FiWI's single viewers, on maps of held-out pages. A viewer makes some 19 fixations in
# 5 s, but they come in clusters, and so count as fewer draws.
DRAWS, POWER, VIEWING_S = 8.1, 0.87, 5


def seen_probability(share: Any, seconds: Any = VIEWING_S) -> Any:
    """The chance of a fixation in that time, for a number, an array or a Polars expression."""
    return 1 - (1 - share**POWER) ** (DRAWS * seconds / VIEWING_S)


def share_in_words(share: float) -> str:
    return f"{share:.1%}, seen by {seen_probability(share):.0%}"
