from pathlib import Path

import polars as pl
import pytest
from PIL import Image, ImageDraw

from tests.rig.command import picture, run, table
from tests.rig.site import Reply

HEADLINE = "<h1 class=a style='margin:120px 200px 20px;font-size:60px'>Lanterns</h1>"
BUY = "<button class=b style='margin-left:200px;font-size:30px'>Buy now</button>"
HELP = "<button style='margin-left:30px;font-size:30px'>Get help</button>"


def swatches(*colours):
    return "<div style='margin:40px 200px'>" + "".join(
        f"<canvas width=90 height=90 style='margin:5px;background:{it}'></canvas>" for it in colours
    )


@pytest.fixture
def nights(pages, site, store):
    """Serve each version of one page to a run of its own. Returns the last run's changes."""

    def capture(*versions, options=()):
        for version in versions:
            run_id = f"night-{len(list(store.glob('runs/*')))}"
            pages(site.add("/", version), "--run-id", run_id, "--max-failure-rate", "1", *options)
        return table(store, "element_changes", run_id=run_id)

    return capture


def came_and_went(changes):
    return sorted(
        changes.filter(pl.col("change").is_in(["appeared", "vanished"]))["change", "text"].rows()
    )


def test_an_unchanged_page_gives_no_rows_even_with_another_model_or_markup(nights, store):
    assert nights(HEADLINE + BUY, HEADLINE + BUY).is_empty()
    renamed = f"<div>{HEADLINE.replace('class=a', 'class=z')}</div>{BUY}<!-- built at 3:00 -->"
    assert nights(renamed, options=["--model", "itti"]).is_empty()
    assert table(store, "pages")["compared_run_id"].to_list() == [None, "night-0", "night-1"]
    assert table(store, "pages")["change_map_path"].null_count() == 3


def test_a_new_sibling_and_a_move_are_not_taken_for_other_elements(nights):
    changes = nights(
        HEADLINE + BUY + HELP,
        f"{HEADLINE}<p style='height:400px'></p><button>New</button>{BUY}{HELP}",
    )
    assert came_and_went(changes) == [("appeared", "New")]
    lost = changes.filter(text="Buy now").row(0, named=True)
    assert (lost["change"], lost["selector_before"]) == ("lost", "body > button:nth-of-type(1)")
    assert lost["selector"] == "body > button:nth-of-type(2)"
    assert lost["share_change"] == pytest.approx(lost["share_after"] - lost["share_before"])


def test_the_sibling_that_takes_a_vanished_elements_place_is_not_taken_for_it(nights, store):
    changes = nights(HEADLINE + BUY + HELP, HEADLINE + HELP.replace("30px;", "200px;"))
    assert came_and_went(changes) == [("vanished", "Buy now")]
    assert picture(store / table(store, "pages")["change_map_path"][-1]).shape[1] > 2 * 1280


def test_pictures_without_words_are_told_apart_by_their_looks(nights):
    changes = nights(swatches("red", "blue"), swatches("gold", "red", "blue"))
    assert changes.filter(change="appeared")["selector"].item().endswith("nth-of-type(1)")
    assert "vanished" not in changes["change"]


def test_new_words_in_the_same_place_are_the_same_element(nights):
    assert came_and_went(nights(HEADLINE + BUY, HEADLINE + BUY.replace("now", "two"))) == []


def test_a_failed_night_is_passed_over(nights, store):
    assert nights(HEADLINE + BUY, Reply(status=500)).is_empty()
    assert came_and_went(nights(HEADLINE)) == [("vanished", "Buy now")]
    assert table(store, "pages")["compared_run_id"][-1] == "night-0"


def test_an_element_pushed_to_a_later_screenful_has_moved(nights):
    changes = nights(
        HEADLINE + BUY, f"{HEADLINE}<p style='height:1000px'></p>{BUY}", options=["--full-page"]
    )
    assert changes.filter(text="Buy now")["change", "screen_before", "screen_after"].row(0) == (
        "moved",
        1,
        2,
    )


def test_compare_two_urls_two_runs_and_pictures(nights, site, store, cluster):
    def compare(*sides, **options):
        return run("compare", *sides, "--out", store, "--scheduler", cluster.address, **options)

    nights(HEADLINE + BUY, HEADLINE, HEADLINE)
    assert "vanished" in compare("night-0", "night-2")
    assert "No element has changed" in compare("night-1", "night-2")
    output = compare(site.page(HEADLINE), site.page(HEADLINE + BUY))
    assert "appeared" in output
    assert Path(output.partition("Picture: ")[2].splitlines()[0]).is_file()
    for name, left in (("a.png", 100), ("b.png", 500)):
        image = Image.new("RGB", (800, 560), "white")
        ImageDraw.Draw(image).text((left, 250), "Lanterns", "red", font_size=50)
        image.save(name)
    assert all(it in compare("a.png", "b.png") for it in ("gained", "lost", "former "))
    assert "lost" in compare(site.page(HEADLINE), "b.png")
    assert "HTTP 404" in compare(f"{site.origin}/gone", "b.png", status=1)
