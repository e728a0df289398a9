"""`python -m infra.word_lists WORDNET_FOLDER EDICT_FILE OUT_FOLDER`."""

import gzip
import math
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import wordfreq

from infra.word_lists.senses import Judge, edict_entries, modalities
from infra.word_lists.wordnet import WordNet

COMMONEST = 60_000
CLEAR_MAJORITY = 0.85


def english_forms(wordnet: WordNet) -> Iterator[tuple[str, str, str]]:
    """Each common word with its part of speech and, where that differs, its singular."""
    for word in wordfreq.top_n_list("en", COMMONEST):
        if re.fullmatch("[a-z]+", word):
            singular = max(
                [word, *wordnet.bases(word, "noun")],
                key=lambda lemma: wordnet.weight(lemma, "noun"),
            )
            if singular == word and not wordnet.of(word, "noun") and word.endswith("s"):
                singular = next(iter(wordnet.bases(word, "verb")), word)
            yield word, _part(wordnet, word, singular), "" if singular == word else singular


def _part(wordnet: WordNet, word: str, singular: str) -> str:
    noun = wordnet.weight(singular, "noun")
    verb = max(wordnet.weight(lemma, "verb") for lemma in (word, *wordnet.bases(word, "verb")))
    adjective = max(wordnet.weight(lemma, "adj") for lemma in (word, *wordnet.bases(word, "adj")))
    if wordnet.weight(word, "adv") > noun + verb + adjective:
        return "other"
    if verb and word.endswith("ing") and wordnet.bases(word, "verb"):
        return "noun_or_verb" if noun else "gerund"
    if verb and word.endswith(("ed", "en", "wn")) and wordnet.bases(word, "verb") and not noun:
        return "participle"
    if adjective > max(noun, verb):
        return "adjective"
    if verb > CLEAR_MAJORITY * (noun + verb):
        return "verb_or_noun" if noun else "verb"
    return "noun_or_verb" if verb else "noun"


def frequencies(language: str, singulars: dict[str, str]) -> Iterator[tuple[str, str]]:
    """On the Zipf scale: the base-10 logarithm of the uses in a billion words."""
    totals: Counter[str] = Counter()
    shares = wordfreq.get_frequency_dict(language)
    for word in wordfreq.top_n_list(language, COMMONEST):
        totals.update({singulars.get(word) or word: shares[word]})
    return (
        (word, f"{math.log10(share) + 9:.1f}") for word, share in totals.items() if word.isalpha()
    )


def sense_rows(judged: dict[str, list[str]], joiner: str) -> Iterator[tuple[str, str]]:
    """A compound that is not listed takes after its head, so those that do not are listed too."""
    for word, found in judged.items():
        pieces = word.split(joiner) if joiner else word
        heads = (joiner.join(pieces[at:]) for at in range(1, len(pieces)))
        misleads = any(judged.get(head) for head in heads)
        yield from ((word, modality) for modality in found or ["neither"] * misleads)


def write(path: Path, header: str, rows: Iterable[tuple[str, ...]]) -> None:
    lines = [header.replace(" ", "\t"), *sorted({"\t".join(row) for row in rows}), ""]
    path.write_bytes(gzip.compress("\n".join(lines).encode(), mtime=0))


def main(wordnet_folder: Path, edict: Path, out: Path) -> None:
    wordnet = WordNet(wordnet_folder)
    forms, judge = list(english_forms(wordnet)), Judge(wordnet)
    write(out / "en_forms.tsv.gz", "word part singular", forms)
    singulars = {word: singular for word, _, singular in forms}
    write(out / "en_frequencies.tsv.gz", "word zipf", frequencies("en", singulars))
    write(out / "ja_frequencies.tsv.gz", "word zipf", frequencies("ja", {}))
    english = {
        lemma.replace("-", " "): modalities(judge.english(lemma))
        for lemma in wordnet.senses
        if re.fullmatch("[a-z][a-z -]{2,}", lemma)
    }
    japanese = {
        unicodedata.normalize("NFKC", word).lower(): modalities(judge.japanese(entry))
        for word, entry in edict_entries(edict)
    }
    write(out / "en_senses.tsv.gz", "word modality", sense_rows(english, " "))
    write(out / "ja_senses.tsv.gz", "word modality", sense_rows(japanese, ""))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
