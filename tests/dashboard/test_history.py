import pytest

from gazeline.dashboard.history import element_history
from gazeline.store.reading import run_records
from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.command import table

NAMES = ("Alder", "Birch", "Cedar", "Elm")


def history(store, element):
    opened = Store.at(store)
    return element_history(
        Run(opened, element["run_id"]),
        run_records(opened, "pages"),
        *(element[name] for name in ("page_id", "screen", "selector")),
    )


def shop(flow, names=NAMES, hidden=None):
    cards = "".join(
        f"<div style='width:240px'><h2>{name} coat</h2><p>$59</p>"
        f"<button {'hidden' if name == hidden else ''}>Add to basket</button></div>"
        for name in names
    )
    return f"<h1>Coats</h1><main style='display:{flow}'>{cards}</main>"


@pytest.mark.parametrize("flow", ["flex", "block"])
def test_a_button_among_its_like_is_never_taken_for_its_neighbour(pages, site, store, flow):
    without = [name for name in NAMES if name != "Birch"]
    nights = [
        shop(flow),
        shop(flow, hidden="Birch"),
        shop(flow, [*without, "Fir"]),
        shop(flow, NAMES[::-1]),
    ]
    for night, html in enumerate(nights):
        pages(site.add("/", html), "--run-id", night)
    owners = [NAMES, without, [*without, "Fir"], NAMES[::-1]]
    buttons = [
        dict(
            zip(
                own,
                table(store, "elements", run_id=str(night), tag="button").to_dicts(),
                strict=True,
            )
        )
        for night, own in enumerate(owners)
    ]
    for name in NAMES:
        right = [own[name]["attention_share"] if name in own else None for own in buttons]
        for start in (own[name] for own in buttons if name in own):
            assert history(store, start)[0]["attention_share"].to_list() == right, name


def test_it_follows_a_new_selector_and_shows_a_gap(pages, site, store):
    buy, other = "<button>Buy</button>", "<button>Help</button>"
    for night, html in enumerate((buy + other, other, other + buy)):
        pages(site.add("/", f"<h1>Coat</h1>{html}"), "--run-id", night)
    rows = table(store, "elements", text="Buy").sort("run_id")
    first, last = rows["attention_share"]
    for element in rows.to_dicts():
        assert history(store, element)[0]["attention_share"].to_list() == [first, None, last]


def test_like_is_set_against_like(pages, site, store):
    url = site.page("<h1>Coat</h1><p style='margin:700px 0 900px;font-size:200px'>Warm wool</p>")
    for night, options in enumerate([["--full-page"], [], ["--full-page"]]):
        pages(url, "--run-id", night, *options)
    parts = table(store, "elements", run_id="2", tag="p").to_dicts()
    assert len(parts) == 2
    for part in parts:
        nights, left_out = history(store, part)
        assert nights["attention_share"].to_list() == [part["attention_share"]] * 2
        assert left_out == [
            "Left out: 1 run at another size, colour scheme, locale or setting of --full-page."
        ]
