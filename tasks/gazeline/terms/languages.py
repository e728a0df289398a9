"""The languages that Gazeline reads. A new one is a tokeniser, its word lists and a line here."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from gazeline.errors import InputError
from gazeline.terms import english, japanese
from gazeline.terms.lexicon import stop_words
from gazeline.terms.phrases import key_streams

SAMPLE_CHARACTERS = 4000
FUNCTION_WORDS_OF_ENGLISH = 0.2  # Prose has twice that share, and German or French half.


@dataclass(frozen=True)
class Language:
    code: str
    tokenise: Callable[[pl.Series], pl.DataFrame]
    joiner: str
    """What stands between the words of a compound."""

    def streams(self, texts: Sequence[str]) -> list[str]:
        return key_streams(self.tokenise(pl.Series(texts, dtype=pl.String)), len(texts))


LANGUAGES = {
    "en": Language("en", english.tokenise, " "),
    "ja": Language("ja", japanese.tokenise, ""),
}


def language_named(code: str) -> Language:
    if (plain := _primary(code)) not in LANGUAGES:
        raise InputError(f"There is no language {code!r}. Choose from {', '.join(LANGUAGES)}.")
    return LANGUAGES[plain]


def language_of(text: str, declared: str | None = None) -> str:
    """The script decides first, because many pages declare their template's language."""
    sample, claim = text[:SAMPLE_CHARACTERS], _primary(declared or "")
    kana, han, latin, letters = (
        len(re.sub(f"[^{letters}]+", "", sample))
        for letters in ("\u3041-\u30ff", "\u4e00-\u9fff", "A-Za-z\u00c0-\u024f", r"\w")
    )
    if kana and 40 * kana > han and 20 * (kana + han) > latin:
        return "ja"
    if 3 * han > latin:
        return "ja" if claim == "ja" or (not claim and han < 30) else "zh"
    if 3 * latin < letters - sum(map(str.isdigit, sample)):
        return "und" if claim in ("", *LANGUAGES) else claim
    words = sample.lower().split()
    reads_as_english = sum(
        word in stop_words("en") for word in words
    ) > FUNCTION_WORDS_OF_ENGLISH * len(words)
    return "en" if reads_as_english or claim in ("", *LANGUAGES) else claim


def _primary(code: str) -> str:
    return re.split("[-_]", code.strip().lower())[0]
