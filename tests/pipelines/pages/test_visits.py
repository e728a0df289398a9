"""Manners and secrets, over all workers."""

import base64
import itertools
import json
from pathlib import Path

from tests.rig.command import everything_in, statuses, table
from tests.rig.site import Reply, plain


def gaps_s(hits):
    return [later.started - earlier.started for earlier, later in itertools.pairwise(hits)]


def test_robots_txt_and_its_delay_hold_over_all_workers(pages, site, store):
    site.add("/robots.txt", plain("User-agent: *\nDisallow: /private\nCrawl-delay: 0.5"))
    urls = [site.page("Hi") for _ in range(4)]
    pages(*urls, site.add("/private", "Hi"), status=1)
    assert list(statuses(store).values()) == ["ok"] * 4 + ["disallowed"]
    assert site.hits_on("/private") == []
    assert min(gaps_s(site.hits_on("/page"))) >= 0.5
    assert all("Gazeline/" in hit.headers["user-agent"] for hit in site.hits)


def test_the_limit_of_a_host_holds_over_all_workers(pages, site, monkeypatch):
    monkeypatch.setenv("GAZELINE_PER_HOST", "1")
    pages(*(site.page(Reply("Hi", delay_s=0.2)) for _ in range(6)))
    assert min(gaps_s(site.hits_on("/page"))) >= 0.2


def test_a_busy_site_is_left_alone_for_as_long_as_it_asks(pages, site, store, real_waits):
    answers = [Reply("Busy", 429, {"Retry-After": "2"}), Reply("Down", 503), "Hi"]
    pages(site.page(lambda hit: answers.pop(0)))
    assert min(gaps_s(site.hits_on("/page"))) >= 2
    assert table(store, "pages")["text"].item() == "Hi"


def test_secrets_reach_their_site_and_nothing_else(
    pages, site, other_site, store, cluster, monkeypatch
):
    cookie = {"name": "session", "value": "SECRET-cookie", "domain": "127.0.0.1", "path": "/"}
    kept = {"origin": site.origin, "localStorage": [{"name": "t", "value": "SECRET-storage"}]}
    Path("login.json").write_text(json.dumps({"cookies": [cookie], "origins": [kept]}))
    monkeypatch.setenv("TOKEN", "SECRET-header")
    Path("gazeline.toml").write_text(f"""
        [sites."{site.origin}"]
        headers = {{ X-Token = "${{TOKEN}}" }}
        login_state = "login.json"
        viewports = ["phone"]
        hide = ["aside"]""")
    html = "<aside>Advert</aside><script>document.write(localStorage.t ? 'In' : 'Out')</script>"
    own = site.page(f"{html}<img src={other_site.origin}/pixel>")
    with_password = own.replace("//", "//me:SECRET-url@")
    with cluster.client() as client:
        client.register_plugin(_argument_recorder())
        output = pages(with_password, f"{with_password}/gone", other_site.page(html), status=1)
        arguments = client.run_on_scheduler(lambda dask_scheduler: dask_scheduler.task_arguments)
        client.unregister_scheduler_plugin("recorder")

    sent = site.hits_on("/page")[0].headers
    assert (sent["x-token"], sent["cookie"]) == ("SECRET-header", "session=SECRET-cookie")
    assert sent["authorization"] == "Basic " + base64.b64encode(b"me:SECRET-url").decode()
    assert table(store, "pages", status="ok").select("viewport", "text").rows() == [
        ("phone", "In"),
        ("desktop", "Advert\nOut"),
    ]
    assert not any(
        {"x-token", "cookie", "authorization"} & hit.headers.keys() for hit in other_site.hits
    )
    assert own.encode() in arguments
    logs = b"".join(log.read_bytes() for log in cluster.folder.glob("*.log"))
    stored = everything_in(store)
    assert b"SECRET" not in output.encode() + arguments + logs + stored


def _argument_recorder():
    from distributed import SchedulerPlugin

    class Recorder(SchedulerPlugin):
        name = "recorder"

        def update_graph(self, scheduler, *, keys, **_):
            import cloudpickle

            specs = [scheduler.tasks[key].run_spec for key in keys]
            earlier = getattr(scheduler, "task_arguments", b"")
            scheduler.task_arguments = earlier + cloudpickle.dumps(specs)

    return Recorder()
