"""The principal term and the related terms of each text: sections 4.1.1 and 4.1.2 of the paper.

The constants were chosen on the even-numbered texts of the sets named in docs/terms.md.
"""

import polars as pl
from polars import col, when

from gazeline.terms.languages import Language
from gazeline.terms.phrases import count_phrases
from gazeline.terms.rarity import Corpus

# What one use within a longer phrase counts for.
NESTED_WORD, NESTED_NAME, NESTED_PHRASE = 0.5, 0.08, 0.25
LONG_ENOUGH = 13  # characters
EARLY_TOKENS = 60
# In text that seldom strings nouns together, and in long text, single words say more.
PHRASE_FACTOR, USUAL_COMPOUNDING, USUAL_TOKENS = 2.5, 0.3, 150
NAME_FACTOR = HYPHEN_FACTOR = 0.125
OPENING_BONUS = 8


def candidates(tokens: pl.DataFrame, language: Language) -> pl.DataFrame:
    """The noun phrases of each text, with the `factor` by which their TF-IDF is multiplied."""
    phrases = count_phrases(tokens).filter("nominal")
    length, name, nested = col("length"), col("name"), col("count") - col("whole")
    of_word = NESTED_WORD * (1 - name) + NESTED_NAME * name
    uses = col("whole") + nested * when(length == 1).then(of_word).otherwise(NESTED_PHRASE)
    size = col("key").str.len_chars().clip(1, LONG_ENOUGH) / LONG_ENOUGH
    early = (1 + 0.5 / (1 + col("first") / EARLY_TOKENS)) ** 2
    factor = uses / col("count") * early
    if language.joiner:
        phrases = phrases.join(_liking_for_phrases(tokens), "text")
        factor *= size * (
            when(length > 1)
            .then(col("liking") * (1 - name) + NAME_FACTOR * name)
            .when(col("key").str.contains(" "))
            .then(HYPHEN_FACTOR)
            .otherwise(1)
        )
    return phrases.select(
        "text", "key", "count", "whole", "first", "at", "length", "name", factor=factor
    )


def ranked(phrases: pl.DataFrame, corpus: Corpus, top: int) -> pl.DataFrame:
    """The best `candidates` of each text with their `weight` and `rank`, the principal term first.

    A text names its subject at the start, so for that one place the start counts for much more.
    """
    opening = 1 + OPENING_BONUS / (1 + col("first") - col("first").min().over("text"))
    uses = col("whole") + NESTED_PHRASE * (col("count") - col("whole"))
    subject = (col("whole") > 0) * uses.sqrt() * col("idf") * opening
    return (
        corpus.with_idf(phrases)
        .with_columns(weight=col("count") * col("idf") * col("factor"), subject=subject)
        .sort("text", "first", "length")
        .with_columns(
            principal=pl.int_range(pl.len()).over("text") == col("subject").arg_max().over("text")
        )
        .sort("text", "principal", "weight", descending=[False, True, True], maintain_order=True)
        .unique(["text", "term" if "term" in phrases else "key"], keep="first", maintain_order=True)
        .with_columns(rank=pl.int_range(1, pl.len() + 1).over("text"))
        .filter(col("rank") <= top)
    )


def _liking_for_phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    joins = col("joins")
    by_text = (
        tokens.select("text", "joins", "name", follows=joins & joins.shift(1) & ~col("name"))
        .group_by("text")
        .agg(col("follows", "joins").sum(), col("name").mean(), size=pl.len())
    )
    compounding = (col("follows") / (joins + 1) - col("name") / 2).clip(0.1, 0.5)
    length = (col("size") / USUAL_TOKENS).clip(0.5, 4)
    return by_text.select(
        "text", liking=PHRASE_FACTOR * (compounding / USUAL_COMPOUNDING) ** 6 / length**2
    )
