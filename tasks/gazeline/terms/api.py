"""`gazeline.key_terms`."""

from collections.abc import Iterable

import polars as pl

from gazeline.errors import InputError
from gazeline.terms.languages import language_named
from gazeline.terms.phrases import spelt
from gazeline.terms.ranking import candidates, ranked
from gazeline.terms.rarity import corpus_of


def key_terms(texts: Iterable[str | None], language: str = "en", top: int = 10) -> list[list[str]]:
    """For each text, its principal term and then its heaviest related terms.

    The texts are the corpus: a word that many of them use counts for less.
    """
    if isinstance(texts, str | bytes):
        raise InputError("`texts` is a list of texts. For one text, write [text].")
    if top < 1:
        raise InputError(f"`top` must be at least 1, not {top}.")
    chosen = language_named(language)
    try:
        column = pl.Series(list(texts), dtype=pl.String).fill_null("")
    except (TypeError, UnicodeError) as error:
        raise InputError(f"Each text must be a valid str: {str(error).splitlines()[0]}.") from None
    tokens = chosen.tokenise(column)
    best = ranked(candidates(tokens, chosen), corpus_of(tokens, len(column), chosen.code), top)
    lists = dict(spelt(best, tokens).group_by("text").agg("term").iter_rows())
    return [list(dict.fromkeys(lists.get(number, ()))) for number in range(len(column))]
