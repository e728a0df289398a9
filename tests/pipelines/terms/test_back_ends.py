"""MediaWiki and SearXNG, against servers that answer as their docs say."""

import json
from contextlib import ExitStack
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import pytest

from gazeline.errors import GazelineError, ItemError
from gazeline.pipelines.terms.search_client import FAILURES_IN_A_ROW, SearchClient
from gazeline.pipelines.terms.settings import TermsSettings
from gazeline.terms.page import Page
from gazeline.terms.search import Query, Term
from gazeline.terms.search import searxng as searxng_back_end
from gazeline.terms.search.remote import RemoteEngine
from tests.rig.command import table
from tests.rig.site import Reply

QUERY = Query(
    Page("https://wiki.test/P0", "", "", language="en"),
    Term('!!g "pond', "g pond"),
    Term("Kinkaku-ji", "kinkaku ji"),
)


def asked(hit):
    return dict(parse_qsl(urlsplit(hit.path).query))


def answer(value, **options):
    return Reply(json.dumps(value), **options)


def wiki(hit):
    """It gives two results at a time, and a page's files one at a time."""
    given = asked(hit)
    if "titles" in given:
        file, more = (
            ("Bell.ogg", {})
            if "imcontinue" in given
            else ("Pond view.JPG", {"continue": {"imcontinue": "1|B", "continue": "||info"}})
        )
        pages = [
            {"title": it, "images": [{"title": f"File:{file}"}]}
            | ({"fullurl": f"http://wiki.test/{it}"} if more else {})
            for it in given["titles"].split("|")
        ]
        return answer({"query": {"pages": pages}} | more)
    start = int(given.get("sroffset", 0))
    snippet = 'The <span class="searchmatch">pond</span> &amp; a [[Park|garden]][[File:A.png]]'
    hits = [{"title": f"P{n}", "snippet": snippet} for n in (start, start + 1)]
    return answer(
        {"continue": {"sroffset": start + 2, "continue": "-||"}, "query": {"search": hits}}
    )


def searxng(hit):
    number = int(asked(hit)["pageno"])
    results = [
        {
            "url": f"https://a.test/{n}",
            "title": "Pond",
            "content": "A pond in a garden.",
            "thumbnail": f"https://a.test/{n}.png",
        }
        for n in range(number, number + 2)
    ]
    return answer({"results": results * (number < 3), "unresponsive_engines": []})


@pytest.fixture
def engine(site, monkeypatch):
    with ExitStack() as stack:

        def make(name, reply, waits=None, **settings):
            url = site.add("/api.php" if name == "mediawiki" else "/search", reply)
            chosen = TermsSettings(search=name, search_url=url.removesuffix("search"), **settings)
            pause = (waits if waits is not None else []).append
            monkeypatch.setattr(
                "gazeline.engine.throttling.pause", lambda _, seconds: pause(seconds)
            )
            get_json = SearchClient(chosen, stack)
            return RemoteEngine(name, get_json.url, get_json)

        yield make


def test_mediawiki_pages_through_results_and_files_and_leaves_out_the_page(engine, site):
    results = engine("mediawiki", wiki, contact="us@a.test").search(QUERY, 3)
    assert [it.page.title for it in results] == ["P1", "P2", "P3"]
    assert results[0].snippet == "The pond & a garden"
    assert [it[:2] for it in results[0].page.media] == [("image", "Pond view"), ("audio", "Bell")]
    assert asked(site.hits[0])["srsearch"] == '"g pond" "Kinkaku ji"'
    assert "us@a.test" in site.hits[0].headers["user-agent"]


def test_a_lagging_wiki_is_waited_for_and_only_its_good_answer_is_kept(engine, site):
    replies, waits = [answer({"error": {"code": "maxlag", "info": "Waiting"}})], []
    search = engine("mediawiki", lambda hit: replies.pop() if replies else wiki(hit), waits).search
    first, requests = search(QUERY, 3), len(site.hits)
    assert set(waits) == {5}
    assert search(QUERY, 3) == first
    assert len(site.hits) == requests
    engine("mediawiki", wiki, search_cache_hours=0).search(QUERY, 3)
    assert len(site.hits) > requests


def test_searxng_stops_at_its_last_page_and_gives_no_result_twice(engine):
    results = engine("searxng", searxng).search(QUERY, 10)
    assert [it.page.url[-1] for it in results] == ["1", "2", "3"]
    assert results[0].page.count("pond", "image") == 2


@pytest.mark.parametrize(
    ("name", "reply", "message"),
    [
        ("searxng", Reply(status=403), "Add `json` to `search.formats`"),
        (
            "searxng",
            answer({"results": [], "unresponsive_engines": [["bing", "CAPTCHA"]]}),
            "bing: CAPTCHA",
        ),
        ("searxng", answer([1]), "does not answer as searxng does"),
        ("mediawiki", Reply("<html>"), "does not answer with JSON"),
        ("mediawiki", answer({"error": {"code": "readapidenied", "info": "Log in"}}), "Log in"),
    ],
)
def test_errors_name_their_cause(engine, name, reply, message):
    with pytest.raises(ItemError, match=message):
        engine(name, reply).search(QUERY, 3)


def test_a_back_end_that_stays_down_ends_the_run(engine):
    search = engine("searxng", Reply(status=500)).search
    for _ in range(FAILURES_IN_A_ROW - 1):
        with pytest.raises(ItemError):
            search(QUERY, 3)
    with pytest.raises(GazelineError, match="searches in a row failed"):
        search(QUERY, 3)


def test_a_run_keeps_its_pace_its_terms_and_its_password(terms, site, store, monkeypatch):
    monkeypatch.setenv("GAZELINE_SEARCH_DELAY_S", "0.05")
    monkeypatch.setenv("GAZELINE_SEARCH_CACHE_HOURS", "0")
    site.add("/search", lambda hit: Reply(status=500) if "taxes" in hit.path else searxng(hit))
    for word in ("Temples", "Taxes"):
        Path(f"{word}.txt").write_text(word)
    url = site.origin.replace("//", "//me:secret@")
    terms("Temples.txt", "Taxes.txt", "--search", "searxng", "--search-url", url, status=1)
    assert table(store, "page_terms")["term"].to_list() == ["temples", "taxes"]
    assert table(store, "term_vectors")["v2"].to_list() == [0, None]
    assert table(store, "failures")["stage"].item() == "search"
    assert all(hit.headers["authorization"] for hit in site.hits)
    assert min(b.started - a.ended for a, b in zip(site.hits, site.hits[1:], strict=False)) >= 0.05
    assert "secret" not in table(store, "runs")["settings"].item()


def test_searxng_keeps_its_first_page_when_an_engine_is_suspended():
    def get_json(parameters, check):
        results = [{"url": "https://a.example/"}] * (parameters["pageno"] == "1")
        check(answer := {"results": results, "unresponsive_engines": [["bing", "Suspended"]]})
        return answer

    assert [page.url for page in searxng_back_end.search(get_json, "", ["a"], "en")] == [
        "https://a.example/"
    ]
