"""From tokens to the phrases that could be terms, with their counts."""

import re

import polars as pl
from polars import col

from gazeline.terms.tokens import MARK

LONGEST_PHRASE = 6
NESTED_UP_TO = 3
"""A phrase of up to this many tokens is counted within longer ones too."""
LONGEST_KEY = 60


def count_phrases(tokens: pl.DataFrame) -> pl.DataFrame:
    """One row for each text and phrase.

    `count` is all its uses, and `whole` those in which it is not part of a longer phrase. `first`
    is how many tokens come before it. A word that is never a noun has `nominal` false.
    """
    placed = _placed(tokens)
    one, whole = pl.lit(1, pl.UInt32), (col("place") == 1) & col("last")
    words = placed.filter(col("content") | col("ends"))
    singles = words.select(
        "text", "key", "name", "first", "at", length=one, whole=whole, alone="alone"
    )
    uses = [singles]
    for length in range(2, LONGEST_PHRASE + 1):
        whole = (col("place") == length) & col("last")
        ends = placed.filter(col("ends"), col("place") >= length, whole | (length <= NESTED_UP_TO))
        keys = [tokens["key"].gather(ends["at"] - back) for back in reversed(range(length))]
        uses.append(
            ends.select(
                "text",
                key=pl.concat_str(keys, separator=" "),
                name=col("name") & tokens["name"].gather(ends["at"] - (length - 1)),
                first=col("first") - (length - 1),
                at=col("at") - (length - 1),
                length=pl.lit(length, pl.UInt32),
                whole=whole,
                alone=False,
            )
        )
    return (
        pl.concat(uses)
        .group_by("text", "key")
        .agg(
            col("first").min(),
            col("at", "length").get(col("first").arg_min()),
            col("whole").sum(),
            col("name").mean(),
            col("alone").any(),
            count=pl.len(),
        )
        .with_columns(nominal=col("alone") | (col("whole") > 0))
        .filter(col("nominal") | (col("length") == 1), col("key").str.len_chars() <= LONGEST_KEY)
        .drop("alone")
    )


def with_surface_forms(phrases: pl.DataFrame, tokens: pl.DataFrame) -> pl.DataFrame:
    """Add `term`: each phrase as it is first written. Only a name keeps its capital."""
    at, last = phrases["at"], max(len(tokens) - 1, 0)
    words = [
        pl.when(col("length") > step).then(tokens["written"].gather((at + step).clip(0, last)))
        for step in range(LONGEST_PHRASE)
    ]
    spaced = pl.concat_str(words, ignore_nulls=True).str.replace_all(r"\s+", " ")
    term = spaced.str.replace(r"['\u2019]s$", "").str.strip_chars()
    ordinary = (col("name") < 0.5) & ~term.str.contains(r"\w\p{Lu}|\s\p{Lu}")
    return phrases.with_columns(
        term=pl.when(ordinary).then(term.str.to_lowercase()).otherwise(term)
    )


def key_streams(tokens: pl.DataFrame, texts: int) -> list[str]:
    """Each text's keys in a row, in which ` key ` can be counted. It keeps the text's lines."""
    streams = [f" {MARK} "] * texts
    key = (
        pl.when(col("written").str.contains("\n", literal=True)).then(pl.lit("\n")).otherwise("key")
    )
    for number, keys in (
        tokens.select("text", key=key).group_by("text").agg(col("key").str.join(" ")).iter_rows()
    ):
        streams[number] = f" {keys} "
    return streams


def key_within(stream: str, page_stream: str) -> str:
    """The key of a phrase that was read by itself. A page may part the same letters otherwise."""
    words = [word for word in stream.split() if word != MARK]
    key, letters = " ".join(words), "".join(words)
    if not key or f" {key} " in page_stream or letters.isascii():
        return key
    found = re.search(f" ({' ?'.join(map(re.escape, letters))}) ", page_stream)
    return found[1] if found else key


def _placed(tokens: pl.DataFrame) -> pl.DataFrame:
    """`place` counts from 1 within a run of joining tokens, and `last` marks its last noun."""
    at, joins = col("at"), col("joins")
    opens_text = col("text").is_first_distinct()
    opens_run = opens_text | ~joins | ~(joins & ~col("closes")).shift(1, fill_value=False)
    placed = tokens.with_row_index("at").with_columns(
        first=at - pl.when(opens_text).then(at).forward_fill(),
        run=pl.when(opens_run).then(at).forward_fill(),
    )
    next_end = pl.when("ends").then("run").shift(-1).backward_fill()
    return placed.with_columns(
        place=at - col("run") + 1, last=col("ends") & next_end.ne_missing(col("run"))
    )
