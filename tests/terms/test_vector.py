from pathlib import Path

import numpy as np
import polars as pl
import pytest

from gazeline.errors import InputError
from gazeline.inputs.files import Files
from gazeline.terms.languages import LANGUAGES
from gazeline.terms.senses import Dictionary, read_dictionaries
from gazeline.terms.vector import characteristic_value, enrichment

# Shimatsuka and Yonekura's Table 1: the weight in the page, and in the mean of five results.
TABLE_1 = {
    "山荘": (8, 9),
    "庭園": (0, 8),
    "池": (5, 8),
    "三層": (0, 7),
    "二層": (0, 5),
    "金箔": (7, 5),
    "境内": (6, 4),
}


def kinds(code, words, own=()):
    language = LANGUAGES[code]
    keys = pl.DataFrame({"key": [it.strip() for it in language.streams(words)]})
    marked = Dictionary.of(language, list(own)).mark(keys)
    return [
        "v" * seen + "a" * heard for _, seen, heard in marked["key", "visual", "auditory"].rows()
    ]


def test_table_1_gives_26_over_46():
    page, typical = np.array(list(TABLE_1.values()), float).T
    results = typical * np.array([[0], [0.5], [1], [1.5], [2]])
    assert characteristic_value(page, results) == pytest.approx(26 / 46)


def test_a_zero_denominator_gives_none():
    assert characteristic_value(np.array([2.0]), np.zeros((3, 1))) is None
    assert characteristic_value(np.zeros(0), np.zeros((3, 0))) is None


def test_only_what_the_page_lacks_enriches_it():
    page, results = np.array([9.0, 1]), np.array([[12.0, 0], [0, 8], [0, 1]])
    assert enrichment(page, results).tolist() == [0, 1, 0]


def test_the_dictionary_knows_table_1_and_words_like_them():
    assert set(kinds("ja", [*TABLE_1, "五層", "銀箔", "北山山荘", "赤い"])) == {"v"}
    assert kinds("ja", ["演奏", "ざあざあ", "太鼓", "政治", "年齢層"]) == ["a", "a", "va", "", ""]
    words = ["garden ponds", "golden", "thunder", "folk songs", "violin", "policy"]
    assert kinds("en", words) == ["v", "v", "a", "a", "va", ""]


def test_a_users_words_extend_and_correct_ours():
    Path("own.csv").write_text(
        "Our words\n\nTerm;Kind\nDithers;Visual\npond;neither\n声明;auditory\n"
    )
    own = read_dictionaries(Files(), ["own.csv"])
    assert kinds("en", ["dither", "garden pond", "garden"], own) == ["v", "", "v"]
    assert kinds("ja", ["声明"], own) == ["a"]
    Path("own.csv").write_text("word,modality\nrose,smell\n")
    with pytest.raises(InputError, match=r"line 2: .*`visual`, `auditory` or `neither`"):
        read_dictionaries(Files(), ["own.csv"])
