"""Japanese words, by SudachiPy. Adjacent nouns and affixes make one phrase."""

import re
from functools import cache
from typing import Any

import polars as pl
from polars import col, lit, when

from gazeline.errors import InputError
from gazeline.terms.lexicon import stop_words
from gazeline.terms.tokens import MARK, TOKEN_SCHEMA

# Sudachi refuses over 49,149 bytes, and over 65,535 once it has normalised them, which can make
# one character 33 bytes.
_PIECE = re.compile(r"(?s).{1,1900}(?:[。\n]|\Z)|.{1,1900}[\s、]|.{1,1900}")
_READING = r"^(\p{Han}.*?|.*\p{Han})[(\uff08].*"
_PARTS = {
    "名詞-数詞": "number",
    "名詞-固有名詞": "name",
    "名詞-普通名詞-助数詞可能": "counter",
    "名詞-普通名詞-副詞可能": "time",
    "名詞-普通名詞": "noun",
    "接頭辞": "prefix",
    "接尾辞-名詞的-助数詞": "counter",
    "接尾辞-名詞的-副詞可能": "other",
    "接尾辞-名詞的": "suffix",
    "接尾辞-形状詞的": "infix",
    "形状詞-一般": "prefix",
    "形容詞": "adjective",
    "副詞": "adverb",
    "空白": "space",
    "補助記号": "mark",
    "記号": "mark",
}


def tokenise(texts: pl.Series) -> pl.DataFrame:
    dictionary, parts = _sudachi()
    tokenizer = dictionary.tokenizer("C")  # It cannot be shared by threads.
    numbers, written, kinds, plain = [], [], [], {}
    for number, text in enumerate(texts):
        for piece in _PIECE.findall(text):
            morphemes = tokenizer.tokenize(piece)
            for morpheme in morphemes:
                written.append(morpheme.surface())
                kinds.append(parts[morpheme.part_of_speech_id()])
                if kinds[-1] == "adjective":
                    plain[written[-1]] = morpheme.dictionary_form()
            numbers += [number] * len(morphemes)
    schema = {"text": pl.UInt32, "written": pl.String, "part": pl.String}
    tokens = pl.DataFrame([numbers, written, kinds], schema, orient="col")
    return _in_context(tokens.lazy(), plain).collect()


@cache
def _sudachi() -> tuple[Any, list[str]]:
    """Made on first use in each process, because it cannot be pickled."""
    try:
        import sudachipy

        dictionary = sudachipy.Dictionary()
    except ImportError:
        raise InputError("Japanese needs SudachiPy. In a checkout: pip install '.[ja]'") from None
    names = ("-".join(tags) for tags in dictionary.pos_matcher(lambda _: True))
    return dictionary, [
        next((part for start, part in _PARTS.items() if name.startswith(start)), "other")
        for name in names
    ]


def _in_context(tokens: pl.LazyFrame, plain: dict[str, str]) -> pl.LazyFrame:
    part, key, written = col("part"), col("key"), col("written")
    before, after = part.shift(1, fill_value="mark"), part.shift(-1, fill_value="mark")
    # A space parts a family name from a given name, and Latin words, but not their phrase.
    latin = written.str.contains(r"^[A-Za-z]")
    binds = (written == " ") & (
        ((before == "name") & (after == "name")) | (latin.shift(1) & latin.shift(-1))
    )
    spelling = when(part == "adjective").then(written.replace(plain)).otherwise(written)
    stops = [*stop_words("ja"), *stop_words("en")]
    is_noun = part.is_in(["noun", "name"])
    counted = (part == "counter") & (before == "number")
    return (
        # Sudachi leaves a reading in brackets attached to its word.
        tokens.with_columns(
            written.str.replace(_READING, "$1"), glossed=written.str.contains(_READING)
        )
        .with_columns(binds=binds.fill_null(False))
        .with_columns(written=when(col("binds").shift(1)).then(" " + written).otherwise(written))
        .filter(~col("binds") & (written != ""))
        .with_columns(
            key=spelling.str.normalize("NFKC")
            .str.to_lowercase()
            .str.replace_all(r"[^\p{L}\p{N}\p{M}+#]+", " ")
            .str.strip_chars()
        )
        .with_columns(
            part=when(~key.str.contains(r"[\p{L}\p{N}]"))
            .then(lit("mark"))
            .when(key.is_in(stops) & (part != "suffix"))
            .then(lit("other"))
            .when((part == "counter") & ~counted)
            .then(lit("noun"))
            .otherwise(part)
        )
        .with_columns(
            ends=is_noun
            | ((part == "time") & (key.str.len_chars() > 1))
            | ((part == "suffix") & before.is_in(["noun", "name", "suffix", "counter", "number"]))
        )
        .with_columns(
            key=when(part == "mark").then(lit(MARK)).otherwise(key),
            # 三層 and 二条 are words; 1397年 is a date.
            joins=col("ends")
            | part.is_in(["prefix", "infix"])
            | ((part == "number") & ~key.str.contains(r"\d"))
            | (counted & ~key.shift(1).str.contains(r"\d")),
            closes=col("glossed"),
            alone=lit(False),
            content=is_noun | part.is_in(["adjective", "adverb"]),
            name=part == "name",
        )
        .select(TOKEN_SCHEMA.names())
    )
