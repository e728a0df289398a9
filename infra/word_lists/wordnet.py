"""WordNet's database files, as wndb(5WN) and senseidx(5WN) describe them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

PARTS = {"1": "noun", "2": "verb", "3": "adj", "4": "adv", "5": "adj"}
ENDINGS = {
    "noun": "s: ses:s xes:x zes:z ches:ch shes:sh men:man ies:y",
    "verb": "s: ies:y es:e es: ed:e ed: ing:e ing:",
    "adj": "er: est: er:e est:e",
    "adv": "",
}

Key = tuple[str, str]
"""A part of speech, and an offset in its data file."""


@dataclass(frozen=True)
class Synset:
    topic: int
    """The number of its lexicographer file."""
    parents: tuple[Key, ...]
    is_instance: bool
    definition: str


@dataclass(frozen=True)
class Sense:
    key: Key
    number: int
    tagged: int
    """How often it occurs in WordNet's tagged texts."""

    @property
    def weight(self) -> float:
        return self.tagged + 1 / self.number**2


class WordNet:
    def __init__(self, folder: Path) -> None:
        self.synsets = {key: synset for part in ENDINGS for key, synset in _synsets(folder, part)}
        self.senses: dict[str, list[Sense]] = defaultdict(list)
        for line in (folder / "index.sense").read_text().splitlines():
            name, offset, number, tagged = line.split()
            lemma, _, rest = name.partition("%")
            sense = Sense((PARTS[rest[0]], offset), int(number), int(tagged))
            self.senses[lemma.replace("_", " ")].append(sense)
        self._irregular = {
            (part, form): bases
            for part in ENDINGS
            for form, *bases in map(str.split, (folder / f"{part}.exc").read_text().splitlines())
        }

    def of(self, lemma: str, part: str) -> list[Sense]:
        return [sense for sense in self.senses.get(lemma, ()) if sense.key[0] == part]

    def weight(self, lemma: str, part: str) -> float:
        return sum(sense.weight for sense in self.of(lemma, part))

    def bases(self, word: str, part: str) -> list[str]:
        """The lemmas of which the word is an inflection."""
        rules = (rule.split(":") for rule in ENDINGS[part].split())
        guesses = [word.removesuffix(old) + new for old, new in rules if word.endswith(old)]
        regular = [guess for guess in guesses if len(guess) > 1 and not word.endswith("ss")]
        return [base for base in self._irregular.get((part, word), regular) if self.of(base, part)]

    def ancestors(self, key: Key) -> set[Key]:
        found, waiting = set(), [key]
        while waiting:
            if (next_key := waiting.pop()) not in found:
                found.add(next_key)
                waiting += self.synsets[next_key].parents
        return found

    def named(self, name: str) -> Key:
        """Such as `music.noun.1`."""
        lemma, part, number = name.split(".")
        return next(sense.key for sense in self.of(lemma, part) if sense.number == int(number))


def _synsets(folder: Path, part: str) -> Iterator[tuple[Key, Synset]]:
    for line in (folder / f"data.{part}").read_text().splitlines():
        if not line.startswith(" "):
            head, _, gloss = line.partition("|")
            fields = head.split()
            pointers = fields[5 + 2 * int(fields[3], 16) :]
            # For an adjective, the head of its cluster stands in for a parent.
            marks = ("&",) if fields[2] == "s" else ("@", "@i")
            parents = tuple(
                (part, pointers[at + 1])
                for at in range(0, len(pointers), 4)
                if pointers[at] in marks
            )
            definition = gloss.partition('"')[0].strip()
            yield (part, fields[0]), Synset(int(fields[1]), parents, "@i" in pointers, definition)
