"""`gazeline.key_terms`."""

from collections.abc import Iterable

import polars as pl

from gazeline.errors import InputError
from gazeline.inputs.frames import column_names
from gazeline.terms.languages import language_named
from gazeline.terms.phrases import with_surface_forms
from gazeline.terms.ranking import candidates, ranked
from gazeline.terms.rarity import corpus_of


def key_terms(texts: Iterable[str | None], language: str = "en", top: int = 10) -> list[list[str]]:
    """Say what each of some texts is about.

    Args:
        texts: A list, or a Polars or pandas column. They are the corpus: a word that many of them
            use counts for less. A missing text gets no terms.
        language: `en` or `ja`.
        top: The most terms for each text.

    Returns:
        For each text, its principal term and then its heaviest related terms.

    Raises:
        InputError: `texts` is one text or a whole frame, or the language is unknown.

    Example:
        >>> gazeline.key_terms(["Paper lanterns, and how to fold paper lanterns.", None], top=1)
        [['paper lanterns'], []]
    """
    if isinstance(texts, str | bytes):
        raise InputError("`texts` is a list of texts. For one text, write [text].")
    if column_names(texts) is not None:
        raise InputError("`texts` is a list of texts. Of a frame, pass one column.")
    if top < 1:
        raise InputError(f"`top` must be at least 1, not {top}.")
    chosen = language_named(language)
    try:
        column = pl.Series(
            texts if hasattr(texts, "dtype") else list(texts), dtype=pl.String
        ).fill_null("")
    except (TypeError, UnicodeError) as error:
        raise InputError(f"Each text must be a valid str: {str(error).splitlines()[0]}.") from None
    tokens = chosen.tokenise(column)
    best = ranked(candidates(tokens, chosen), corpus_of(tokens, len(column), chosen.code), top)
    lists = dict(with_surface_forms(best, tokens).group_by("text").agg("term").iter_rows())
    return [list(dict.fromkeys(lists.get(number, ()))) for number in range(len(column))]
