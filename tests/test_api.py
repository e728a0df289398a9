"""`gazeline.run` and `gazeline.score_page`, as a script and a notebook use them."""

import doctest
import inspect
import signal
import subprocess
import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from nbclient import NotebookClient
from PIL import Image

import gazeline
from gazeline import InputError
from gazeline.example import SITE
from tests.rig.command import blocks, finish, is_alive, named_like, on_disk, picture, wait_until
from tests.rig.site import plain

SHOP = "<title>A shop</title><h1>Paper lanterns</h1>"


@pytest.fixture(autouse=True)
def _inputs(_in_a_folder_of_its_own):
    Path("shop.html").write_text(SHOP)
    Image.new("RGB", (1280, 900), "white").save("page.png")
    x = np.repeat([300, 700], 200) + np.random.default_rng(0).normal(0, 1, 400)
    pl.DataFrame({"time_ms": range(0, 800, 2), "x": x, "y": x / 2}).write_csv("p01.csv")


def script(text, **options):
    Path("script.py").write_text(text)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return psutil.Popen([sys.executable, "script.py"], start_new_session=True, **pipes, **options)


def test_the_documented_examples_run_as_a_script_without_a_main_guard():
    output = finish(script("\n".join(["print('started')", *blocks("docs/python.md", "python")])))
    assert output.count("started") == 1
    assert "process 2 of 2 pages to weigh" in output
    assert "Paper lanterns" in output
    assert "Traceback" not in output
    assert picture("heatmap.png").shape == (844, 390, 3)


def test_results_show_their_picture_and_table_in_jupyter():
    Path("shop.html").write_text("<title>&lt;b>A</title><h1>&lt;script>$x$</h1>")
    cells = [
        "import gazeline; gazeline.score_page('shop.html')",
        "gazeline.run('pages', ['shop.html', 'page.png'], out='store')",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=120).execute()
    for cell in notebook.cells:
        [output] = cell.outputs
        assert "data:image/jpeg" in output.data["text/html"]
        assert "&lt;script&gt;$x$" in output.data["text/html"]


@pytest.mark.parametrize("name", gazeline.__all__)
def test_each_public_name_is_documented_and_its_example_holds(name):
    public = getattr(gazeline, name)
    text = inspect.getdoc(public)
    if inspect.isfunction(public):
        assert all(f"\n{heading}:" in text for heading in ("Args", "Returns", "Raises", "Example"))
        assert all(f"{argument}:" in text for argument in inspect.signature(public).parameters)
    example = doctest.DocTestParser().get_doctest(
        text, {"gazeline": gazeline, "pl": pl}, name, None, 0
    )
    report = []
    assert doctest.DocTestRunner().run(example, out=report.append).failed == 0, report


def test_every_name_that_loads_is_in_all():
    assert sorted(gazeline.__all__) == sorted(
        name for own in gazeline._HOMES.values() for name in own
    )


def test_score_page_gives_the_numbers_and_pictures_of_a_run(store, cluster):
    url = SITE / "index.html"
    page = gazeline.score_page(url, viewport="phone", full_page=True)
    done = gazeline.run(
        "pages", url, store, viewports="phone", full_page=True, scheduler=cluster.address
    )
    assert page.elements.equals(done.table("elements").drop("run_id", "page_id"))
    assert page.scanpath.equals(done.table("scanpaths").drop("run_id", "page_id"))
    stored = picture(store / done.table("pages")["screenshot_path"].item())
    assert np.array_equal(page.picture("screenshot"), stored)
    assert page.saliency.shape == stored.shape[:2]
    assert page.saliency[:844].sum() == pytest.approx(1, abs=1e-3)


def test_a_second_call_has_the_same_browser_sees_an_edit_and_stores_nothing(site):
    def browsers():
        return {own.pid for own in named_like(psutil.Process().children(), "gazeline-browser")}

    files = on_disk(".")
    gazeline.score_page(site.add("/", "<h1>Before</h1>"))
    first = browsers()
    assert "After" in gazeline.score_page(site.add("/", "<h1>After</h1>")).elements["text"]
    assert browsers() == first != set()
    assert on_disk(".") == files


def test_a_later_call_has_none_of_an_earlier_ones_settings_or_secrets(site):
    url, host = site.page("<h1>Hi</h1>"), site.origin.partition("//")[2]
    page = gazeline.score_page(
        f"{url}?token=s3cr3tvalue", contact="us@a.test", sites={host: {"headers": {"X-Key": "k"}}}
    )
    assert "s3cr3t" not in repr(page) + page._repr_html_()
    assert any("s3cr3tvalue" in hit.path for hit in site.hits)
    site.hits.clear()
    gazeline.score_page(url)
    assert site.hits
    assert not any(
        "x-key" in hit.headers or "a.test" in hit.headers["user-agent"] for hit in site.hits
    )


def test_a_page_that_cannot_be_had_raises_with_its_status(site):
    site.add("/robots.txt", plain("User-agent: *\nDisallow: /private"))
    for path, status in {"/gone": "http_error", "/private": "disallowed"}.items():
        with pytest.raises(gazeline.PageError) as error:
            gazeline.score_page(site.origin + path)
        assert error.value.status == status


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: gazeline.score_page("gone.html"), "does not exist"),
        (lambda: gazeline.score_page("shop.html", depth=1), "`depth` is a setting for whole runs"),
        (lambda: gazeline.score_page("shop.html", viewports=["phone", "wide"]), "one viewport"),
        (lambda: gazeline.score_page("shop.html", ful_page=True), "Did you mean `full_page`"),
        (lambda: gazeline.score_page("page.png").picture("heat"), "no picture 'heat'"),
        (lambda: gazeline.run("page", "shop.html", out="store"), "no pipeline 'page'"),
        (lambda: gazeline.run("pages", "shop.html"), "Give `out`"),
        (lambda: gazeline.run("pages", "gone.csv", out="store"), "does not exist"),
        (lambda: gazeline.run("gaze", "p01.csv", out="store", depth=1), "no setting `depth`"),
        (lambda: gazeline.run("pages", pd.DataFrame({"url": ["a"]}), out="s"), "pass one column"),
        (lambda: gazeline.key_terms(pd.DataFrame({"text": ["a"]})), "pass one column"),
        (lambda: gazeline.evaluate([[1]], pd.DataFrame({"a": [0], "b": [0]})), "columns x and y"),
    ],
)
def test_a_wrong_call_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_bad_news_is_in_the_status_and_tables_hold_this_run_alone(store, cluster, caplog):
    def run(sources, **settings):
        return gazeline.run("pages", sources, store, scheduler=cluster.address, **settings)

    watched = run(pd.Series(["shop.html"]), watches=[{"selector": "#buy"}])
    failed = run([Path("shop.html"), "gone.html"])
    assert (watched.exit_status, failed.exit_status) == (3, 1)
    assert caplog.messages == [watched.problem, failed.problem]
    assert watched.table("pages")["run_id"].to_list() == [watched.id]
    assert failed.table("runs")["items_failed"].item() == len(failed.table("failures")) == 1
    with pytest.raises(InputError, match="no table 'fixations'"):
        failed.table("fixations")


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_ends_with_its_script_and_is_resumed(site, store, number):
    urls = [site.page(f"<h1>{number}</h1>") for number in range(30)]
    process = script(
        f"import gazeline; gazeline.run('pages', {urls}, 'store', run_id='a', workers=1)"
    )
    wait_until(lambda: list(store.glob("_staging/a/parts/*")))
    family = process.children(recursive=True)
    process.send_signal(number)
    output = process.communicate(timeout=60)[0]
    assert number == signal.SIGKILL or "To resume, give run_id='a'" in output
    wait_until(lambda: not any(map(is_alive, family)))
    told = []
    done = gazeline.run("pages", urls, store, run_id="a", progress=told.append)
    assert [now.step for now in (told[0], told[1], told[-1])] == ["plan", "process", "publish"]
    assert 0 < told[1].done < told[-2].done == len(done.table("pages")) == 30


@pytest.mark.parametrize(
    "convert",
    [
        pl.DataFrame.to_pandas,
        pl.DataFrame.to_arrow,
        pl.DataFrame.lazy,
        lambda frame: frame.to_dict(as_series=False),
        lambda frame: frame.to_numpy(structured=True),
        lambda frame: (
            frame.to_pandas().convert_dtypes().set_axis(range(9, 409)).assign(note=object())
        ),
    ],
)
def test_any_frame_is_read_by_its_columns_names(convert):
    samples, saliency = pl.read_csv("p01.csv"), np.random.default_rng(0).random((400, 800))
    turned = convert(samples.select("y", "time_ms", "x"))
    assert gazeline.evaluate(saliency, turned) == gazeline.evaluate(
        saliency, samples["x", "y"].to_numpy()
    )
    assert gazeline.detect_fixations(turned).equals(gazeline.detect_fixations(samples))


def test_a_pandas_column_of_texts_may_have_gaps():
    assert gazeline.key_terms(pd.Series(["Of the lanterns.", np.nan]), top=1) == [["lanterns"], []]
