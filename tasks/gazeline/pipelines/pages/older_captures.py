"""Compare with a capture of version 1, which differs from a later one even if the page does not.

It may show a consent banner, a layout for touch, a later slide or a page that is still loading. So
a change counts only where the pixels and the two pages' markup bear it out.
"""

import gzip
import html
import re

import cv2

from gazeline.elements.changes import Comparison
from gazeline.elements.texts import squeezed
from gazeline.elements.views import Change, Element
from gazeline.inputs.images import Rgb
from gazeline.pipelines.pages.stimulus import Stimulus
from gazeline.regions.boxes import BOX
from gazeline.store.content import ContentFiles

JPEG_ERROR = 40  # levels of 255
_WAITING = re.compile(r"(?i)\W*(loading|please wait|wird geladen|chargement|cargando|読み込み中)")


def look_alike(a: Rgb, b: Rgb) -> bool:
    """Whether they differ by no more than a JPEG may from its original."""
    if a.shape != b.shape or not a.size:
        return a.shape == b.shape
    one, other = (cv2.blur(own, (4, 4)) for own in (a, b))
    return bool(cv2.norm(one, other, cv2.NORM_INF) <= JPEG_ERROR)


def was_unfinished(before: Stimulus) -> bool:
    """Version 1 took a blank page, or one that was still loading, for a good one."""
    text = before.facts["text"]
    return not text or any(
        len(line) < 40 and _WAITING.match(line) for line in text.splitlines()[:30]
    )


def borne_out(
    changes: list[Change],
    comparison: Comparison,
    stimuli: tuple[Stimulus, Stimulus],
    files: ContentFiles,
) -> list[Change]:
    then, now = (
        _words_in(gzip.decompress(files.read(own.facts["html_path"])).decode()) for own in stimuli
    )
    has_banner = stimuli[1].facts["cookie_banner"] == "hidden"
    selectors = [set(view.elements["selector"]) for view in (comparison.before, comparison.after)]

    def looks_the_same(element: Element) -> bool:
        if element["x"] is None:
            return False
        x, y, width, height = (round(element[f"content_{name}"]) for name in BOX)
        a, b = (own.image[y : y + height, x : x + width] for own in stimuli)
        return look_alike(a, b)

    def is_real(change: Change) -> bool:
        old, new, element = change.before, change.after, change.element
        if change.change in ("gained", "lost", "moved") or looks_the_same(element):
            return False
        if change.reason in ("reordered", "off_screen", "on_screen", "shown"):
            return False
        is_exchange = change.reason in ("figures", "reworded") or change.change == "picture_changed"
        if is_exchange and stimuli[1].facts["is_lively"]:
            return False
        if change.reason == "covered" or (old and new and change.change == "vanished"):
            return True
        if element["words"] and element["role"] not in ("image", "media", "field"):
            words = [squeezed(side["words"]) for side in (old, new) if side]
            return any(then.count(own) != now.count(own) for own in words)
        is_on_both = all(element["selector"] in own for own in selectors)
        return not has_banner and is_on_both == (change.change == "picture_changed")

    real = list(filter(is_real, changes))
    if not real:
        return []
    follows = (
        own for own in changes if own.reason in (None, "off_screen", "on_screen") and not has_banner
    )
    return real + [own for own in follows if own.change != "picture_changed"]


def _words_in(markup: str) -> str:
    """Whether they show or not."""
    return squeezed(html.unescape(re.sub(r"<[^<>]*>", "", markup)))
