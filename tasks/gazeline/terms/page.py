"""A page's words: as they were extracted, and as they are searched and counted."""

import json
import re
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import NamedTuple

import polars as pl

from gazeline.terminal import shortened
from gazeline.terms.languages import Language
from gazeline.terms.phrases import key_streams

SNIPPET_TOKENS = 45  # of each sentence
_SENTENCE_END = re.compile(
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\d\.)(?<!\b(?:Mr|Ms|Dr|St|No|Mt|vs)\.)(?<!\b(?:Mrs|Fig|e\.g|i\.e)\.)"
    r" (?=[\"\u201c]?[A-Z])|(?<=\d{4}\.) (?=[A-Z])|(?<=[。\uff01\uff1f])(?![」』\uff09])"
)


class Media(NamedTuple):
    kind: str
    """`image` or `audio`."""
    name: str
    url: str
    keys: str = ""


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    text: str
    """A sentence or heading to a line."""
    media: Sequence[Media] = field(default_factory=tuple)
    language: str = ""
    keys: str = ""
    """The text as `key_streams` gives it, line for line."""

    def count(self, key: str, media_kind: str | None = None) -> int:
        """The uses of a term in the text, and in the names of that kind of media."""
        return _count(self.keys, key) + sum(
            _count(media.keys, key) for media in self.media if media.kind == media_kind
        )

    def snippet(self, key: str, beside: str) -> str:
        """Two sentences with the term, or one and the next. Those with `beside` too come first."""
        if (word := f" {key} ") not in self.keys:
            return next((media.name for media in self.media if word in media.keys), "")
        lines = list(zip(self.text.split("\n"), self.keys.split("\n"), strict=False))
        holding = list(islice((at for at, line in enumerate(lines) if word in line[1]), 20)) or [0]
        holding.sort(
            key=lambda at: (lines[at][1].count(" ") < 8, f" {beside} " not in lines[at][1])
        )
        chosen = sorted([*holding, holding[0] + 1][:2])
        return "\n".join(_around(word, *lines[at]) for at in chosen if at < len(lines))

    def to_bytes(self) -> bytes:
        return zlib.compress(json.dumps(vars(self), ensure_ascii=False).encode(), 1)

    @classmethod
    def from_bytes(cls, data: bytes) -> Page:
        fields = json.loads(zlib.decompress(data))
        return cls(**fields | {"media": [Media(*field) for field in fields["media"]]})


def in_sentences(blocks: Iterable[str]) -> str:
    sentences = (
        sentence for block in blocks for sentence in _SENTENCE_END.split(" ".join(block.split()))
    )
    return "\n".join(filter(None, map(str.strip, sentences)))


def with_keys(pages: Sequence[Page], language: Language) -> tuple[list[Page], pl.DataFrame]:
    """The pages with their keys filled in, and the tokens of their texts."""
    tokens = language.tokenise(pl.Series([page.text for page in pages], dtype=pl.String))
    names = iter(language.streams([media.name for page in pages for media in page.media]))
    keyed = [
        replace(page, keys=keys, media=[media._replace(keys=next(names)) for media in page.media])
        for page, keys in zip(pages, key_streams(tokens, len(pages)), strict=True)
    ]
    return keyed, tokens


def _count(stream: str, key: str) -> int:
    return stream.count(f" {key} ")


def _around(word: str, line: str, keys: str) -> str:
    """A long line is cut to the part where its keys have the word."""
    if (tokens := keys.count(" ")) <= SNIPPET_TOKENS:
        return line
    size = len(line) * SNIPPET_TOKENS // tokens
    start = min(len(line) * keys.find(word) // len(keys) - size // 2, len(line) - size)
    if start > 0:
        line = "…" + re.sub(r"^[!-~]{0,20} ", "", line[start:])
    return shortened(line, size + 1)
