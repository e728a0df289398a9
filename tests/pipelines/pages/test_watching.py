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
        'selector = "h1"\nmin_share = "5%"\nmin_seen = "50%"\nmax_rank = 1': "ok",
        'selector = ".buy"\nmax_rank = 3': "ok",
        'selector = ".row"\nmax_rank = 3': "ok",
        'selector = ".buy b"\nmax_rank = 3': "ok",
        'selector = "#host >> a"': "ok",
        'selector = ".buy"\nmin_share = 0.9': "low_share",
        'selector = ".buy"\nmin_seen = 0.999': "low_seen",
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
    figures = "attention_share", "seen_probability"
    assert watches[figures].row(0) == table(store, "elements", tag="h1")[figures].row(0)
    assert watches["reason"][6].endswith("% of viewers, and should be by 99.9%")
    assert watches["matches", "text"].row(1) == (2, "Buy now")
    assert "7 watches are broken" in output
    report = next(store.glob("reports/*/report.html")).read_text()
    assert "nothing matches the selector" in report
    assert all(f"{watches['seen_probability'][0]:.0%}" in shown for shown in (output, report))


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


def test_a_watch_asks_for_words_contrast_and_an_enabled_control_that_can_be_seen(
    pages, site, store
):
    start = "<h1>Coat</h1><button id=buy style='font-size:30px;border:0;color:black;"
    buy = (start + "{}>Add to basket</button>").format
    cover = "<div style='position:fixed;left:40px;top:0;width:400px;height:400px;background:grey'>"
    versions = {
        buy("background:white;border:1px solid'"): "ok",
        buy("'") + cover.replace("40px;top", "170px;top"): "ok",
        buy("'") + cover: "hidden",
        buy("background:white;color:white'"): "hidden",
        buy("background:white;color:#aaa'"): "low_contrast",
        buy("' disabled"): "disabled",
        buy("'").replace("Add to basket", "Sold out"): "wrong_text",
    }
    Path("gazeline.toml").write_text(
        '[[watches]]\nselector = "#buy"\ntext = "add to"\nmin_contrast = 4.5\nenabled = true'
    )
    urls = list(map(site.page, versions))
    pages(*urls, status=3)
    found = dict(table(store, "watches")["url", "status"].rows())
    assert [found[url] for url in urls] == list(versions.values())


def test_a_neighbour_does_not_pass_for_a_watched_element_that_has_gone(pages, site, store):
    Path("gazeline.toml").write_text('[[watches]]\nselector = "button:first-of-type"')
    pages(site.add("/", "<h1>Coat</h1><button>Buy</button><button>Help</button>"))
    assert "now matches another" in pages(
        site.add("/", "<h1>Coat</h1><button>Help</button>"), status=3
    )


@pytest.mark.parametrize(
    ("pattern", "status"), [("*/index.html", 3), ("https://other.example/*", 0)]
)
def test_a_check_that_checked_nothing_fails(pages, site, pattern, status):
    Path("gazeline.toml").write_text(f'[[watches]]\nselector = "h1"\nurl = "{pattern}"')
    assert ("checked nothing" in pages(site.add("/", "<h1>Coat</h1>"), status=status)) == bool(
        status
    )


def test_a_catalogues_watch_is_never_passed_over(pages, site):
    url = site.page("<h1>Coat</h1>")
    Path("list.csv").write_text(f"url,viewport,watch\n{url},fone,h1")
    pages("list.csv", "--max-failure-rate", 1, status=3)
    Path("list.csv").write_text(f"url,selector,min_share\n{url},h1,5%")
    assert "column called `watch`" in pages("list.csv", status=2)
