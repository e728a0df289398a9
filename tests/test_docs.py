import re
from pathlib import Path

import duckdb
import pytest

from gazeline.example import SITE
from infra.reference import settings_page
from tests.rig.command import ROOT, blocks, rewrite, run, table

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), ROOT / "schemas/README.md"]


def test_the_page_of_settings_follows_their_declarations():
    assert (ROOT / "docs/settings.md").read_text("utf-8") == settings_page(), "Run `make schemas`."


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    links = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_documented_queries_work_over_runs_with_different_columns(
    pages, site, store, cluster, capsys
):
    url = site.add("/", "<h1>Lanterns</h1><button id=buy>Buy</button>")
    pages(url)
    pages(site.add("/", "<h1>Lanterns</h1>"))
    run("terms", "--out", store, "--scheduler", cluster.address)
    oldest = min(path.stem for path in store.glob("runs/*"))
    for name, column in {"runs": "versions", "pages": "language", "elements": "tag"}.items():
        rewrite(store, name, oldest, lambda rows, column=column: rows.drop_columns(column))
    Path("shop.html").write_text("<h1>Lanterns</h1>")
    first, nights, losses = (duckdb.sql(it).fetchall() for it in blocks("docs/store.md", "sql"))
    assert first[0][:2] == (url, "Lanterns")
    assert [row[1] for row in nights] == [url]
    assert losses[0][1:3] == ("Buy", "vanished")
    for code in [*blocks("docs/store.md", "python"), *blocks("README.md", "python")]:
        exec(code, {})
    printed = capsys.readouterr().out
    assert "ok" in printed
    assert "lanterns" in printed


def test_the_documented_watch_holds_on_the_example_site(pages, store):
    Path("gazeline.toml").write_text(*blocks("docs/changes.md", "toml"))
    pages(SITE / "index.html")
    assert table(store, "watches")["status"].item() == "ok"


def test_the_documented_journey_runs(pages, site, store, monkeypatch):
    monkeypatch.setenv("CODE", "WINTER")
    site.add("/pay", "<button id=pay>Pay</button>")
    site.add("/coat", "<button id=add>Add</button><input id=code><a id=next href=/pay>Next</a>")
    [settings] = blocks("docs/journeys.md", "toml")
    Path("gazeline.toml").write_text(settings.replace("https://shop.example.com", site.origin))
    pages()
    assert table(store, "watches")["state", "status"].rows() == [("address", "ok")]
