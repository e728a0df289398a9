import gzip
import json
from pathlib import Path
from xml.etree import ElementTree

import pytest

from gazeline.store.content import ContentFiles
from gazeline.store.store import Store
from tests.rig.command import everything_in, rewrite, run, table
from tests.rig.site import Reply, plain, redirect

BAR = "<div style='height:90px;background:navy;color:white'>Free delivery this week</div>"
BUY = "<button id=buy style='font-size:30px;padding:10px'>Add to basket</button>"
POP_UP = "<div style='position:fixed;left:0;top:200px;width:600px;height:300px;"
POP_UP += "background:#eee'><h2>Join us</h2></div>"
COLOURS = [
    "red",
    "green",
    "blue",
    "gold",
    "teal",
    "plum",
    "tan",
    "grey",
    "lime",
    "pink",
    "aqua",
    "navy",
]


def product(name="Wool coat", price="$129.00", buy=BUY, gap=0):
    return f"""<main style='padding:120px 200px'><h1>{name}</h1><p class=price>{price}</p>
        <div style='height:{gap}px'></div>{buy}</main>
        <footer style='margin-top:900px'>Leeds</footer>"""


def grid(colours):
    cards = "".join(
        f"""<div class=card style='width:280px;height:400px'><svg width=250 height=250>
        <circle cx=125 cy=125 r=110 fill={own} /></svg><h3>The {own} lamp</h3><p>${len(own)}9</p>
        <button>Add</button></div>"""
        for own in colours
    )
    return f"<h1>Lamps</h1><div style='display:flex;flex-wrap:wrap'>{cards}</div>"


@pytest.fixture
def night(pages, site, store):
    """Serve these pages to a run. Returns its findings' severities and sentences."""

    def capture(*versions, options=(), status=0):
        run_id = f"n{len(list(store.glob('runs/*')))}"
        Path("pages.txt").write_text(
            "\n".join(site.add(f"/{n}", own) for n, own in enumerate(versions))
        )
        capture.output = pages("pages.txt", "--run-id", run_id, *options, status=status)
        found = table(store, "findings", run_id=run_id)
        changes = table(store, "element_changes", run_id=run_id)
        assert set(changes["finding_id"]) <= set(found["finding_id"])
        assert all((store / path).is_file() for path in found["picture_path"].drop_nulls())
        return found["severity", "summary"].rows()

    return capture


def test_each_fault_is_one_high_finding_and_each_harmless_edit_a_low_one(night):
    disabled = BUY.replace("id=buy", "disabled")
    edits = {
        "The broken text '$NaN.00' shows on 1 page, in place of '$129.00'.": product(
            price="$NaN.00"
        ),
        "The button 'Add to basket' vanished from 1 page.": product(buy=""),
        "The button 'Add to basket' is disabled on 1 page.": product(buy=disabled),
        "A pop-up, 'Join us', appeared on 1 page and covered 'Add to basket'.": product() + POP_UP,
        "The heading 'Wool coat' can no longer be seen on 1 page.": product()
        + "<style>h1 {color: white}</style>",
        "The broken text 'Leeds {{ year }}' shows on 1 page.": product().replace(
            "Leeds", "Leeds {{ year }}"
        ),
        "1 page could be captured before, and failed with the status 'http_error'.": Reply("", 404),
    }
    harmless = {
        "The heading 'Wool coat' changed to 'Winter jacket' on 1 page.": product("Winter jacket")
    }
    night(*[product()] * 8, product(price="12 reviews"))
    found = night(*edits.values(), *harmless.values(), product(price="13 reviews"), status=1)
    assert {summary for severity, summary in found if severity == "high"} == edits.keys()
    counter = "Dates or counters changed on 1 page, such as '12 reviews' to '13 reviews'."
    assert found[len(edits) :] in (
        [("low", own) for own in order] for order in ([*harmless, counter], [counter, *harmless])
    )
    assert night.output.index("9 findings: 7 high, 2 low") < night.output.index(
        "changes, the largest"
    )


def test_a_site_wide_bar_is_one_finding_with_all_that_it_shifts(night, store):
    shop = [
        product(f"Coat {name}", gap=gap) for name, gap in zip("ABC", (0, 560, 560), strict=True)
    ]
    night(*shop, grid(COLOURS))
    sentence = "A bar, 'Free delivery this week', appeared on 4 pages "
    sentence += "and pushed 'Add to basket' off the first screen on 2."
    assert night(*(BAR + own for own in (*shop, grid(COLOURS)))) == [("high", sentence)]
    assert table(store, "findings")["templates"].item() == 2


def test_reshuffled_cards_are_one_low_finding(night):
    night(*[grid(COLOURS)] * 3)
    [(severity, summary)] = night(
        grid(COLOURS[::-1]), grid(COLOURS[5:] + COLOURS[:5]), grid(sorted(COLOURS))
    )
    assert severity == "low"
    assert summary.endswith("changed places on 3 pages of one template.")


def test_a_picture_that_is_swapped_is_low_and_one_that_breaks_is_high(night, site):
    for colour in ("red", "blue"):
        site.add(
            f"/{colour}",
            plain(
                f"<svg xmlns='http://www.w3.org/2000/svg'><circle r='200' fill='{colour}'/></svg>",
                "image/svg+xml",
            ),
        )
    page = "<h1>Lamp</h1><img alt='A lamp' width=500 height=400 src=/{}>".format
    night(page("red"), page("red"))
    assert night(page("blue"), page("gone")) == [
        ("high", "The picture 'A lamp' no longer loads on 1 page."),
        ("low", "The picture 'A lamp' was swapped on 1 page."),
    ]


def test_a_page_of_any_size_is_compared(night):
    many = "<p style='font-size:8px;margin:0'>" + "<a href=/>ab</a> " * 4200
    night(f"<h1>Index</h1>{many}")
    assert ("high", "The heading 'Index' vanished from 1 page.") in night(
        f"<p style='height:50px'></p>{many}"
    )


def test_what_is_ignored_stays_in_the_picture_and_out_of_the_changes(night, store):
    night(product() + "<aside id=ad style='position:absolute;top:0'><h2>Cars</h2></aside>")
    for advert in ("<h2>Cheap flights to NaN</h2><button>Go</button>", "<p>Soap"):
        page = product() + f"<aside id=ad style='position:absolute;top:0'>{advert}</aside>"
        assert night(page, options=["--ignore", "aside"]) == []
    assert "Soap" in table(store, "elements")["text"]


def test_a_fault_is_reported_until_it_is_mended_or_approved(night, store):
    good, bad = [product(), product("Hat"), product("Cap")], [product(buy=""), product("Hat")]
    night(*good)
    run("approve", "n0", "--out", store)
    faults = night(*bad)
    assert [severity for severity, _ in faults] == ["high"] * 2
    assert "Kept, because approved: n0" in run("prune", store, "--before", "0d", "--yes")
    assert night(*bad, options=["--fail-on-findings"], status=3) == faults
    assert night(*bad) == faults
    run("approve", "n2", "--out", store)
    assert night(*bad) == []
    run("approve", "n2", "--out", store, "--undo")
    assert night(*good) == []


def test_approve_leaves_other_peoples_files_alone(night, store):
    night(product())
    (store / "approvals").mkdir()
    (store / "approvals/n0.json").write_text("mine")
    for more in ((), ("--undo",)):
        assert "Move that file" in run("approve", "n0", "--out", store, *more, status=2)
    assert (store / "approvals/n0.json").read_text() == "mine"
    assert "no finished pages run" in run("approve", "n7", "--out", store, status=2)


def test_a_pages_words_stay_words_in_markdown_junit_and_the_webhook(night, other_site, store):
    hook = other_site.add("/services/T0/hunter2", plain("ok"))
    night(product(price="&lt;!channel&gt; [a](b) @all"), options=["--webhook", hook])
    assert other_site.hits == []
    [(_, summary)] = night(product(price="NaN"), options=["--webhook", hook])
    markdown = (store / "reports/n1/summary.md").read_text()
    assert "1 finding: 1 high" in markdown
    assert "\\<\\!channel\\> \\[a\\](b) @\u2060all" in markdown
    junit = ElementTree.parse(store / "reports/n1/junit.xml")
    assert [own.get("message") for own in junit.iter("failure")] == [summary]
    run("pages", "pages.txt", "--out", store, "--run-id", "n1", "--webhook", hook)
    [body] = (json.loads(hit.body) for hit in other_site.hits)
    assert "&lt;!channel&gt;" in body["text"]
    assert {"type": "TextRun", "text": f"High: {summary}"} in [
        own["inlines"][0] for own in body["attachments"][0]["content"]["body"]
    ]
    assert b"hunter2" not in everything_in(store)
    run("prune", store, "--before", "0d", "--yes")
    assert not list(store.glob("reports/*/*"))


@pytest.mark.parametrize("reply", [Reply("No", 404), redirect("/")], ids=["gone", "redirect"])
def test_a_webhook_that_does_not_take_the_findings_fails_the_run(night, other_site, reply):
    other_site.add("/", "Home")
    night(product())
    night(product(buy=""), options=["--webhook", other_site.add("/hunter2", reply)], status=1)
    assert "the findings were not sent" in night.output
    assert "hunter2" not in night.output


def as_of_version_1(store, run_id):
    """Take from a run's captures what the first release did not record."""

    def older(path):
        record = json.loads(gzip.decompress((store / path).read_bytes()))
        names = list(record["elements"])
        elements = {name: record["elements"][name] for name in names[: names.index("label")]}
        facts = {
            name: own
            for name, own in record["facts"].items()
            if name not in ("template", "is_lively")
        }
        data = json.dumps({"facts": facts, "elements": elements, "sightings": {}}).encode()
        return ContentFiles(Store.at(store)).add(gzip.compress(data), ".json.gz")

    def change(rows):
        paths = list(map(older, rows["capture_path"].to_pylist()))
        return rows.set_column(rows.schema.get_field_index("capture_path"), "capture_path", [paths])

    rewrite(store, "pages", run_id, change)


def test_against_the_first_releases_captures_only_real_changes_are_found(night, store):
    banner = "<div style='position:fixed;top:0'>We use cookies. <button>Accept</button></div>"
    slides = "<script>setInterval(() => 0, 1000)</script>"
    touch = "<h1>Coat</h1><button {}>Tap</button><a href=/ {}>Hover here</a>".format
    before = [
        product() + banner,
        "<h1>Shop</h1>Loading",
        product("Slide 2") + slides,
        touch("", "hidden"),
    ]
    after = [product() + banner, product(), product("Slide 1") + slides, touch("hidden", "")]
    night(*before, product(), options=["--cookie-banners", "keep"])
    as_of_version_1(store, "n0")
    assert night(*after, product(buy="")) == [
        ("high", "The button 'Add to basket' vanished from 1 page.")
    ]
    assert night.output.count("Compared by its words only") == 4
