import gzip
import json
from pathlib import Path

import polars as pl
import pytest

from gazeline.pipelines.terms import indexing, plan
from tests.rig.command import table

TEMPLES = {
    "own": "<h1>Kinkaku-ji</h1><p>Kinkaku-ji is a temple with a pavilion. It has a pond.",
    "garden": "<h1>Gardens</h1><p>The garden of Kinkaku-ji has a pond and a pavilion. "
    "The pond mirrors the roof.<img src=pond.jpg alt='The pond at Kinkaku-ji'>",
    "bells": "<h1>Bells</h1><p>At Kinkaku-ji a chant and a melody fill the pavilion. "
    "The melody ends.<p><a href=chant.mp3>Morning chant</a>",
    "history": "<h1>Shoguns</h1><p>A shogun built the pavilion of Kinkaku-ji in a century of war.",
    "other": "<h1>Taxes</h1><p>A tax is a charge on income.",
}


@pytest.fixture
def temples():
    Path("site").mkdir()
    for name, html in TEMPLES.items():
        Path(f"site/{name}.html").write_text(html)
    return "site"


def of_page(store, name, ending):
    page = table(store, "term_pages").filter(pl.col("url").str.ends_with(ending))
    return table(store, name, page_id=page["page_id"][0])


def write_records(path, records):
    Path(path).write_text(
        "\n".join(json.dumps(it) if isinstance(it, dict) else it for it in records)
    )
    return path


def test_vectors_and_background_leave_out_the_page_and_its_copies(terms, temples, store):
    Path("site/copy.html").write_text(TEMPLES["own"])
    terms(temples)
    vector = of_page(store, "term_vectors", "own.html").row(0, named=True)
    assert (vector["term"], vector["results"], vector["v3"]) == ("Kinkaku-ji", 3, 0)
    related = of_page(store, "related_terms", "own.html").filter(term="Kinkaku-ji", kind="visual")
    assert vector["v2"] == pytest.approx(
        related["page_weight"].sum() / related["result_weight"].sum()
    )
    # One use in the page; in three results, two in a text and one in an image's name.
    pond = related.filter(related_term="pond").row(0, named=True)
    assert pond["page_weight"] == pytest.approx(pond["result_weight"])
    background = of_page(store, "term_background", "own.html").filter(term="Kinkaku-ji")
    assert {Path(it).stem for it in background["url"]} == {"garden", "bells", "history"}
    assert set(background.filter(pl.col("kind") != "text")["text"]) == {
        "The pond at Kinkaku-ji",
        "Morning chant",
    }
    lonely = of_page(store, "term_vectors", "other.html").row(0, named=True)
    assert (lonely["v1"], lonely["reason"]) == (
        None,
        "The search found 0 other pages, and 3 are needed.",
    )


def test_explain_runs_the_batch_once_and_a_wanted_vector_changes_the_background(
    terms, temples, store
):
    asked = ["--explain", "pavilion", "--page", "site/own.html"]
    usual = terms(temples, *asked, "--plot", "plot.svg")
    assert all(
        it in usual
        for it in ("and Kinkaku-ji: 3 results", "Background text", "pond.jpg", "chant.mp3")
    )
    assert "melody" in Path("plot.svg").read_text()
    visual = terms(*asked, "--want", "0.3,2,0")
    assert "chant.mp3" not in visual
    assert visual.partition("Background text\n")[2].startswith("- The garden")
    assert len(table(store, "runs")) == 1
    assert "found 0 other pages" in terms("--explain", 'NEAR(x" OR *', "--page", "own.html")
    assert "has no page" in terms("--explain", "pond", "--page", "nowhere", status=2)
    assert "three numbers" in terms(*asked, "--want", "1,nan", status=2)


def test_shards_and_batches_do_not_change_the_terms(terms, temples, store, monkeypatch):
    terms(temples, "--run-id", "whole")
    monkeypatch.setattr(plan, "BATCH_PAGES", 1)
    monkeypatch.setattr(indexing, "SHARD_PAGES", 2)
    terms(temples, "--run-id", "split")
    assert table(store, "term_indexes", run_id="split")["pages"].to_list() == [1, 2, 2]
    for name, columns in {
        "page_terms": ["term", "weight"],
        "term_vectors": ["term", "results"],
    }.items():
        whole, split = (table(store, name, run_id=it)[columns] for it in ("whole", "split"))
        assert whole.equals(split)


def test_captured_pages_on_s3_get_the_attention_of_their_elements(pages, terms, site, bucket):
    url = site.page(
        "<nav>Basket</nav><h1 style='font-size:90px;margin:200px'>Lanterns &lt;b&gt;</h1>"
        "<p style='margin-top:1500px'>Each lantern comes with a guarantee of ten years."
    )
    pages(url, f"{site.origin}/gone", "--max-failure-rate", "1", out=bucket)
    terms(out=bucket)
    shares = dict(table(bucket, "page_terms")["term", "attention_share"].rows())
    headline = table(bucket, "elements", tag="h1")["attention_share"].item()
    assert shares == {"lanterns": pytest.approx(headline), "guarantee": 0, "years": 0}
    page = table(bucket, "term_pages").row(0, named=True)
    assert page["summary_map_path"] == table(bucket, "pages")["summary_map_path"][0]
    assert page["extract"] == "Each lantern comes with a guarantee of ten years."
    assert "v1 linguistic" in terms("--explain", "lantern", "--page", url, out=bucket)


def test_each_record_gets_a_row_whatever_is_wrong_with_it(terms, store):
    records = [
        {"ID": 7, "Title": "<script>Lanterns", "Text": "A lantern gives light."},
        "",
        {"id": 7, "html": "<p>金閣寺は京都の寺である。"},
        {"id": "de", "lang": "de", "text": "Laternen geben Licht."},
        {"id": "empty", "text": " "},
        {"id": "marks", "text": "?!"},
        {"id": "unnamed", "words": "Lantern"},
        "{broken",
        "[" * 100_000,
    ]
    assert "3 bad_input" in terms(write_records("a.jsonl", records), status=1)
    pages = table(store, "term_pages")
    assert sorted(pages["status"]) == ["bad_input"] * 3 + ["no_text"] * 2 + [
        "ok",
        "ok",
        "other_language",
    ]
    assert "金閣寺" in pages["principal_term"]
    assert "--text-field, one of: id, words" in table(store, "failures")["cause"][0]
    assert "<script>Lanterns" not in next(store.glob("reports/*/report.html")).read_text()


def test_files_as_people_save_them(terms, store):
    Path("in").mkdir()
    Path("in/sjis.HTM").write_bytes(
        "<meta charset=Shift_JIS><p>金閣寺は京都の寺である。".encode("cp932")
    )
    Path("in/notepad.txt").write_bytes("\ufeffLanterns\r\n\r\nThey give light.".encode())
    Path("in/latin.html").write_bytes("<p>Caf\xe9 au lait".encode("cp1252"))
    whole = gzip.compress(b'{"text": "Candles"}\n' + bytes(range(97, 123)) * 9000)
    Path("in/cut.jsonl.gz").write_bytes(whole[:-20])
    terms("in", "--max-failure-rate", "1")
    assert set(table(store, "term_pages")["principal_term"]) == {
        "金閣寺",
        "lanterns",
        "candles",
        None,
    }
    causes = " ".join(table(store, "failures")["cause"])
    assert "Declare its charset" in causes
    assert "cannot be read on after line 1" in causes


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "no finished pages run"),
        (["https://a.test/"], "with `gazeline pages`"),
        (["missing.txt"], "does not exist"),
        (["--search", "searxng"], "go together"),
        (["--explain", "pond"], "go together"),
    ],
)
def test_wrong_usage(terms, arguments, message):
    assert message in terms(*arguments, status=2)
