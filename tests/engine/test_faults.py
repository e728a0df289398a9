"""Whatever happens, each page ends with one row, and finished batches are not done again."""

import os
import signal
import subprocess
import sys
import threading
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import duckdb
import psutil
import pytest

from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.cluster import Cluster
from tests.rig.command import (
    finish,
    is_alive,
    named_like,
    on_disk,
    run,
    start,
    statuses,
    table,
    wait_until,
    with_env,
)
from tests.rig.site import NEVER

PAGES = 16


class Crawl:
    """A run whose last pages do not answer until the test lets them."""

    def __init__(self, site, store):
        self.site, self.run, self.go_on = site, Run(Store.at(store), "night"), threading.Event()
        self.urls = [site.add(f"/page-{n}", self._answer) for n in range(PAGES)]
        self.command = ["pages", *self.urls, "--out", store, "--run-id", "night", "--workers", 2]
        self.family = []

    def _answer(self, hit):
        if int(hit.path.removeprefix("/page-")) >= PAGES // 2:
            self.go_on.wait(25)
        return f"<h1>{hit.path}</h1>"

    def start_and_wait_until_halfway(self, *more):
        driver = start(*self.command, *more)
        wait_until(lambda: len(self.run.staged()) >= 3)
        self.done_early, self.family = self.run.staged(), driver.children(recursive=True)
        return driver

    def resume(self, cluster):
        """On the shared cluster, which saves starting one."""
        return run(*self.command[:-2], "--scheduler", cluster.address)

    def check(self):
        pages = table(self.run.store.url, "pages")
        assert sorted(pages["url"]) == sorted(self.urls)
        assert set(pages["status"]) == {"ok"}
        visits = Counter(hit.path for hit in self.site.hits)
        assert {visits[f"/page-{n}"] for n in self.done_early} == {1}
        wait_until(lambda: not any(map(is_alive, self.family)), 30)


@pytest.fixture
def crawl(site, store):
    made = Crawl(site, store)
    yield made
    made.go_on.set()
    for process in filter(is_alive, made.family):
        process.kill()


def test_the_driver_is_killed(crawl, store):
    driver = crawl.start_and_wait_until_halfway()
    assert named_like(crawl.family, "--type=renderer")
    driver.kill()
    finish(driver, -signal.SIGKILL)
    assert table(store, "pages").is_empty()
    crawl.go_on.set()
    assert "done earlier" in finish(start(*crawl.command))
    crawl.check()


def test_ctrl_c(crawl, cluster):
    driver = crawl.start_and_wait_until_halfway()
    os.killpg(driver.pid, signal.SIGINT)
    output = finish(driver, 130)
    assert "--run-id night" in output
    assert output.splitlines()[1:-1] == []
    crawl.go_on.set()
    crawl.resume(cluster)
    crawl.check()


def test_workers_never_hear_ctrl_c(crawl):
    driver = crawl.start_and_wait_until_halfway()
    workers = {launcher.parent() for launcher in named_like(crawl.family, "gazeline-browser.XXX")}
    crawl.go_on.set()
    while len(crawl.run.staged()) in range(1, PAGES - 2):
        for worker in workers:
            worker.send_signal(signal.SIGINT)
        time.sleep(0.002)
    assert "Traceback" not in finish(driver)
    crawl.check()


def test_ctrl_c_while_the_workers_start(crawl):
    driver = start(*crawl.command)
    crawl.family = wait_until(lambda: driver.children()[1:], every_s=0.005)
    wait_until(lambda: crawl.family[0].memory_info().rss > 25e6, every_s=0.005)  # It is importing.
    os.killpg(driver.pid, signal.SIGINT)
    assert finish(driver, 130).splitlines()[1:-1] == []
    wait_until(lambda: not any(map(is_alive, crawl.family)), 30)


@pytest.mark.parametrize("victim", ["worker", "browser"])
def test_a_part_is_killed_and_the_run_goes_on(crawl, victim):
    driver = crawl.start_and_wait_until_halfway()
    launcher = named_like(crawl.family, "gazeline-browser.XXXXXX")[0]
    (launcher.parent() if victim == "worker" else launcher.children()[0]).kill()
    crawl.go_on.set()
    finish(driver)
    crawl.check()


def test_a_page_that_always_kills_its_worker_is_one_failure(site, store):
    def kill_the_worker(hit):
        for launcher in named_like(driver.children(recursive=True), "gazeline-browser.XXXXXX"):
            with suppress(psutil.NoSuchProcess):
                launcher.parent().kill()
        return NEVER

    urls = [site.page("<h1>Fine</h1>"), site.page(kill_the_worker), site.page("<h1>Fine</h1>")]
    # With this, each new start outlasts Dask's patience, as it may on a busy machine.
    impatient = with_env(DASK_DISTRIBUTED__DEPLOY__LOST_WORKER_TIMEOUT="10ms")
    driver = start("pages", *urls, "--out", store, "--workers", 1, env=impatient)
    finish(driver, 1)
    assert statuses(store) == dict(zip(urls, ["ok", "worker_killed", "ok"], strict=True))
    assert table(store, "failures")["item"].to_list() == [urls[1]]


def test_workers_that_join_late_take_part(crawl, tmp_path):
    with Cluster(tmp_path) as cluster:
        driver = start(*crawl.command, "--scheduler", cluster.address)
        wait_until(crawl.run.manifest)
        first = cluster.add_worker()
        wait_until(lambda: len(crawl.run.staged()) >= 3)
        crawl.done_early = crawl.run.staged()
        second = cluster.add_worker()
        wait_until(lambda: named_like(second.children(recursive=True), "--type=renderer"))
        crawl.family = [it for worker in (first, second) for it in worker.children(recursive=True)]
        crawl.family = named_like(crawl.family, "gazeline-browser")
        crawl.go_on.set()
        finish(driver)
        crawl.check()


def test_the_same_run_is_started_twice_beside_another_run(site, store, cluster):
    urls = [site.page(f"<h1>{n}</h1>") for n in range(12)]
    command = ["pages", *urls, "--out", store, "--scheduler", cluster.address, "--run-id"]
    for driver in [start(*command, name) for name in ("twin", "twin", "other")]:
        finish(driver)
    counts = duckdb.sql(
        f"select run_id, count(*), count(distinct url) filter (status = 'ok') "
        f"from '{store}/pages/**/*.parquet' group by all order by all"
    )
    assert counts.fetchall() == [("other", 12, 12), ("twin", 12, 12)]
    assert len(table(store, "runs")) == 2


KILLED_WHILE_PUBLISHING = """
import os, signal, sys
from gazeline.cli.main import main
left = int(sys.argv.pop(1))
def count_down(event, arguments):
    global left
    if event in ("os.rename", "os.link") and str(arguments[1]).endswith(".parquet"):
        if (left := left - 1) == 0:
            os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(count_down)
main()
"""


@pytest.mark.parametrize("at_file", [2, 5], ids=["among the tables", "before the runs row"])
def test_a_kill_during_publish(site, store, cluster, at_file):
    urls = [site.page(f"<h1>{n}</h1>") for n in range(3)]
    command = ["pages", *urls, "--out", store, "--scheduler", cluster.address, "--run-id", "a"]
    killed = subprocess.run([sys.executable, "-c", KILLED_WHILE_PUBLISHING, str(at_file), *command])
    assert killed.returncode == -signal.SIGKILL
    assert list(store.glob("*/a/*.parquet"))
    assert table(store, "pages").is_empty()
    run(*command)
    assert duckdb.sql(f"select url from '{store}/pages/**/*.parquet'").fetchall() == [
        (url,) for url in urls
    ]
    assert len(site.hits_on("/page")) == 3


def test_s3_answers_503_for_a_while(site, s3, bucket, pages):
    def outage(hit):
        s3.busy = True
        threading.Timer(3, setattr, [s3, "busy", False]).start()
        return "<h1>Hi</h1>"

    refusals = s3.refusals
    urls = [site.page(outage), *(site.page(f"<h1>{n}</h1>") for n in range(4))]
    pages(*urls, out=bucket)
    assert s3.refusals > refusals
    assert statuses(bucket) == dict.fromkeys(urls, "ok")


FULL_DISK = """
import errno, os
def fsync(file, real=os.fsync):
    if os.path.exists(os.environ["DISK_IS_FULL"]):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    real(file)
os.fsync = fsync
"""


def test_a_full_disk_ends_the_run_and_fails_no_page(crawl, cluster, tmp_path, monkeypatch):
    Path("sitecustomize.py").write_text(FULL_DISK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("DISK_IS_FULL", str(tmp_path / "full"))
    driver = crawl.start_and_wait_until_halfway()
    Path("full").touch()
    crawl.go_on.set()
    output = finish(driver, 1)
    assert "the disk is full" in output
    assert "--run-id night" in output
    Path("full").unlink()
    crawl.resume(cluster)
    crawl.check()


def test_prune_makes_room_right_after_a_full_disk(crawl, pages, store, tmp_path, monkeypatch):
    pages(crawl.site.page("<h1>Last month</h1>"))
    Path("sitecustomize.py").write_text(FULL_DISK)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("DISK_IS_FULL", str(tmp_path / "full"))
    driver = crawl.start_and_wait_until_halfway()
    Path("full").touch()
    crawl.go_on.set()
    finish(driver, 1)
    assert "Dropped 2 runs" in finish(start("prune", store, "--before", "0d", "--yes"))
    assert on_disk(store) == {}


def test_a_damaged_staged_part_is_named_and_done_again(crawl, cluster, store):
    driver = crawl.start_and_wait_until_halfway()
    driver.terminate()
    finish(driver, 130)
    (store / f"_staging/night/parts/{crawl.done_early.pop():08}").write_bytes(b"")
    assert "is damaged" in run("prune", store, "--before", "30d", "--yes")
    crawl.go_on.set()
    assert "is damaged. Its items are done again" in crawl.resume(cluster)
    crawl.check()
