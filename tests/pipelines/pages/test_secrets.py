"""A page is fetched with its secrets, and they are kept and shown nowhere."""

import base64
import shutil
from pathlib import Path

import pytest

from gazeline.pipelines.scheduled import ScheduledRun
from gazeline.store.content import digest
from tests.rig.command import ROOT, everything_in, run, statuses, table
from tests.rig.site import Reply, plain, redirect


def guarded(html):
    return lambda hit: html if "SECRET" in hit.path else Reply("No", 403)


def test_no_secret_of_an_address_a_redirect_or_a_page_is_kept(pages, site, store, cluster):
    names = ["token", "api_key", "pass", "user[password]", "X-Amz-Signature"]
    echo = """<script>document.title = location.href;
        document.write(location.search.split("=")[1])</script>"""
    urls = [site.page(guarded(echo)) + f"?{name}=SECRET{n}&a=1" for n, name in enumerate(names)]
    landing = site.page("""<meta name=csrf-token content=SECRET-meta><!-- SECRET-comment -->
        <h1 data-auth-token=SECRET-data data-state='{"apiKey": "SECRET-json"}' data-id=7>Hi</h1>
        <button onclick="buy('SECRET-click')">Buy</button>
        <a href="javascript:go('SECRET-js')">Go</a>
        <a href="/next?page=2&sig=SECRET-link">Next</a>
        <img src="/i.png?token=SECRET-img" alt=Lamp>
        <input type=hidden name=state value=SECRET-field><p id=shown></p><p title=SECRET-meta>
        <script nonce=SECRET-nonce>shown.append(location.hash.split("=")[1])</script>""")
    urls += [site.page(redirect(f"{landing}#access_token=SECRET-fragment"))]
    urls += [f"{site.origin}/gone?token=SECRET-404", "http://bob:12345/SECRET@host"]
    Path("gazeline.toml").write_text('[[watches]]\nselector = "body"\nurl = "*token=SECRET0*"')
    output = pages(*urls, "--max-failure-rate", 1)
    output += run("terms", "--out", store, "--scheduler", cluster.address)
    assert sorted(statuses(store).values()) == ["bad_input", "http_error", *["ok"] * 6]
    assert table(store, "watches")["status"].to_list() == ["ok"]
    kept = everything_in(store)
    assert b"SECRET" not in kept + output.encode()
    assert b'data-id="7"' in kept
    assert b"/next?page=2&amp;sig=***" in kept


def test_pages_stay_apart_and_a_new_token_is_the_same_page(pages, site, store):
    def who(hit):
        user = base64.b64decode(hit.headers["authorization"].split()[1]).decode().split(":")[0]
        return f"<h1>{user}</h1>"

    dash, share = site.add("/dash", who), site.add("/s", lambda hit: f"<h1>{hit.path[-1]}</h1>")
    logins = [dash.replace("//", f"//{user}:SECRET@") for user in ("alice", "bob")]
    for night, ordered in enumerate([logins, logins[::-1]]):
        queries = ["token=SECRET{}a", "token=SECRET{}b", "token=SECRET{}&page=1", "page=2"]
        pages(*ordered, *(f"{share}?{it.format(night)}" for it in queries), "--run-id", night)
    rows = table(store, "pages", run_id="1")
    assert dict(rows["url", "text"].rows()) == {
        f"{dash}#as-alice": "alice",
        f"{dash}#as-bob": "bob",
        f"{share}?token=***": "a",
        f"{share}?token=***#2": "b",
        f"{share}?token=***&page=1": "1",
        f"{share}?page=2": "2",
    }
    assert rows["compared_run_id"].to_list() == ["0"] * 6
    assert table(store, "element_changes").is_empty()


def test_a_link_that_is_signed_anew_is_the_same_page(pages, site, store):
    for day in (4, 5):
        pages(
            site.add("/a", "Hi") + f"?X-Amz-Date=2027010{day}T020000Z&X-Amz-Signature=SECRET{day}"
        )
    assert table(store, "pages")["page_id"].n_unique() == 1


@pytest.mark.parametrize("way", ["sitemaps", "depth"])
def test_found_pages_get_their_secrets_in_another_process(site, store, cluster, way, monkeypatch):
    found = site.add("/found", guarded("<h1>Found</h1>")) + "?sig=SECRET-found"
    site.add("/robots.txt", plain(f"Sitemap: {site.origin}/s.txt?key=SECRET-sitemap"))
    site.add("/s.txt", guarded(plain(found)))
    start = site.add("/", guarded(f"<a href={found}>Go</a>")) + "?token=SECRET-start"
    monkeypatch.setenv(f"GAZELINE_{way.upper()}", "1")
    params = {"sources": [start], "out": str(store), "scheduler": cluster.address}
    (shard,) = ScheduledRun("pages", "a", {}, **params).plan(0)
    assert b"SECRET" not in everything_in(store)
    ScheduledRun("pages", "a", {}, **params).process(**shard)
    ScheduledRun("pages", "a", {}, **params).publish()
    assert table(store, "pages")["text"].to_list() == ["Go", "Found"]
    assert b"SECRET" not in everything_in(store)


def test_pages_with_secrets_keep_their_baselines_from_an_earlier_release(pages, site, store):
    """Its ids were made from the token, and not from the user."""
    shutil.unpack_archive(ROOT / "tests/store/format-1.zip", store)
    url, part = site.page("<h1>Hi</h1>"), store / "pages/pages-1/part-00000.parquet"
    old = table(store, "pages")
    given = {f"{url}?token=SECRET": f"{url}?token=SECRET", url: url.replace("//", "//me:SECRET@")}
    for number, (stored, typed) in enumerate(given.items()):
        ids = {"url": stored, "page_id": digest(stored, old["viewport"][0])[:16]}
        old.with_columns(
            **{name: old[name].replace(old[name][0], it) for name, it in ids.items()}
        ).write_parquet(part)
        output = pages(typed, "--run-id", number, "--viewport", old["viewport"][0])
        assert table(store, "pages", run_id=str(number))["compared_run_id"].item() == "pages-1"
        assert "SECRET" not in output
        assert " missing:" not in output


def test_a_gaze_export_hands_on_neither_a_token_nor_a_huge_cell(store, cluster):
    header = "stimulus,start_ms,end_ms,x,y\n"
    Path("a.csv").write_text(f"{header}https://a.example/?token=SECRET,0,200,5,5")
    Path("b.csv").write_text(f"{header}a,0,200,5,5\na,0,200,{'x' * 2**23},5")
    Path("boxes.csv").write_text("name,x,y,w,h\nlogo,0,0,9,9")
    output = run(
        *("gaze", "a.csv", "b.csv", "--regions", "boxes.csv", "--out", store),
        *("--scheduler", cluster.address, "--max-failure-rate", 1),
    )
    assert table(store, "region_gaze")["dwell_ms"].item() == 200
    assert len(table(store, "failures")["cause"].item()) < 2000
    assert b"SECRET" not in everything_in(store) + output.encode()
