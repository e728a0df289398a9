"""The dictionaries of visual and auditory terms."""

from collections.abc import Sequence
from dataclasses import dataclass

import polars as pl
from polars import col

from gazeline.inputs.files import Files
from gazeline.inputs.sheets import read_rows
from gazeline.terms.languages import Language, language_of
from gazeline.terms.lexicon import word_list
from gazeline.terms.phrases import LONGEST_PHRASE

MODALITIES = ("visual", "auditory")
COLUMNS = {"word": ("term", "phrase"), "modality": ("kind", "sense", "type")}

Entries = list[tuple[str, str]]
"""Words with their modality."""


def read_dictionaries(files: Files, locations: Sequence[str]) -> Entries:
    entries = []
    for location in locations:
        for row in read_rows(files, location, COLUMNS, list(COLUMNS)):
            word, modality = row.cells.get("word"), row.cells.get("modality", "").lower()
            if not word or modality not in (*MODALITIES, "neither"):
                raise row.error("it needs a word, and `visual`, `auditory` or `neither`.")
            entries.append((word, modality))
    return entries


@dataclass(frozen=True)
class Dictionary:
    joiner: str
    words: pl.DataFrame

    @classmethod
    def of(cls, language: Language, own: Entries) -> Dictionary:
        """The user's entries for a word replace ours."""
        if language.code != "ja":
            own = [entry for entry in own if language_of(entry[0]) == language.code]
        keys = [
            language.joiner.join(stream.split())
            for stream in language.streams([entry[0] for entry in own])
        ]
        ours = word_list(f"{language.code}_senses")
        theirs = pl.DataFrame([keys, [entry[1] for entry in own]], ours.schema, orient="col")
        entries = pl.concat([ours.join(theirs, "word", how="anti"), theirs])
        flags = entries.with_columns(
            **{modality: col("modality") == modality for modality in MODALITIES}
        )
        return cls(language.joiner, flags.group_by("word").agg(col(*MODALITIES).any()))

    def mark(self, phrases: pl.DataFrame) -> pl.DataFrame:
        """Add `visual` and `auditory`. An unlisted phrase takes after its longest listed ending."""
        keys = phrases.select(col("key").unique()).with_columns(words=col("key").str.split(" "))
        endings = pl.concat(
            keys.filter(col("words").list.len() > skipped).select(
                "key", word=col("words").list.slice(skipped).list.join(self.joiner)
            )
            for skipped in range(LONGEST_PHRASE)
        )
        listed = endings.join(self.words, "word", maintain_order="left").unique("key", keep="first")
        marked = phrases.join(listed.drop("word"), "key", how="left", maintain_order="left")
        return marked.with_columns(col(*MODALITIES).fill_null(False))
