import cv2
import numpy as np
import polars as pl

from gazeline.elements.inagaki import inagaki_scores
from gazeline.regions.boxes import boxes_of
from tests.rig.scoring import scored

PHOTO = "data:image/svg+xml,%3Csvg xmlns='http://www.w3.org/2000/svg'%3E"
PHOTO += "%3Ccircle r='60'/%3E%3C/svg%3E"


def ranked(page, method="elements"):
    return scored(page, method).drop_nulls("rank").sort("rank")["selector"].to_list()


def test_a_designers_elements_are_ranked_and_no_wrapper_or_part(capture):
    page = capture(f"""<main id=main><section id=hero style=background:#eee>
        <h1 id=headline>Big <em id=word>news</em></h1>
        <button id=buy><svg id=icon width=20 height=20></svg><span id=label>Buy</span></button>
        </section><a id=card href=/ style=display:block>
        <img id=photo width=300 height=200 src="{PHOTO}"><h2 id=name>Lantern</h2></a>
        <ul id=menu><li id=entry><a id=about href=/>About</a></ul></main>""")
    assert set(ranked(page)) == {"#headline", "#buy", "#photo", "#name", "#about"}


def test_the_share_is_the_maps_mass_in_the_box(capture):
    page = capture("<div id=a style=width:640px;height:450px;background:red>Hi</div>")
    row = scored(page).row(0, named=True)
    assert abs(row["attention_share"] - 0.25) < 1e-4
    assert abs(row["mean_saliency"] - 1) < 1e-4


def test_the_papers_method_leaves_out_what_the_paper_does(capture):
    block = "display:block;width:200px;height:50px;background:#ccc"
    page = capture(f"""<div id=huge style=height:700px;background:#eee>
        <div style={block}>No name</div><h1 id=strip>As wide as the page</h1>
        <a id=holder href=/ style={block}><img id=logo width=90 height=50 src="{PHOTO}"></a>
        <div id=outer style={block}><span id=inner>Hi</span></div><p style={block}>Other tag</p>""")
    assert ranked(page, "inagaki") == ["#logo", "#outer"]


def test_the_papers_method_reproduces_the_authors_run(shared):
    folder = shared / "inagaki_reference"
    # The authors' mean for the one box that starts left of the page is wrong.
    reference = pl.read_csv(folder / "elements.csv").filter(pl.col("x") != -35)
    saliency = cv2.resize(cv2.imread(folder / "saliency.png", cv2.IMREAD_GRAYSCALE), (1280, 726))
    assert len(reference) == 337
    scores = inagaki_scores(boxes_of(reference), saliency)
    np.testing.assert_allclose(scores, reference["score"], atol=1e-9)
