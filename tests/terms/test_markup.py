import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazeline.errors import InputError
from gazeline.terms.markup import read_html

STORY = "The pavilion stands by a pond, and its upper storeys are covered in gold leaf all over."


def media(html):
    return [it[:3] for it in read_html(html, "https://a.test/temples/").media]


def test_the_main_text_is_left_without_what_surrounds_it():
    page = read_html(
        f"""<html lang=en><title> Gold </title><body class="with-sidebar"><nav>Home</nav>
        <div class="site-menu"><img alt="Our logo mark">Shop</div>
        <header><h1>Golden <i>Pav</i>ilion</h1></header>
        <div class="has-sidebar"><p>{STORY} Dr. Mori wrote on it. It burnt in 1950. It stands again.
        <ul><li><a href=a>One</a><li><a href=b>Two</a><li><a href=c>Three</a></ul>
        <p hidden>Unseen<p><ruby>金<rt>きん</rt></ruby>閣<script>code()</script>
        </div><footer>Legal</footer>""",
        "page.html",
    )
    assert (page.title, page.language, page.media) == ("Gold", "en", [])
    assert page.text.split("\n") == [
        "Golden Pavilion",
        STORY,
        "Dr. Mori wrote on it.",
        "It burnt in 1950.",
        "It stands again.",
        "金閣",
    ]


def test_images_are_named_by_alt_text_and_caption():
    html = """<img src=a.png alt="The pond"><img src=b.png alt="Photo"><img src=c.png>
    <figure><img src=/d.png alt="A roof"><figcaption>The <b>phoenix</b></figcaption></figure>"""
    assert media(html) == [
        ("image", "The pond", "https://a.test/temples/a.png"),
        ("image", "A roof: The phoenix", "https://a.test/d.png"),
    ]


@pytest.mark.parametrize(
    ("html", "name"),
    [
        ("<a href=1.mp3>Evening bell</a>", "Evening bell"),
        (
            "<table><tr><td>Evening bell<td>2:10<td><a href=1.MP3?v=2>Play</a></table>",
            "Evening bell 2:10",
        ),
        (
            "<h2>Evening bell</h2><audio><source src=1.ogg><a href=1.ogg>Get it</a></audio>",
            "Evening bell",
        ),
        (
            "<figure><audio src=1.wav></audio><figcaption>Evening bell</figcaption></figure>",
            "Evening bell",
        ),
        ("<audio src=evening_bell.wav></audio>", "evening bell"),
    ],
)
def test_a_sound_is_named_by_the_text_around_it(html, name):
    assert [it[:2] for it in media(html)] == [("audio", name)]


def test_nesting_past_the_limit_is_refused_and_not_cut_off():
    assert read_html("<div>" * 1000 + "Deep", "").text == "Deep"
    with pytest.raises(InputError, match="nested"):
        read_html("<div>" * 5000 + "Deep", "")


@given(
    st.lists(
        st.sampled_from(
            [
                "<nav>",
                "<p>",
                "<audio src=a.mp3>",
                "</audio>",
                "<img alt=x src='//['>",
                "<html hidden>",
                "<main>",
                "<ul>",
                "<a href=b.wav>",
                "<head>",
                "<!--",
            ]
        )
        | st.text(max_size=5)
    )
)
def test_any_markup_gives_lines_without_empty_ones(pieces):
    text = read_html("".join(pieces), "https://a.test/").text
    assert not text or all(line.strip() for line in text.split("\n"))
