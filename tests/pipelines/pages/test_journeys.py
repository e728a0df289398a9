from pathlib import Path

import pytest

import gazeline
from tests.rig.command import everything_in, picture, run, start, table, wait_until
from tests.rig.site import NEVER, Reply, redirect

COAT = """<h1>Coat</h1><style>#menu ul {display: none} #menu:hover ul {display: block}</style>
<div id=menu>Sizes<ul><li>Size guide</ul></div>
<select id=size onchange="note(event, value)">
        <option>Small<option value=m>Medium<option>Large</select>
<button id=add onclick="note(event, 'added'); basket.hidden = false">Add</button><p id=log></p>
<form id=basket hidden method=post action=/order><h2>Basket</h2><input id=code name=code
oninput="echo.textContent = 'Code ' + value"><p id=echo></p><button id=next>Next</button></form>
<div style="height:2000px"></div><h2 id=end>Reviews</h2>
<script>const note = (event, what) => log.textContent += `${what} ${event.isTrusted} `</script>"""
CHECKOUT = """{ click = "#add" }, { capture = "basket" }, { fill = "#code", text = "${CODE}" },
    { capture = "filled" }, { press = "Enter" }, { capture = "address" }"""


@pytest.fixture
def journey(site, monkeypatch):
    monkeypatch.setenv("CODE", "Zq7 wintér")
    site.add("/coat", COAT)
    site.add("/order", lambda hit: redirect(f"/address?{hit.body.decode()}"))
    site.add("/address", "<h1>Address</h1><button id=pay>Pay</button>")

    def write(steps=CHECKOUT, more=""):
        head = f'[[journeys]]\nname = "checkout"\nurl = "{site.origin}/coat"'
        Path("gazeline.toml").write_text(f"{head}\nsteps = [{steps}]\n{more}", "utf-8")

    return write


def by_state(store, column="status", **equal):
    return dict(table(store, "pages", **equal)["state", column].rows())


def test_each_capture_is_a_page_with_changes_and_watches(journey, pages, site, store):
    journey(more='[[watches]]\nselector = "#pay"\nstate = "address"')
    pages("--run-id", "first")
    assert by_state(store) == dict.fromkeys(("basket", "filled", "address"), "ok")
    assert all((store / path).is_file() for path in by_state(store, "heatmap_path").values())
    assert [hit.body for hit in site.hits_on("/order")] == [b"code=Zq7+wint%C3%A9r"]
    assert b"Zq7" not in everything_in(store)
    site.add("/address", "<h1>Address</h1>")
    output = pages("--run-id", "second", status=3)
    assert "address" in output
    ids = by_state(store, "page_id", run_id="second")
    assert set(table(store, "element_changes")["page_id"]) == {ids["address"]}
    assert table(store, "watches").sort("run_id")["state", "status"].rows() == [
        ("address", "ok"),
        ("address", "no_match"),
    ]


def test_a_screenshot_does_not_show_what_was_filled(journey, pages, store, monkeypatch):
    journey()
    for code in ("1234567", "7654321"):
        monkeypatch.setenv("CODE", code)
        pages("--run-id", code[0])
    first, second = (by_state(store, "screenshot_path", run_id=own)["filled"] for own in "17")
    assert (picture(store / first) == picture(store / second)).all()


@pytest.mark.parametrize("viewport", ["desktop", "phone"])
def test_steps_are_real_input_events(journey, store, viewport):
    journey("""{ hover = "#menu" }, { capture = "menu" }, { select = "#size", option = "Large" },
        { click = "#add" }, { wait = "#next" }, { wait = 1 },
        { scroll = "#end" }, { capture = "end" }""")
    gazeline.run("pages", [], out=store, viewports=[viewport], workers=1)
    texts, ids = by_state(store, "text"), by_state(store, "page_id")
    assert "Size guide" in texts["menu"]
    assert "Large true added true" in texts["end"]
    assert "Reviews" in table(store, "elements", page_id=ids["end"])["text"]


def test_a_failed_step_names_itself_and_keeps_a_screenshot(journey, pages, site, store):
    journey('{ capture = "start" }, { click = "#next" }, { capture = "address" }')
    pages("--timeout", 2, status=1)
    assert by_state(store) == {"start": "ok", "address": "step_failed"}
    [cause] = table(store, "failures")["cause"]
    assert cause.startswith(
        "Step 2 (click #next) of the journey checkout failed. It cannot be seen."
    )
    assert picture(store / by_state(store, "screenshot_path")["address"]).any()


@pytest.mark.parametrize("reply", [Reply("Down", 503), "<div></div>"], ids=["error", "blank"])
@pytest.mark.parametrize("repeatable", [False, True])
def test_nothing_is_submitted_twice_unless_allowed(journey, pages, site, store, reply, repeatable):
    journey(more=f"repeatable = {str(repeatable).lower()}")
    site.add("/order", lambda _: "<h1>Address</h1>" if site.hits_on("/order")[1:] else reply)
    pages("--run-id", "night", status=int(not repeatable))
    if not repeatable:
        assert by_state(store)["basket"] == "ok"
        run("retry", "night", "--out", store, status=1)
        assert "not_repeated" in table(store, "pages")["status"]
    assert len(site.hits_on("/order")) == 1 + repeatable


def test_a_resumed_run_does_not_submit_again(journey, site, store):
    journey()
    site.add("/order", NEVER)
    arguments = ("pages", "--out", store, "--run-id", "night", "--workers", 1)
    process = start(*arguments)
    wait_until(lambda: site.hits_on("/order"))
    for own in (*process.children(recursive=True), process):
        own.kill()
    process.communicate()
    run(*arguments, status=1)
    assert set(by_state(store).values()) == {"not_repeated"}
    assert len(site.hits_on("/order")) == 1


def test_steps_do_not_run_on_a_site_that_the_user_has_not_named(journey, pages, site, store):
    journey()
    elsewhere = site.add("/copy", COAT).replace("127.0.0.1", "elsewhere.localhost")
    site.add("/coat", redirect(elsewhere))
    pages(status=1)
    assert "`hosts`" in table(store, "failures")["cause"][0]
    assert not site.hits_on("/order")


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ('{ click = "#add" }', "last step is a capture"),
        ('{ fill = "#code" }, { capture = "a" }', "go together"),
        ('{ capture = "a" }, { capture = "a" }', "name of its own"),
        ('{ klick = "#add" }, { capture = "a" }', "klick"),
        ('{ fill = "#code", text = "${UNSET}" }, { capture = "a" }', "UNSET"),
    ],
)
def test_a_wrong_journey_is_refused_before_any_step(journey, pages, site, steps, cause):
    journey(steps)
    assert cause in pages(status=2)
    assert site.hits == []


def test_a_journeys_captures_are_scored_again_without_its_steps(journey, pages, site, store):
    journey()
    pages("--run-id", "night")
    pages("--from-run", "night", "--model", "itti", "--run-id", "again")
    assert by_state(store, "page_id", run_id="again") == by_state(store, "page_id", run_id="night")
    assert len(site.hits_on("/order")) == 1
