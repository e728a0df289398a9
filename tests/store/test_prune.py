import threading
from datetime import UTC, datetime

import polars.selectors as cs
import pytest

from gazeline.store.store import Store
from tests.rig.command import finish, run, start, table, wait_until


def files_in_use(store):
    paths = table(store, "pages").select(cs.ends_with("_path"))
    return {path for column in paths for path in column.drop_nulls()}


@pytest.mark.parametrize("place", ["store", "bucket"])
def test_old_runs_go_with_the_files_that_only_they_use(pages, site, request, place):
    store = request.getfixturevalue(place)
    stays, goes = site.page("<h1>Stays</h1>"), site.page("<h1>Goes</h1>")
    pages(stays, goes, "--run-id", "old", out=store)
    cutoff = datetime.now(UTC).isoformat()
    pages(stays, "--run-id", "new", out=store)

    preview = run("prune", store, "--before", cutoff)
    assert "old" in preview
    assert "7 files" in preview
    assert "Nothing was deleted" in preview
    assert len(table(store, "runs")) == 2

    run("prune", store, "--before", cutoff, "--yes")
    assert table(store, "runs")["run_id"].to_list() == ["new"]
    assert set(Store.at(store).entries("files")) == files_in_use(store)
    assert Store.at(store).names("elements") == Store.at(store).names("reports") == ["new"]


def test_pruning_beside_a_run_that_reuses_the_old_files(pages, site, store, cluster):
    go_on, same = threading.Event(), site.page("<h1>Same</h1>")
    pages(same, "--run-id", "old")
    held = site.page(lambda hit: go_on.wait(25) and "<h1>Late</h1>")
    driver = start("pages", same, held, "--out", store, "--scheduler", cluster.address)
    wait_until(lambda: list(store.glob("_staging/*/parts/*")))
    assert "Dropped 1 run" in run("prune", store, "--before", "0d", "--yes")
    go_on.set()
    finish(driver)
    assert len(table(store, "pages", status="ok")) == 2
    assert all((store / path).exists() for path in files_in_use(store))


def test_a_date_that_could_mean_two_days_is_refused(store):
    (store / "runs").mkdir(parents=True)
    assert "YYYY-MM-DD" in run("prune", store, "--before", "01/02/2027", status=2)
