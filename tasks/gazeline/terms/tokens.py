"""Texts as rows of words, in one form for every language."""

import polars as pl

TOKEN_SCHEMA = pl.Schema(
    {
        "text": pl.UInt32,  # The text's place among those given.
        "written": pl.String,  # As it stands, with the space before it.
        "key": pl.String,  # The same for all spellings and inflections. Spaces part its words.
        "joins": pl.Boolean,  # It can be part of a phrase.
        "ends": pl.Boolean,  # It can end one.
        "closes": pl.Boolean,  # The phrase ends with it, whatever follows.
        "alone": pl.Boolean,  # It can be a term by itself, even within a longer phrase.
        "content": pl.Boolean,  # It is no mark, number or function word.
        "name": pl.Boolean,  # It is part of a proper name.
    }
)
MARK = "."
"""The key of all punctuation."""
