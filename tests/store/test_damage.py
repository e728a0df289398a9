"""One damaged or stray file is named, and never stops a later night."""

import shutil

import pytest

from tests.rig.command import picture, run, table

PAGE = "<title>Lanterns</title><h1>Paper lanterns</h1><p>Lanterns glow at night."


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("runs/old.parquet", "empty"),
        ("runs/n1.parquet", "cut"),
        ("runs/n1 (copy).parquet", "runs/n1.parquet"),
        ("runs/n1-copy.parquet", "runs/n1.parquet"),
        ("pages/n1/part-00000.parquet", "empty"),
        ("pages/n1/part-00000.parquet", "cut"),
        ("pages/n1/part-00001.parquet", "pages/n1/part-00000.parquet"),
    ],
)
def test_a_file_among_the_tables(pages, site, store, cluster, name, damage):
    url, path = site.page(PAGE), store / name
    pages(url, "--run-id", "n1")
    if "/" in damage:
        shutil.copy(store / damage, path)
    else:
        path.write_bytes(path.read_bytes()[:200] if damage == "cut" else b"")
    assert name in pages(url, "--run-id", "n2")
    run("terms", "--out", store, "--scheduler", cluster.address)
    rows = table(store, "pages")
    assert rows["run_id"].is_unique().all()
    assert rows.filter(run_id="n2")["status"].item() == "ok"
    cutoff = table(store, "runs", run_id="n2")["started_at"].item().isoformat()
    run("prune", store, "--before", cutoff, "--yes")
    assert table(store, "pages")["run_id"].to_list() == ["n2"]
    assert (store / table(store, "pages")["screenshot_path"].item()).exists()


@pytest.mark.parametrize("kept_bytes", [0, 150])
def test_a_damaged_file_of_an_unchanged_page_is_made_again(pages, site, store, kept_bytes):
    url = site.page(PAGE)
    pages(url, "--run-id", "n1")
    whole = {path: path.read_bytes() for path in store.glob("files/*/*")}
    for path, data in whole.items():
        path.write_bytes(data[:kept_bytes])
    pages(url, "--run-id", "n2")
    assert {path: path.read_bytes() for path in whole} == whole
    assert picture(store / table(store, "pages")["heatmap_path"][0]).shape == (900, 1280, 3)


def test_a_page_whose_baseline_is_damaged_is_not_compared_and_says_so(pages, site, store):
    pages(site.add("/", PAGE), "--run-id", "n1")
    name = table(store, "pages")["screenshot_path"].item()
    (store / name).write_bytes(b"")
    output = pages(site.add("/", "<h1>New</h1>"), "--run-id", "n2")
    page = table(store, "pages", run_id="n2").row(0, named=True)
    assert (page["status"], page["compared_run_id"]) == ("ok", None)
    assert name in page["notes"][0]
    assert name in output
    output = run("compare", "n1", "n2", "--out", store)
    assert name in output
    assert "No element has changed" not in output


def test_terms_names_a_damaged_latest_run_and_reads_the_one_before(pages, site, store, cluster):
    for run_id in ("n1", "n2"):
        pages(site.add("/", PAGE), "--run-id", run_id)
    (store / "elements/n2/part-00000.parquet").write_bytes(b"")
    assert "elements/n2/part" in run("terms", "--out", store, "--scheduler", cluster.address)
    assert table(store, "term_pages")["pages_run_id"].item() == "n1"
