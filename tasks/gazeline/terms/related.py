"""The terms that go with a word in its search results' snippets (section 4.2)."""

from collections.abc import Sequence

import polars as pl
from polars import col

from gazeline.terms.languages import Language
from gazeline.terms.phrases import count_phrases, with_surface_forms
from gazeline.terms.rarity import Corpus
from gazeline.terms.search import Query, Result
from gazeline.terms.senses import Dictionary

AXES = ("linguistic", "visual", "auditory")
TERMS_PER_AXIS = 10


def related_terms(
    searches: Sequence[tuple[Query, list[Result]]],
    language: Language,
    corpus: Corpus,
    dictionary: Dictionary,
) -> pl.DataFrame:
    """For each `search` and `kind`, the heaviest terms other than the query's.

    A term that only one snippet has may be there by chance, so it comes after all others.
    `x`, `y` and `z` place a term on the axes. Half of its direction comes from its own kind, and
    half from the kinds of the terms in its snippets. The heaviest of each kind lies furthest out.
    """
    numbers: dict[str, int] = {}
    rows = []
    for search, (query, results) in enumerate(searches):
        keys = f" {query.word.key} ", f" {query.terms[-1].key} "
        rows += [(search, numbers.setdefault(hit.snippet, len(numbers)), *keys) for hit in results]
    schema = {"search": pl.UInt32, "text": pl.UInt32, "word": pl.String, "principal": pl.String}
    tokens = language.tokenise(pl.Series(list(numbers), dtype=pl.String))
    uses = pl.when("nominal").then("whole").otherwise("count")
    phrases = dictionary.mark(count_phrases(tokens).with_columns(uses=uses).filter(col("uses") > 0))
    phrases = corpus.with_idf(phrases.filter(col("nominal") | col("visual") | col("auditory")))
    phrases = phrases.with_columns(linguistic=~col("visual") & ~col("auditory")).with_columns(
        ((col(axis) + col(axis).mean().over("text")) / 2).alias(name)
        for name, axis in zip("xyz", AXES, strict=True)
    )
    key = " " + col("key") + " "
    asked = pl.any_horizontal(col("word", "principal").str.contains(key, literal=True))
    terms = (
        pl.DataFrame(rows, schema, orient="row")
        .join(phrases, "text", maintain_order="left")
        .filter(
            ~asked,
            ~key.str.contains(col("word"), literal=True),
            ~key.str.contains(col("principal"), literal=True),
        )
        .group_by("search", "key")
        .agg(
            col("idf", "at", "length", "name", "visual", "auditory").first(),
            col(*"xyz").mean(),
            col("uses").sum(),
            shared=pl.len() > 1,
            linguistic=col("nominal").any(),
        )
        .with_columns(weight=col("uses") * col("idf") / col("length").sqrt())
        .sort("search", "shared", "weight", "key", descending=[False, True, True, False])
    )
    best = pl.concat(
        terms.filter(axis)
        .with_columns(kind=pl.lit(axis), rank=pl.int_range(1, pl.len() + 1).over("search"))
        .filter(col("rank") <= TERMS_PER_AXIS)
        .with_columns(col(*"xyz") * col("weight") / col("weight").max().over("search"))
        for axis in AXES
    )
    return with_surface_forms(best, tokens).select(
        "search", "kind", "rank", "key", "term", "idf", *"xyz"
    )
