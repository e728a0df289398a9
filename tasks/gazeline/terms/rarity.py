"""Inverse document frequency, the paper's equation 1."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl
from polars import col

from gazeline.terms.lexicon import word_list

# The corpus is joined by this many typical pages, so that one page alone still has rare words.
TYPICAL_PAGES, TYPICAL_WORDS = 20, 300
UNLISTED_ZIPF = 1.5


@dataclass(frozen=True)
class Corpus:
    language: str
    pages: int
    frequencies: Callable[[pl.Series], pl.DataFrame]
    """For each of these words that occurs: `word`, and the number of `pages` that hold it."""

    def with_idf(self, phrases: pl.DataFrame) -> pl.DataFrame:
        """Add `idf` to rows with a `key`: the sum over its words, over the root of their number."""
        words = phrases.select(col("key").unique()).with_columns(word=col("key").str.split(" "))
        words = words.explode("word")
        per_word = 10 ** (col("zipf").fill_null(UNLISTED_ZIPF) - 9)
        typical = TYPICAL_PAGES * (1 - (-TYPICAL_WORDS * per_word).exp())
        holding = col("pages").fill_null(1).clip(1, max(1, self.pages)) + typical
        idf = ((self.pages + TYPICAL_PAGES + 1) / holding).log()
        for counts in (
            self.frequencies(words["word"].unique()),
            word_list(f"{self.language}_frequencies"),
        ):
            words = words.join(counts, "word", how="left", maintain_order="left")
        summed = (col("idf").sum() / pl.len().sqrt()).round(9)
        by_key = words.select("key", idf=idf).group_by("key").agg(summed)
        return phrases.join(by_key, "key", maintain_order="left")


def corpus_of(tokens: pl.DataFrame, texts: int, language: str) -> Corpus:
    words = tokens.select("text", word=col("key").str.split(" ")).explode("word")
    counts = words.group_by("word").agg(pages=col("text").n_unique())
    return Corpus(language, texts, lambda _: counts)
