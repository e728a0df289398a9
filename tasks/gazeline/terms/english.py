"""English words, with enough grammar to tell where a noun phrase starts and ends."""

from functools import cache

import polars as pl
from polars import col, lit, when

from gazeline.terms.lexicon import stop_words, word_list
from gazeline.terms.tokens import MARK, TOKEN_SCHEMA

_TOKEN = r"[^\S\n]*(?:[\p{L}\p{N}][\p{L}\p{N}\p{M}]*(?:[-'\u2019.&][\p{L}\p{N}]+)*[+#]*|\S|\n)"
_AS_ADJECTIVE = r"(al|ive|ous|able|ible|less|ful|ic|like|free|wise)$"
_FUNCTION = ("determiner", "before_verb", "auxiliary", "preposition", "pronoun", "other", "mark")
_CONTENT = ("number", "noun", "noun_or_verb", "verb_or_noun", "verb", "adjective", "participle")
_PARTS = pl.Enum([*_FUNCTION, *_CONTENT, "gerund", "filler"])


def tokenise(texts: pl.Series) -> pl.DataFrame:
    by_text = pl.DataFrame({"written": texts.str.extract_all(_TOKEN)}).with_row_index("text")
    tokens = by_text.explode("written").drop_nulls()
    words = _describe(tokens.select(col("written").unique()))
    return _in_context(tokens.join(words, "written", maintain_order="left").lazy()).collect()


@cache
def _forms() -> pl.DataFrame:
    stops = stop_words("en")
    listed = pl.DataFrame({"word": list(stops), "part": list(stops.values())})
    forms = pl.concat([listed, word_list("en_forms")], how="diagonal")
    return forms.unique("word", keep="first")


def _describe(words: pl.DataFrame) -> pl.DataFrame:
    """What can be said of each spelling without its neighbours."""
    bare = col("written").str.strip_chars().str.normalize("NFKC").str.replace_all("\u2019", "'")
    word, last, known = col("word"), col("last"), col("part")
    hyphenated = word != last
    part = (
        when(~word.str.contains(r"[\p{L}\p{N}]"))
        .then(lit("mark"))
        .when(~word.str.contains(r"\p{L}") | word.str.contains(r"^\d+(st|nd|rd|th|s)$"))
        .then(lit("number"))
        .when(col("acronym"))
        .then(lit("noun"))
        .when(word.str.len_chars() == 1, known.is_null() | (known != "determiner"), word != "i")
        .then(lit("number"))
        .when(hyphenated & known.is_in(["adjective", "participle", "filler", *_FUNCTION]))
        .then(lit("adjective"))
        .when(~hyphenated & known.is_not_null())
        .then(known)
        .when(known.is_null() & last.str.ends_with("ly") & ~col("capital"))
        .then(lit("other"))
        .when(known.is_null() & last.str.contains(f"{_AS_ADJECTIVE}|ed$") & ~col("capital"))
        .then(lit("adjective"))
        .otherwise(lit("noun"))
    )
    guessed = when(known.is_null()).then(last.str.replace(r"^(.{2,}[^suia])s$", "$1"))
    singular = when(col("acronym")).then(bare.str.strip_suffix("s").str.to_lowercase())
    start = word.str.strip_suffix(last)
    key = pl.coalesce(singular, start + pl.coalesce("singular", guessed, last))
    return (
        words.lazy()
        .with_columns(
            word=bare.str.to_lowercase().str.strip_suffix("'s"),
            capital=bare.str.contains(r"^\p{Lu}"),
            acronym=bare.str.contains(r"^\p{Lu}{2,}s$|^(US|IT|WHO)$"),
        )
        .with_columns(last=word.str.extract(r"([^-]*)$"))
        .join(_forms().lazy(), left_on="last", right_on="word", how="left")
        .select(
            "written",
            "capital",
            key=key.str.replace_all(r"[^\p{L}\p{N}\p{M}+#]+", " ").str.strip_chars(),
            part=part.cast(_PARTS),
            owns=bare.str.ends_with("'s"),
            inflected=last.str.ends_with("s"),
            unlisted=known.is_null() | (hyphenated & (last.str.len_chars() < 3)),
        )
        .with_columns(key=when(col("part") == "mark").then(lit(MARK)).otherwise("key"))
        .collect()
    )


def _in_context(tokens: pl.LazyFrame) -> pl.LazyFrame:
    part = col("part")
    before, after = col("before"), col("after")
    modifiers = ["determiner", "adjective", "filler", "preposition"]
    takes_object = after.is_in(["determiner", "pronoun"])
    closes = after.is_in(["mark", "auxiliary", "preposition", "other"]) & ~(
        col("inflected") & (after == "preposition")
    )
    after_subject = before.is_in(["noun", "noun_or_verb"])
    capital = col("capital") & ~part.is_in([*_FUNCTION, "number"])
    # At the start of a sentence, a common word's capital says nothing unless the next has one too.
    name = capital & (
        col("unlisted") | (before != "mark") | (capital.shift(-1) & (after != "mark"))
    )
    noun = (
        name
        | (part == "noun")
        | (
            (part == "noun_or_verb")
            & (before != "before_verb")
            & (before.is_in(modifiers) | ~(takes_object | after.is_in(["adjective", "filler"])))
        )
        | (
            part.is_in(["verb_or_noun", "gerund"])
            & ~takes_object
            & ~(col("key").str.ends_with("ing") & (before == "preposition") & ~closes)
            & (before.is_in(modifiers) | (after_subject & closes))
        )
    )
    qualifies = (part == "adjective") | (
        (part == "participle") & before.is_in([*modifiers, "mark"]) & ~takes_object
    )

    def neighbour(step: int) -> pl.Expr:
        same_text = col("text").shift(step) == col("text")
        return when(same_text).then(part.shift(step)).otherwise(lit("mark", _PARTS))

    return (
        tokens.with_columns(before=neighbour(1), after=neighbour(-1))
        .with_columns(
            joins=(noun | qualifies),
            closes=col("owns"),
            ends=noun,
            alone=noun,
            content=~part.is_in([*_FUNCTION, "number", "filler"]),
            name=name,
        )
        .select(TOKEN_SCHEMA.names())
    )
