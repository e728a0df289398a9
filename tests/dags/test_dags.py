"""The DAGs under `airflow dags test`, and under the real scheduler as `make airflow` starts it."""

import json
import socket
import subprocess
from ipaddress import ip_address
from pathlib import Path

import psutil
import pytest

from gazeline.inputs.files import Files
from gazeline.pipelines import PIPELINES
from tests.rig.airflow import running_stack
from tests.rig.clips import write_clip
from tests.rig.command import BIN, ROOT, is_alive, statuses, table, wait_until, with_env
from tests.rig.site import plain


@pytest.fixture(scope="module")
def stack(tmp_path_factory, s3):
    connection = {"conn_type": "aws", "login": "from-connection", "password": "dummy"}
    connection["extra"] = {"endpoint_url": s3.endpoint}
    home = tmp_path_factory.mktemp("airflow")
    with running_stack(home, 1, AIRFLOW_CONN_STORE=json.dumps(connection)) as running:
        yield running


def test_every_dag_loads(stack):
    assert stack.get("/importErrors")["import_errors"] == []
    loaded = {dag["dag_id"] for dag in stack.get("/dags")["dags"]}
    assert loaded == {f"gazeline_{name}" for name in PIPELINES}


@pytest.mark.parametrize("pipeline", PIPELINES.values(), ids=PIPELINES)
def test_every_setting_is_a_param_that_starts_as_null(stack, pipeline):
    params = stack.get(f"/dags/gazeline_{pipeline.name}/details")["params"]
    assert {params[name]["value"] for name in pipeline.settings.model_fields} == {None}
    assert set(pipeline.main_tables) <= pipeline.tables.keys()


def test_shards_on_dask_with_a_catalogue_on_s3_and_a_connection(stack, site, s3, bucket):
    urls = [site.page(f"<h1>Lantern {n}</h1>") for n in range(5)]
    Files().filesystem(bucket).pipe_file(f"{bucket}/list.txt", "\n".join(urls).encode())
    s3.keys_seen.clear()
    conf = {"sources": [f"{bucket}/list.txt"], "out": bucket, "aws_conn_id": "store", "shards": 2}
    conf |= {"fixations": 2, "hide": "#advert", "watches": [{"selector": "h1"}]}
    assert stack.trigger("gazeline_pages", "on-s3", **conf) == [
        (task, "success") for task in ("check", "plan", "process", "process", "publish")
    ]
    assert s3.keys_seen == {"from-connection"}
    assert statuses(bucket) == dict.fromkeys(urls, "ok")
    assert (len(table(bucket, "scanpaths")), len(table(bucket, "watches"))) == (10, 5)
    events = stack.get("/assets/events?source_run_id=on-s3")["asset_events"]
    assert {event["name"] for event in events} >= {"gazeline_pages", "gazeline_elements"}
    started = wait_until(lambda: stack.get("/dags/gazeline_terms/dagRuns")["dag_runs"], every_s=0.5)
    tasks = stack.outcome("gazeline_terms", started[0]["dag_run_id"])
    assert {state for _, state in tasks} == {"success"}
    assert set(table(bucket, "term_pages")["pages_run_id"]) == {"pages-on-s3"}
    stack.api.patch("/dags/gazeline_terms", json={"is_paused": True}).raise_for_status()


def test_with_no_scheduler_and_a_cleared_run_whose_sitemap_has_changed(stack, site, store):
    urls = [site.page("<h1>Hi</h1>"), f"{site.origin}/gone"]
    sitemap = site.add("/sitemap.txt", plain("\n".join(urls)))
    conf = {"sources": [sitemap], "out": str(store), "scheduler": ""}
    expected = [("check", "failed"), *((it, "success") for it in ("plan", "process", "publish"))]
    assert stack.trigger("gazeline_pages", "alone", **conf) == expected
    site.routes.clear()
    site.hits.clear()
    path = "/dags/gazeline_pages/dagRuns/alone/clear"
    stack.api.post(path, json={"dry_run": False}).raise_for_status()
    assert stack.outcome("gazeline_pages", "alone") == expected
    assert site.hits == []
    assert table(store, "pages")["status"].to_list() == ["ok", "http_error"]


def test_a_journey_and_a_crawl_of_links(stack, site, store):
    site.add("/next", "<h1>Next</h1>")
    home = site.add("/", "<a href=/next>Go on</a>")
    steps = [{"click": "a"}, {"capture": "clicked"}]
    conf = {"sources": [home], "out": str(store), "depth": 1, "shards": 2}
    tasks = stack.trigger(
        "gazeline_pages", "links", journeys=[{"name": "j", "url": home, "steps": steps}], **conf
    )
    assert {state for _, state in tasks} == {"success"}
    found = set(table(store, "pages")["url", "state", "text"].rows())
    assert found == {
        (home, None, "Go on"),
        (home, "clicked", "Next"),
        (f"{home}next", None, "Next"),
    }


def test_nothing_listens_beyond_loopback(stack):
    listening = [
        connection.laddr
        for process in stack.process.children(recursive=True)
        if is_alive(process)
        for connection in process.net_connections()
        if connection.status == psutil.CONN_LISTEN or connection.type == socket.SOCK_DGRAM
    ]
    assert stack.port in {address.port for address in listening}
    assert all(ip_address(address.ip).is_loopback for address in listening)


def test_dags_test_publishes_and_then_fails_on_a_broken_watch(store, tmp_path):
    env = with_env(
        AIRFLOW_HOME=tmp_path,
        AIRFLOW__CORE__DAGS_FOLDER=ROOT / "dags",
        AIRFLOW__CORE__LOAD_EXAMPLES="false",
    )
    Path("a.html").write_text("<h1>Hi</h1>")
    Path("list.csv").write_text("url,watch\na.html,#buy")
    conf = json.dumps({"sources": [str(tmp_path / "list.csv")], "out": str(store)})
    for status, command in enumerate(
        [["db", "migrate"], ["dags", "test", "gazeline_pages", "--conf", conf]]
    ):
        done = subprocess.run([BIN / "airflow", *command], env=env, capture_output=True, text=True)
        assert done.returncode == status, done.stdout + done.stderr
    assert "1 watch is broken" in done.stdout + done.stderr
    assert list(statuses(store).values()) == ["ok"]


def test_gaze_has_its_three_rounds(stack, store, tmp_path):
    Path("looks.csv").write_text("stimulus,start_ms,end_ms,x,y\na,0,200,5,5")
    Path("boxes.csv").write_text("name,x,y,w,h\nlogo,0,0,9,9")
    conf = {
        "sources": [f"{tmp_path}/looks.csv"],
        "regions": f"{tmp_path}/boxes.csv",
        "out": str(store),
    }
    tasks = stack.trigger("gazeline_gaze", "study", **conf)
    assert [state for _, state in tasks] == ["success"] * 8
    assert table(store, "region_gaze")["dwell_ms"].item() == 200


def test_drives(stack, store, tmp_path):
    write_clip("a.mp4", [0, 1, 2, 6])
    tasks = stack.trigger("gazeline_drives", "trip", sources=[f"{tmp_path}/a.mp4"], out=str(store))
    assert {state for _, state in tasks} == {"success"}
    assert table(store, "frames")["time_s"].to_list() == [0, 1, 2, 6]
