import pickle
from statistics import fmean

import pytest
from hypothesis import given
from hypothesis import strategies as st

import gazeline
from benchmarks import terms as benchmark
from gazeline.terms.languages import LANGUAGES, language_of

PAVILION = (
    "金閣寺は京都の寺である。金閣寺の三層には金箔が貼られ、池に映る。"
    "1397年に足利 義満（あしかが よしみつ）が建てた。"  # noqa: RUF001
)


def test_a_single_text_gets_its_subject_first_and_no_function_word():
    [terms] = gazeline.key_terms(
        [
            "Sourdough bread is a bread that rises with wild yeast. The wild yeast lives in a "
            "starter. Bakers feed their starters with rye flour, and they bake when it doubles."
        ]
    )
    assert terms[0] == "sourdough bread"
    assert {"wild yeast", "starter", "rye flour"} <= set(terms)
    assert not {"the", "they", "when", "starters"} & set(terms)


def test_a_word_that_every_text_has_counts_for_less():
    text = "Notes. The lantern and the kitchen."
    others = [f"A lantern for the {n}th night." for n in range(4, 200)]
    alone, among = (gazeline.key_terms(it)[0] for it in ([text], [text, *others]))
    assert alone.index("lantern") < alone.index("kitchen")
    assert among.index("lantern") > among.index("kitchen")


def test_nouns_and_affixes_are_joined_and_a_date_is_no_term():
    [terms] = gazeline.key_terms([PAVILION], "ja", top=20)
    assert terms[0] == "金閣寺"
    assert set(terms) == {
        "金閣寺",
        "京都",
        "寺",
        "三層",
        "金箔",
        "池",
        "足利 義満",
        "あしかが よしみつ",
    }


@pytest.mark.parametrize(
    "text",
    [PAVILION * 1500, "金箔" + "あ" * 30_000, "金箔、" + "\ufdfa" * 9000],
    ids=["sentences", "unbroken", "grows"],
)
def test_japanese_beyond_sudachis_limit(text):
    assert "金箔" in " ".join(gazeline.key_terms([text], "ja")[0])


def test_a_language_that_has_been_used_can_still_go_to_a_worker():
    LANGUAGES["ja"].streams([PAVILION])
    assert pickle.loads(pickle.dumps(LANGUAGES["ja"])).streams(["金箔"]) == [" 金箔 "]


@pytest.mark.parametrize("language", LANGUAGES)
@given(
    texts=st.lists(
        st.none() | st.text() | st.text("金閣寺の三層 ab-.\n'1", max_size=30), max_size=4
    )
)
def test_any_texts_give_one_short_list_each(language, texts):
    found = gazeline.key_terms(texts, language, top=3)
    assert len(found) == len(texts)
    assert all(len(set(it)) == len(it) <= 3 and all(it) for it in found)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["one text"], r"write \[text\]"),
        ([["a"], "de"], "no language 'de'"),
        ([["a"], "en", 0], "at least 1"),
        ([[3]], "valid str"),
    ],
)
def test_wrong_arguments(arguments, message):
    with pytest.raises(gazeline.InputError, match=message):
        gazeline.key_terms(*arguments)


@pytest.mark.parametrize(
    ("text", "declared", "language"),
    [
        (PAVILION, "en", "ja"),
        ("金閣寺", None, "ja"),
        ("This is the page that we have not translated yet.", "de", "en"),
        ("Diese Seite beschreibt unsere Laternen.", "de-AT", "de"),
        ("这个页面介绍我们的灯笼", "zh-CN", "zh"),
        ("Эта страница описывает фонари", None, "und"),
    ],
)
def test_the_language_is_told_from_the_text_before_the_declaration(text, declared, language):
    assert language_of(text, declared) == language


@pytest.mark.parametrize(("name", "target"), benchmark.TARGETS.items())
def test_keyphrases_that_people_chose(shared, name, target):
    assert fmean(benchmark.f1_scores(benchmark.load(f"keyphrases/{name}"))) >= target


def test_the_principal_term_of_most_kyoto_articles_is_their_title(shared):
    assert fmean(benchmark.title_hits(benchmark.load("kyoto_wiki/articles")[::5])) >= 0.5
