"""Which words name what is seen, and which what is heard.

An English word is judged by its WordNet senses, each weighted by how often it is used. A Japanese
word is judged by its English glosses.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from infra.word_lists.wordnet import Key, WordNet

Shares = dict[str, float]
Weights = dict[Key, float]

SEEN_TOPICS = {5, 6, 8, 13, 17, 20, 25}  # animal, artifact, body, food, object, plant, shape
ROOTS = {
    "visual": """visual property.noun.1, light.noun.1, shape.noun.1, shape.noun.2, color.verb.1,
        visual communication.noun.1, tract.noun.1, atmospheric phenomenon.noun.1, fire.noun.3,
        building material.noun.1, metal.noun.1, mineral.noun.1, rock.noun.2, wood.noun.1,
        paper.noun.1, coloring material.noun.1, gem.noun.2, glass.noun.1, earth.noun.2,
        water.noun.1, smoke.noun.1, animal material.noun.1, visual percept.noun.1,
        chromatic.adj.3, achromatic.adj.1, shine.verb.1, shine.verb.2, look.verb.1, sight.noun.1""",
    "auditory": """sound.noun.1, sound.noun.2, sound.noun.3, sound.noun.4, sound property.noun.1,
        music.noun.1, music.noun.3, musical instrument.noun.1, musician.noun.1, utterance.noun.1,
        musical organization.noun.1, musical notation.noun.1, acoustic device.noun.1,
        electro-acoustic transducer.noun.1, audio system.noun.1, conversation.noun.1,
        pronunciation.noun.2, voice.noun.2, sound.verb.2, sound.verb.4, utter.verb.2,
        speech.noun.2, speech.noun.1,
        talk.noun.1, sing.verb.2, hear.verb.1, listen.verb.1, laugh.verb.1, concert.noun.1""",
}
CUES = {
    "visual": r"colou?r(s|ed|ful)?|shaped?|shin(y|ing|e)|bright(ly|ness)?|glow\w*|stripe[sd]|"
    r"sparkl\w+|glitter\w*|flash\w*|transparent|"
    r"visible|(of|much|emit\w*) (\w+ )?light|curved|beaut\w+",
    "auditory": r"sounds?(?! (judg|sense|practical|reason))|sounding|"
    r"nois[ey]s?|loud(ly|ness)?|music(al)?|voices?|singing|songs?|"
    r"melod(y|ies|ious)|audible|acoustic|heard|speech|spoken",
}
CUE_WITHIN_WORDS = 8  # Later in a definition, a cue is seldom about the word itself.
NEEDED = {"visual": 0.5, "auditory": 0.5}
NOT_AUDITORY_TOPICS = {5, 13, 15, 17, 20}  # A songbird is a bird, and Puget Sound a place.
FIELDS = {"visual": r"\((archit|art|photo|bot|zool|cloth|food)\)", "auditory": r"\(music\)"}
_TOO_SHORT_TO_TELL = (
    "[\\u3041-\\u309f]{1,2}|[\\u30a0-\\u30ff]|[\\uff01-\\uff5e]+"  # kana and letters
)
_AFTER_THE_HEAD = r" (of|for|with|in|on|at|to|from|by|used|made|that|which|where|worn|and|or) .*"


class Judge:
    def __init__(self, wordnet: WordNet) -> None:
        self._wordnet = wordnet
        self._roots = {
            modality: {wordnet.named(name.strip()) for name in names.split(",")}
            for modality, names in ROOTS.items()
        }
        self._modalities = cache(self._of_synset)

    def english(self, lemma: str) -> Shares:
        return self._shares({sense.key: sense.weight for sense in self._wordnet.senses[lemma]})

    def japanese(self, entry: str) -> Shares:
        """`entry` is what follows the headword in EDICT. Only its first sense counts."""
        first = re.split(r"/[^/]*\(2\)", entry)[0]
        imitates = "(on-mim)" in first
        part = "verb" if imitates else "adj" if re.match(r"\(adj-(i|na|no)", first) else "noun"
        glosses = [re.sub(r"\(.*?\)+", "", part).strip().lower() for part in first.split("/")]
        shares = self._shares(self._agreed([self._senses(own, part) for own in glosses]))
        for modality in NEEDED:
            cued = imitates and re.search(rf"\b({CUES[modality]})\b", entry)
            if cued or re.search(FIELDS[modality], first):
                shares[modality] = 1
        return shares

    def _senses(self, gloss: str, part: str) -> Weights:
        """Those of the gloss, or else of its head. They add up to 1."""
        words = re.sub(_AFTER_THE_HEAD, "", gloss).split()
        for phrase in (gloss, " ".join(words[-2:]), *words[-1:]):
            for lemma in (phrase, *self._wordnet.bases(phrase, part)):
                if senses := self._wordnet.of(lemma, part):
                    return {
                        sense.key: sense.weight / self._wordnet.weight(lemma, part)
                        for sense in senses
                    }
        return {}

    def _agreed(self, glosses: list[Weights]) -> Weights:
        """The glosses mean one thing, so a sense counts for more if the others have its like."""

        def kind(key: Key) -> frozenset[str] | int:
            return frozenset(self._modalities(key)) or self._wordnet.synsets[key].topic

        support = Counter(sense for senses in glosses for sense in set(map(kind, senses)))
        agreed: Weights = defaultdict(float)
        for senses in glosses:
            for key, weight in senses.items():
                agreed[key] += weight * support[kind(key)] ** 2
        return agreed

    def _shares(self, senses: Weights) -> Shares:
        total = sum(senses.values()) or 1
        return {
            modality: sum(
                sense for key, sense in senses.items() if modality in self._modalities(key)
            )
            / total
            for modality in NEEDED
        }

    def _of_synset(self, key: Key) -> set[str]:
        synset, above = self._wordnet.synsets[key], self._wordnet.ancestors(key)
        found = {modality for modality, roots in self._roots.items() if roots & above}
        start = " ".join(synset.definition.split()[:CUE_WITHIN_WORDS])
        if synset.topic in SEEN_TOPICS:
            found.add("visual")
        if key[0] != "noun" and re.search(rf"\b({CUES['visual']})\b", start):
            found.add("visual")
        cued = re.search(rf"\b({CUES['auditory']})\b", start)
        if cued and synset.topic not in NOT_AUDITORY_TOPICS:
            found.add("auditory")
        return set() if synset.is_instance and synset.topic != 6 else found


def modalities(shares: Shares) -> list[str]:
    return [name for name, share in shares.items() if share >= NEEDED[name]]


def edict_entries(path: Path) -> Iterator[tuple[str, str]]:
    """Each written form once, with its commonest entry. Verbs and set phrases are left out."""
    lines = path.read_text("euc_jp").splitlines()[1:]
    seen = set()
    for line in sorted(lines, key=lambda line: "(P)" not in line):
        head, _, entry = line.partition(" /")
        form, _, reading = head.partition(" ")
        if re.match(r"\((n|adj-i|adj-na|adj-no|adv|adv-to|int)[,)]", entry):
            usually_in_kana = reading and "(uk)" in entry.split("/")[0] and len(reading) > 4
            for word in (form, reading.strip("[]")) if usually_in_kana else (form,):
                if word not in seen and not re.fullmatch(_TOO_SHORT_TO_TELL, word):
                    seen.add(word)
                    yield word, entry
