import shutil

import pytest

from gazeline.engine.cluster import remote_cluster
from gazeline.engine.dispatch import Dispatcher
from gazeline.engine.execute import execute
from gazeline.engine.job import Job
from gazeline.errors import GazelineError
from gazeline.store.run import Run
from gazeline.store.store import Store
from tests.rig.cluster import Cluster
from tests.rig.command import ROOT, free_port, run, with_env


def test_an_unreachable_scheduler_is_named_before_any_work(site, store, monkeypatch):
    monkeypatch.setattr("gazeline.engine.cluster.CONNECT_WITHIN_S", 1)
    address = f"tcp://127.0.0.1:{free_port()}"
    output = run("pages", site.page("Hi"), "--out", store, "--scheduler", address, status=1)
    assert f"No Dask scheduler answers at {address}" in output
    assert site.hits == []


def test_a_worker_with_another_version_is_named_before_any_work(site, store, tmp_path):
    shutil.copytree(ROOT / "tasks", tmp_path / "older")
    with (tmp_path / "older/gazeline/errors.py").open("a") as file:
        file.write("# Another commit.\n")
    with Cluster(tmp_path) as cluster:
        cluster.add_worker(env=with_env(PYTHONPATH=tmp_path / "older"))
        cluster.wait_for_workers(1)
        output = run(
            "pages", site.page("Hi"), "--out", store, "--scheduler", cluster.address, status=1
        )
    assert "has other versions: gazeline" in output
    assert site.hits == []


def test_a_store_that_workers_cannot_see_is_named_before_any_work(cluster, tmp_path):
    job = Job(Run(Store.at(tmp_path / "only-on-the-driver"), "a"), {}, print, print)
    with remote_cluster(cluster.address) as client, pytest.raises(GazelineError) as error:
        execute(client, job, Dispatcher([(0, [{}])], str, 0), print, 5)
    assert "cannot see the store" in str(error.value)
    assert "Use an s3:// store" in str(error.value)


def test_tls_without_its_settings_is_a_clear_error(site, store):
    address = f"tls://127.0.0.1:{free_port()}"
    output = run("pages", site.page("Hi"), "--out", store, "--scheduler", address, status=2)
    assert "needs Dask's TLS settings" in output
