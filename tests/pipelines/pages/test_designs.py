"""Mock-ups as designers export them, and the review of their variants."""

import re
from pathlib import Path

import numpy as np
import polars as pl
import pypdfium2
import pytest
from PIL import Image, ImageDraw

from gazeline.metrics.page_scores import clutter, focus, percentiles
from gazeline.pipelines.pages.verdicts import verdicts
from gazeline.saliency.models import load_model
from tests.rig.command import picture, run, table

SVG = '<svg xmlns="http://www.w3.org/2000/svg" {}>{}</svg>'.format


def design(button_y, size=(1280, 900), scale=1):
    image = Image.new("RGB", (size[0] * scale, size[1] * scale), "white")
    draw = ImageDraw.Draw(image)
    draw.text((60 * scale, 120 * scale), "Paper lanterns", "black", font_size=40 * scale)
    draw.rectangle([it * scale for it in (80, button_y, 320, button_y + 60)], "#d22")
    draw.text((130 * scale, (button_y + 12) * scale), "Buy now", "white", font_size=32 * scale)
    return image


def test_each_page_of_a_pdf_is_a_variant_and_an_area_may_lie_elsewhere_in_each(store, cluster):
    design(820).save("deck.pdf", save_all=True, append_images=[design(300)], resolution=72)
    Path("areas.csv").write_text(
        "stimulus,name,x,y,width,height\n"
        "deck.pdf#page=1,=<i>Buy,80,820,240,60\ndeck.pdf#page=2,=<i>Buy,80,300,240,60\n"
    )
    command = ["compare", "deck.pdf", "--regions", "areas.csv", "--out", store, "--title", "Q<1>"]
    command += ["--scheduler", cluster.address]
    Path("review.pdf").write_text("Mine")
    assert "did not write it" in run(*command, "--report", "review.pdf", status=2)
    Path("review.pdf").unlink()
    reports = [it for kind in ("pdf", "html", "csv") for it in ("--report", f"review.{kind}")]
    assert "=<i>Buy: B wins" in run(*command, *reports)

    rows = pl.read_csv("review.csv")
    assert rows["area", "variant", "wins"].rows() == [
        ("'=<i>Buy", "A", False),
        ("'=<i>Buy", "B", True),
    ]
    change = table(store, "element_changes")["change", "share_before", "share_after"].row(0)
    assert change == ("gained", *(pytest.approx(it, rel=0.01) for it in rows["attention_share"]))
    html = Path("review.html").read_text()
    assert "<i>Buy" not in html
    assert set(re.findall(r'(?:src|href)="(.{5})', html)) == {"data:"}
    words = pypdfium2.PdfDocument("review.pdf")[0].get_textpage().get_text_range()
    assert all(it in words for it in ("Q<1>", "B wins", f"{rows['seen_probability'][1]:.0%}"))
    assert "not 1" in run("compare", "a.png", *reports, status=2)  # The reports are known as ours.


def test_live_variants_are_compared_by_the_first_ones_elements(site, store, cluster):
    page = (
        "<h1 style='margin:90px'>Lanterns</h1><button style='position:fixed;{};font-size:30px'>Buy"
    )
    places = "left:1150px;top:840px", "left:300px;top:260px", "display:none"
    urls = [site.page(page.format(place)) for place in places]
    output = run("compare", *urls, "--out", store, "--scheduler", cluster.address)
    assert re.search(r"Buy: B wins, with .* in A; it is not in C\.", output)


@pytest.mark.parametrize(
    ("rows", "winner", "sentence"),
    [
        ([(0.01, 1), (0.1, 1)], "B", "B wins, with 10.0% of the attention against 1.0% in A; it"),
        ([(0.21, 1), (0.36, 1), (0.2, 1)], "B", "against 21.0% in A and 20.0% in C."),
        ([(0.003, 1), (0.007, 1), (0.005, 1)], None, "A, B and C differ by less than"),
        (
            [(0.2, 1), (0.21, 1), (0.01, 1)],
            None,
            "A and B differ by less than the model's error, though",
        ),
        ([(0.02, 1), (0.5, 2), (0.5, 3)], "A", "in B and C, viewers must scroll further"),
        ([(0.5, 1)], None, "Only A has it"),
    ],
)
def test_a_verdict(rows, winner, sentence):
    frame = pl.DataFrame(rows, ["attention_share", "screen"], orient="row")
    frame = frame.with_columns(area=pl.lit("Buy"), variant=pl.Series(list("ABC"[: len(rows)])))
    [verdict] = verdicts(frame, "ABC")
    assert verdict.winner == winner
    assert sentence in verdict.sentence


def test_exports_of_every_kind_and_scale(pages, store):
    for scale in (1, 3):
        design(300, (430, 2000), scale).save(f"phone@{scale}x.png")
    square = '<rect x="100" y="50" width="200" height="200" fill="red"/><script>for(;;);</script>'
    files = {
        "sized.svg": SVG('width="700" height="400"', square),
        "box.svg": SVG('viewBox="0 0 700 400"', square),
        "linked.svg": SVG('width="9" height="9"', '<image href="photo.png"/>'),
        "huge.svg": SVG('width="99999" height="9"', ""),
        "cut.svg": "<svg",
        "cut.pdf": "%PDF-1.7",
    }
    for name, text in files.items():
        Path(name).write_text(text)
    design(300).save("one.pdf", resolution=72)
    sources = "phone@1x.png", "phone@3x.png", *files, "one.pdf", "one.pdf#page=2"
    pages(*sources, "--full-page", "--max-failure-rate", 1)

    found = {row["url"]: row for row in table(store, "pages", status="ok").to_dicts()}
    assert {url: (row["width"], row["screens"]) for url, row in found.items()} == {
        "phone@1x.png": (430, 3),
        "phone@3x.png": (1290, 3),
        "sized.svg": (700, 1),
        "box.svg": (700, 1),
        "one.pdf": (1280, 1),
    }
    assert found["phone@3x.png"]["focus"] == pytest.approx(found["phone@1x.png"]["focus"], abs=0.04)
    for url, (y, x), colour in (
        ("box.svg", (150, 200), (255, 0, 0)),
        ("one.pdf", (305, 90), (221, 34, 34)),
    ):
        assert picture(store / found[url]["screenshot_path"])[y, x].tolist() == pytest.approx(
            colour, abs=12
        )
    causes = ["embedded", "the limit is", "not valid SVG", "as a PDF", "from 1 to 1"]
    for expected, cause in zip(causes, table(store, "failures")["cause"], strict=True):
        assert expected in cause


def test_focus_and_clutter():
    one_spot = np.zeros((40, 50), np.float32)
    one_spot[3, 4] = 1
    assert (focus(one_spot), focus(one_spot * 0 + 1)) == pytest.approx((1, 0.1))
    busy = design(300)
    for y in range(400, 900, 20):
        ImageDraw.Draw(busy).text((0, y), "lanterns glow " * 14, "black", font_size=16)
    assert clutter(np.asarray(busy)) > 3 * clutter(np.asarray(design(300)))
    assert percentiles()["model"] == load_model("web").version, "See benchmarks/page_scores.py."


def test_ranked_text_is_flagged_if_its_contrast_fails_wcag_aa(pages, site, store):
    styles = {
        "color:#595959": False,
        "color:#888": True,
        "color:#888;font-size:24px": False,
        "color:#888;font-size:19px;font-weight:700": False,
        "color:#aaa;font-size:40px": True,
    }
    html = "".join(f"<p style='font-family:sans-serif;{it}'>Hill lanterns</p>" for it in styles)
    output = pages(site.page(html + "<button disabled>Buy</button>"))
    flags = table(store, "elements").drop_nulls("rank").sort("y")["fails_contrast"]
    assert flags.to_list() == [*styles.values(), None]
    assert "fails WCAG AA" in output
