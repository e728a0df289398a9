import os
import shutil
import threading
from datetime import UTC, datetime
from pathlib import Path

import polars.selectors as cs
import pytest

from gazeline.errors import StoreError
from gazeline.pipelines import catalog
from gazeline.store.lease import working
from gazeline.store.prune import plan_pruning, prune
from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.command import finish, on_disk, run, start, table, wait_until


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


@pytest.fixture
def nights(pages, site, store):
    """An old run and a new one, with no file in common. Gives the time between them."""
    pages(site.page("<h1>Old</h1>"), "--run-id", "old")
    cutoff = datetime.now(UTC)
    pages(site.page("<h1>New</h1>"), "--run-id", "new")
    return cutoff


def test_what_comes_into_use_or_grows_old_after_the_preview_stays(nights, pages, site, store):
    plan = plan_pruning(Store.at(store), catalog(), datetime(2100, 1, 1, tzinfo=UTC))
    assert plan.files.count == 14
    pages(f"{site.origin}/page-0", "--run-id", "later")
    done = prune(Store.at(store), catalog(), plan)
    assert (list(done.runs), done.files.count) == (["new", "old"], 7)
    assert set(Store.at(store).entries("files")) == files_in_use(store)


@pytest.mark.parametrize("fault", ["unlisted", "empty", "gone"])
def test_nothing_goes_while_a_kept_run_cannot_be_read(nights, store, fault, monkeypatch):
    def scandir(path, real=os.scandir):
        if path == str(store / "pages/new"):  # As for another user's folder, which root can list.
            raise PermissionError(13, "Permission denied")
        return real(path)

    if fault == "empty":
        (store / "pages/new/part-00000.parquet").write_bytes(b"")
    elif fault == "gone":
        shutil.rmtree(store / "pages/new")
    before = on_disk(store)
    with monkeypatch.context() as patch:
        if fault == "unlisted":
            patch.setattr(os, "scandir", scandir)
        output = run("prune", store, "--before", nights.isoformat(), "--yes", status=1)
    assert "pages/new" in output
    assert on_disk(store) == before


@pytest.mark.parametrize("deletions", range(5))
def test_an_interrupted_prune_is_finished_by_the_next(store, deletions, monkeypatch):
    """The store is of format 1, whose pictures and maps do not show whose they are."""
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), store)
    left, real = [deletions], Store.remove

    def remove(self, names):
        if left[0] == 0:
            raise StoreError("The power is off.")
        left[0] -= bool(names)
        real(self, names)

    with monkeypatch.context() as patch:
        patch.setattr(Store, "remove", remove)
        run("prune", store, "--before", "2100-01-01", "--yes", status=1)
    run("prune", store, "--before", "2100-01-01", "--yes")
    assert [name for name in on_disk(store) if "_pruning" not in name] == []


def test_files_that_had_to_wait_for_a_run_go_with_the_next_prune(store):
    shutil.unpack_archive(Path(__file__).with_name("format-1.zip"), store)
    with working(Run(Store.at(store), "busy")):
        output = run("prune", store, "--before", "2100-01-01", "--yes")
    assert "Dropped 2 runs and 0 files" in output
    assert "may be reusing them: busy" in output
    assert "Dropped 0 runs and 8 files" in run("prune", store, "--before", "0d", "--yes")
    assert on_disk(store) == {}


def test_a_name_on_s3_is_no_pattern(pages, site, bucket):
    url = site.page("<h1>Hi</h1>")
    for name in ("shop[1]", "shop1"):
        pages(url, "--run-id", "a", out=f"{bucket}/{name}")
    before = Store.at(bucket).entries("shop1")
    assert "1 run and 7 files" in run("prune", f"{bucket}/shop[1]", "--before", "0d", "--yes")
    assert Store.at(bucket).entries("shop1") == before
    assert Store.at(bucket).entries("shop[1]") == {}


def test_keys_that_s3_will_not_delete_are_an_error(pages, site, s3, bucket):
    pages(site.page("<h1>Hi</h1>"), "--run-id", "a", out=bucket)
    refusal = b"""<DeleteResult><Error><Key>runs/a.parquet</Key><Code>AccessDenied</Code>
        <Message>Access Denied</Message></Error></DeleteResult>"""
    s3.intercept = lambda request: "delete" in request["QUERY_STRING"] and ("200 OK", refusal)
    output = run("prune", bucket, "--before", "0d", "--yes", status=1)
    assert "runs/a.parquet: AccessDenied" in output
    assert "Dropped" not in output


def test_a_date_that_could_mean_two_days_is_refused(store):
    (store / "runs").mkdir(parents=True)
    assert "YYYY-MM-DD" in run("prune", store, "--before", "01/02/2027", status=2)
