"""What a change of words means: a fault in a template, or only a date or a counter."""

import re
from collections import Counter

_SURELY_BROKEN = re.compile(
    r"(?<![A-Za-z])NaN(?![a-z])|\[object \w+\]|\{\{.{0,80}?\}\}"
    r"|\{%.{0,80}?%\}|\$\{.{0,80}?\}|<%.{0,80}?%>"
    r"|Invalid Date|[$€£¥]\s?-?Infinity|(?i:translation missing)|\ufffd|Ã[\xa0-\xbf]|â€"
)
_MAY_BE_PROSE = re.compile(r"(?<![A-Za-z])(undefined|null)(?![a-z])")
FEW_WORDS = 4
_FIGURES = re.compile(
    r"(?i)\d[\d,.:/-]*(st|nd|rd|th|[km]\b)?|\b(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|"
    r"aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?|(mon|tues?|wed(nes)?|thu(rs)?|fri|sat(ur)?|sun)(day)?|"
    r"(second|minute|hour|day|week|month|year)s?|today|yesterday|ago|[ap]m|an?)\b|s\b|\W"
)
_PRICE = re.compile(r"[$€£¥₹]\s?\d[\d,.]*|\d[\d,.]*\s?(?:[€円]|kr|zł|USD|EUR|GBP|CHF)")


def squeezed(text: str) -> str:
    """The same however the page breaks its lines and sets its case."""
    return "".join(text.split()).casefold()


def new_words(before: str, after: str) -> list[str]:
    return list((Counter(after.split()) - Counter(before.split())).elements())


def broken_token(before: str, after: str) -> str | None:
    """What a script or a template has left in the new text. `undefined` in new prose is a word."""
    has_few_new = len(new_words(before, after)) <= FEW_WORDS
    for pattern in (_SURELY_BROKEN, *[_MAY_BE_PROSE] * has_few_new):
        if added := Counter(own[0] for own in pattern.finditer(after)) - Counter(
            own[0] for own in pattern.finditer(before)
        ):
            return next(iter(added))
    return None


def differ_in_figures(before: str, after: str) -> bool:
    """Whether only dates, times and counts differ. A price is neither."""
    same_prices = _PRICE.findall(before) == _PRICE.findall(after)
    return same_prices and _FIGURES.sub("", before) == _FIGURES.sub("", after)
