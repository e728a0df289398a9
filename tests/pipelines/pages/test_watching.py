from pathlib import Path

import pytest

from tests.rig.command import table

SHOP = """<h1 style='margin:150px 200px 20px;font-size:70px'>Lanterns</h1>
<div class=row style='display:contents'>
<button class=buy style='margin-left:200px'><b>Buy</b> now</button></div>
<button class=buy style='position:absolute;top:860px;left:1200px'>Also</button>
<button id=covered style='position:absolute;top:700px;left:20px'>Under</button>
<div style='position:absolute;top:680px;left:0;width:300px;height:80px;background:#eee'></div>
<button id=below style='position:absolute;top:2000px'>Below</button>
<p id=host><template shadowrootmode=open><a href=#>Inside</a></template></p>"""


def write_watches(*watches):
    Path("gazeline.toml").write_text("".join(f"[[watches]]\n{it}\n" for it in watches))


def test_each_way_to_hold_and_to_break(pages, site, store):
    expected = {
        'selector = "h1"\nmin_share = "5%"\nmax_rank = 1': "ok",
        'selector = ".buy"\nmax_rank = 3': "ok",
        'selector = ".row"\nmax_rank = 3': "ok",
        'selector = ".buy b"\nmax_rank = 3': "ok",
        'selector = "#host >> a"': "ok",
        'selector = ".buy"\nmin_share = 0.9': "low_share",
        'selector = ".buy"\nmax_rank = 1': "low_rank",
        'selector = "#covered"': "hidden",
        'selector = "#below"': "hidden",
        'selector = "#gone"': "no_match",
        'selector = "a[["': "bad_selector",
        'selector = "h1"\nurl = "/blog/*"': "no_page",
    }
    write_watches(*expected)
    output = pages(site.page(SHOP), status=3)
    watches = table(store, "watches")
    assert watches["status"].to_list() == list(expected.values())
    assert (
        watches["attention_share"][0]
        == table(store, "elements", tag="h1")["attention_share"].item()
    )
    assert watches["matches", "text"].row(1) == (2, "Buy now")
    assert "6 watches are broken" in output
    assert "nothing matches the selector" in next(store.glob("reports/*/report.html")).read_text()


def test_a_catalogue_may_name_a_page_once_for_each_watch(pages, site, store):
    url = site.page(SHOP)
    Path("list.csv").write_text(
        f"URL;Watch;Min share;Max rank\n{url};h1;2,5 %;\n{url};.buy;;4\n{url};;;\n"
    )
    pages("list.csv", "--run-id", "first")
    assert table(store, "watches")["selector", "min_share", "max_rank"].rows() == [
        ("h1", 0.025, None),
        (".buy", None, 4),
    ]
    write_watches('selector = ".buy"', 'selector = ".row"')
    pages("--from-run", "first", "--run-id", "again", status=3)
    assert table(store, "watches", run_id="again")["status"].to_list() == ["ok", "not_checked"]


def test_a_page_that_failed_does_not_pass_its_watch(pages, site, store):
    write_watches('selector = "h1"\nviewport = "desktop"')
    pages(f"{site.origin}/gone", "--max-failure-rate", "1", status=3)
    assert table(store, "watches")["status"].item() == "page_failed"


@pytest.mark.parametrize("share", ["5", "much", "nan"])
def test_a_wrong_limit_stops_the_run_before_it_starts(pages, share):
    Path("list.csv").write_text(f"url,watch,min_share\nhttp://localhost/,h1,{share}")
    assert "line 2: min_share is wrong" in pages("list.csv", status=2)
