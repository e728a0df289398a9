"""The word lists that ship in `words/`, whose README gives their sources and terms."""

import gzip
from functools import cache
from pathlib import Path

import polars as pl

FOLDER = Path(__file__).with_name("words")


@cache
def word_list(name: str) -> pl.DataFrame:
    data = gzip.decompress((FOLDER / f"{name}.tsv.gz").read_bytes())
    return pl.read_csv(data, separator="\t", quote_char=None)


@cache
def stop_words(language: str) -> dict[str, str]:
    """Each with the name of the group that it is listed under."""
    groups = (FOLDER / f"{language}_stop.txt").read_text("utf-8").split("# ")[1:]
    return {word: name for name, *words in map(str.split, groups) for word in words}
