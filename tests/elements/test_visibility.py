import io

import polars as pl
import pytest
from PIL import Image, ImageDraw

from tests.rig.scoring import scored
from tests.rig.site import plain

PLACE = "position:absolute;left:100px;top:100px;width:200px;height:100px"
BUY = f"<a id=buy href=/ style='{PLACE};background:#c00;color:white'>Buy</a>"
HEAD = "<h1 id=head style='margin:400px 0'>Coats</h1>"


def lid(width, style="background:white", tag="div"):
    return f"<{tag} id=lid style='{PLACE};left:{300 - width}px;width:{width}px;border:0;{style}'"


def png(draw, size=(200, 100), ground=(0, 0, 0, 0)):
    image, file = Image.new("RGBA", size, ground), io.BytesIO()
    draw(ImageDraw.Draw(image))
    image.save(file, "PNG")
    return plain(file.getvalue(), "image/png")


def face(pen):
    pen.ellipse((700, 100, 1000, 500), "tan")
    for left in (770, 890):
        pen.ellipse((left, 220, left + 40, 260), "black")


@pytest.mark.parametrize(
    ("cover", "share"),
    [
        (lid(40) + "></div>", 0.8),
        (lid(120) + "></div>", 0.4),
        (lid(120, "background:white;pointer-events:none") + "></div>", 0.4),
        (lid(200, "background:#0006") + "></div>", 1),
        (lid(120, "background:white;z-index:-1") + "></div>", 1),
        (lid(200, "", "img") + " src=/right.png>", 0.4),
        (lid(200, "", "img") + " src=/clear.png>", 1),
        (lid(120, "", "iframe") + " srcdoc='<body bgcolor=grey>'></iframe>", 0.4),
    ],
    ids=["corner", "most", "ghost", "dimmed", "beneath", "cut out", "clear", "frame"],
)
def test_attention_comes_from_the_part_that_is_not_covered(capture, site, cover, share):
    site.add("/right.png", png(lambda pen: pen.rectangle((80, 0, 200, 100), "navy")))
    site.add("/clear.png", png(lambda pen: None))
    row = scored(capture(HEAD + BUY + cover)).row(
        by_predicate=pl.col("selector") == "#buy", named=True
    )
    assert row["visible_share"] == pytest.approx(share, abs=0.02)
    assert row["attention_share"] == pytest.approx(share * 20_000 / 1280 / 900, rel=0.05)
    assert (row["rank"] is not None) == (share > 0.5)


@pytest.mark.parametrize(
    ("style", "contrast", "is_ranked"),
    [
        ("color:black", 21, True),
        ("color:#767676", 4.54, True),
        ("color:white;background:#0d6efd", 4.5, True),
        ("color:black;border:1px solid black", 21, True),
        ("color:#c00;background:#c00;border-radius:30px", 1, True),
        ("color:white", 1, False),
        ("color:#fafafa;background:white", 1.04, False),
    ],
)
def test_contrast_is_wcags_ratio_on_the_pixels(capture, style, contrast, is_ranked):
    page = capture(
        f"{HEAD}<a id=buy href=/ style='{PLACE};padding:30px;font-size:40px;{style}'>Buy</a>"
    )
    row = scored(page).filter(selector="#buy").row(0, named=True)
    assert row["contrast"] == pytest.approx(contrast, abs=0.05)
    assert (row["rank"] is not None, row["attention_share"] > 0) == (is_ranked, is_ranked)


@pytest.mark.parametrize(
    "hero",
    [
        "<div id=hero style='height:600px;background:url(/face.png) center/cover'>{}</div>",
        "<img id=hero src=/face.png style='position:absolute;z-index:-1'>{}",
    ],
    ids=["background", "img"],
)
def test_a_photo_is_ranked_without_the_words_on_it(capture, site, hero):
    html = hero.format("<h1 id=head style='margin:0;font-size:90px'>Coats</h1>")
    site.add("/face.png", png(face, (1280, 600), "skyblue"))
    rows = {row["selector"]: row for row in scored(capture(html)).drop_nulls("rank").to_dicts()}
    words_px = rows["#head"]["content_width"] * rows["#head"]["content_height"]
    assert (rows["#hero"]["role"], rows["#hero"]["text"]) == ("image", "Picture behind “Coats”")
    assert rows["#hero"]["attention_share"] == pytest.approx(
        (1280 * 600 - words_px) / 1280 / 900, abs=0.003
    )
    site.add("/sky.png", png(lambda pen: None, (1280, 600), "skyblue"))
    assert scored(capture(html.replace("face", "sky"))).drop_nulls("rank")[
        "selector"
    ].to_list() == ["#head"]


def test_each_ranked_element_has_a_name(capture):
    dot = "width=80 height=80><circle cx=40 cy=40 r=30 />"
    page = capture(f"""<a class=site-logo href=/><svg {dot}</svg></a><h2>Sales</h2>
        <div class=apexcharts><svg id=SvgjsSvg1280 {dot}</svg></div>
        <p><svg {dot}<title>Map</title></svg><p><svg class="bi bi-cart-plus" {dot}</svg>
        <svg style="position:absolute;right:0;top:0" {dot}</svg>""")
    names = set(scored(page).drop_nulls("rank")["text"])
    assert names == {
        "Logo",
        "Sales",
        "Chart beside “Sales”",
        "Map",
        "Cart plus icon",
        "Drawing at the top right",
    }
