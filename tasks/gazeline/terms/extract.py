"""The one or two sentences that say most of what a page is about."""

import re
from collections.abc import Sequence

from gazeline.terminal import shortened
from gazeline.terms.page import Page

FIRST_SENTENCES, FEWEST_TOKENS, LONGEST = 60, 7, 320
_FULL_STOP = re.compile(r"[.!?。\uff01\uff1f][\"\u201d)」]?$")


def extract(page: Page, keys: Sequence[str]) -> str:
    """`keys` are the page's terms, the heaviest first. The second sentence must add new ones."""
    lines = list(zip(page.text.split("\n")[:FIRST_SENTENCES], page.keys.split("\n"), strict=False))
    sentences = [
        line for line in lines if _FULL_STOP.search(line[0]) and line[1].count(" ") > FEWEST_TOKENS
    ]
    sentences = list(dict.fromkeys(sentences or lines))
    worth, chosen = {f" {key} ": 1 / rank for rank, key in enumerate(keys, 1)}, list[int]()

    def value(at: int) -> float:
        held = sum(value for key, value in worth.items() if key in sentences[at][1])
        return float(held / (1 + at) ** 0.5)

    while len(chosen) < 2:
        room = LONGEST - sum(len(sentences[at][0]) for at in chosen)
        fitting = [
            at
            for at in range(len(sentences))
            if not chosen or (len(sentences[at][0]) < room and value(at))
        ]
        if not fitting:
            break
        chosen.append(max(fitting, key=value))
        worth = {key: value for key, value in worth.items() if key not in sentences[chosen[-1]][1]}
    joiner = "" if page.language == "ja" else " "
    return shortened(joiner.join(sentences[at][0] for at in sorted(chosen)), LONGEST)
