import fcntl
import os

import pytest
from hypothesis import settings

from gazeline.browser.browser import Browser
from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.crawl import crawler
from gazeline.engine import dispatch
from tests.rig.cluster import Cluster
from tests.rig.command import ROOT, finish, free_port, run, start
from tests.rig.site import Site

settings.register_profile("quick", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("quick")

S3_PORT = free_port()
for name in [name for name in os.environ if name.startswith(("GAZELINE_", "AWS_", "AIRFLOW"))]:
    if name not in ("GAZELINE_BROWSER", "GAZELINE_SANDBOX"):
        del os.environ[name]
for name in [name for name in os.environ if name.upper().endswith("_PROXY")]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="dummy",
    AWS_SECRET_ACCESS_KEY="dummy",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL=f"http://127.0.0.1:{S3_PORT}",
    GAZELINE_OFFLINE="true",
    COLUMNS="200",
)


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


@pytest.fixture(autouse=True)
def _short_waits_between_tries(request, monkeypatch):
    """Only for a driver in this process."""
    if "real_waits" not in request.fixturenames:
        for name in ("RETRY_AFTER_S", "LAST_TRY_AFTER_S", "FIRST_PAUSE_S", "DOWN_AFTER_S"):
            monkeypatch.setattr(dispatch, name, getattr(dispatch, name) / 10)
        for name in ("FIRST_RETRY_S", "LATER_RETRY_S"):
            monkeypatch.setattr(crawler, name, getattr(crawler, name) / 10)


@pytest.fixture
def real_waits():
    """Ask for it to wait between tries as long as a user does."""


@pytest.fixture(scope="session")
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("It needs other people's data in ../shared/data, which is not there.")
    return folder


@pytest.fixture
def store(tmp_path):
    return tmp_path / "store"


@pytest.fixture
def site():
    with Site() as server:
        yield server


@pytest.fixture
def other_site():
    with Site("localhost") as server:
        yield server


@pytest.fixture(scope="session")
def browser():
    warm = Browser(
        os.environ.get("GAZELINE_BROWSER"), os.environ.get("GAZELINE_SANDBOX") != "false"
    )
    yield warm
    warm.close()


@pytest.fixture
def capture(browser, site):
    """Capture a URL, or some HTML on `site`."""

    def take(page, **options):
        url = page if page.startswith(("http", "file:")) else site.page(page)
        own = {name: options.pop(name) for name in options.keys() & CaptureOptions.model_fields}
        return browser.capture(Visit(url, CaptureOptions(**{"offline": True} | own), **options))

    return take


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("cluster")) as running:
        running.add_worker()
        running.add_worker()
        running.wait_for_workers(2)
        yield running


@pytest.fixture
def pages(cluster, store):
    """`gazeline pages` into `store`, on the cluster that the tests share."""

    def command(*arguments, out=store, status=0):
        return run("pages", *arguments, "--out", out, "--scheduler", cluster.address, status=status)

    return command


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The store of `gazeline demo`, and what that printed. Parallel workers share one."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / "demo"
    folder.mkdir(exist_ok=True)
    with (folder / "output").open("a+", encoding="utf-8") as printed:
        fcntl.flock(printed, fcntl.LOCK_EX)
        if not printed.seek(0, os.SEEK_END):
            printed.write(finish(start("demo", cwd=folder)))
        printed.seek(0)
        return folder / "demo-store", printed.read()


@pytest.fixture(scope="session")
def s3():
    from tests.rig.s3 import S3

    server = S3(S3_PORT)
    yield server
    server.close()


@pytest.fixture
def bucket(s3):
    s3.busy, s3.intercept = False, None
    return s3.new_bucket()
