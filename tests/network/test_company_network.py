"""A proxy and a certificate authority of our own. No name is looked up outside this process."""

import os
import socket
import ssl
import sys
from datetime import UTC, datetime

import pytest
import trustme

from gazeline.browser.browser import Browser
from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.crawl.fetcher import Fetcher
from gazeline.errors import GazelineError, ItemError
from tests.rig.command import run, table
from tests.rig.proxy import Proxy
from tests.rig.site import Site, plain, redirect

NAMES = {"intranet.example": "10.1.2.3", "known.example": "93.184.215.14"}


@pytest.fixture
def proxy(monkeypatch):
    def getaddrinfo(host, *rest, real=socket.getaddrinfo, **options):
        if host in ("127.0.0.1", "localhost", "::1") or host in NAMES:
            return real(NAMES.get(host, host), *rest, **options)
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    monkeypatch.delenv("GAZELINE_OFFLINE")
    with Proxy() as server:
        monkeypatch.setenv("HTTP_PROXY", server.url)
        monkeypatch.setenv("https_proxy", server.url)
        yield server


@pytest.fixture
def authority(monkeypatch, tmp_path):
    made = trustme.CA()
    made.cert_pem.write_to_path(tmp_path / "company.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "company.pem"))
    return made


@pytest.fixture
def fresh():
    browser = Browser(
        os.environ.get("GAZELINE_BROWSER"), os.environ.get("GAZELINE_SANDBOX") != "false"
    )
    yield browser
    browser.close()


def secure_site(authority, name, **options):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(name, **options).configure_cert(context)
    return Site(tls=context)


def fetch(url):
    with Fetcher(Visit(url)) as fetcher:
        return fetcher.get(url, 999).body


@pytest.mark.skipif(sys.platform != "linux", reason="Elsewhere Chromium uses the keychain.")
def test_a_run_goes_through_the_proxy_and_trusts_the_authority(proxy, authority, site, store):
    site.add("/sitemap.txt", plain("https://shop.example/coat"))
    with secure_site(authority, "shop.example") as shop:
        proxy.hosts = {"shop.example": shop.server_port, "lists.example": site.server_port}
        shop.add("/coat", "<h1>Coat</h1>")
        # A run of one page stays in this process, where names are not looked up.
        output = run("pages", "http://lists.example/sitemap.txt", "--out", store)
    assert table(store, "pages")["url", "text"].rows() == [("https://shop.example/coat", "Coat")]
    assert [hit.path for hit in shop.hits][:2] == ["/robots.txt", "/coat"]
    assert "GET http://lists.example/sitemap.txt" in proxy.requests
    assert "CONNECT shop.example:443" in proxy.requests
    assert not any("proxy-authorization" in hit.headers for hit in shop.hits)
    assert "SECRET" not in output


def test_plain_requests_follow_each_other_on_one_connection(proxy, site, fresh):
    proxy.hosts = {"known.example": site.server_port}
    site.add("/a", "A")
    script = "for (const body of ['one', 'two']) await fetch('/a', {method: 'POST', body})"
    site.add("/", f"<script type=module>{script}; document.body.append('Done')</script>Hi")
    assert fresh.capture(Visit("http://known.example/")).text == "HiDone"
    assert [it for it in proxy.requests if " " not in it] == ["one", "two"]


@pytest.mark.parametrize(
    "host", ["intranet.example", "10.1.2.3", "wiki", "db.internal", "localhost", "127.0.0.1"]
)
def test_the_address_rule_holds_behind_the_proxy(proxy, site, other_site, fresh, host):
    private = f"http://{host}:{other_site.server_port}/"
    proxy.hosts = {"shop.example": site.server_port, host: other_site.server_port}
    site.add("/", f"Hi<img src={private}>")
    site.add("/away", redirect(private))
    assert fresh.capture(Visit("http://shop.example/")).text == "Hi"
    for load in (fetch, lambda url: fresh.capture(Visit(url))):
        with pytest.raises(ItemError, match="may not be reached"):
            load("http://shop.example/away")
    assert other_site.hits == []
    assert {it.split("/")[2] for it in proxy.requests} == {"shop.example"}


def test_this_machine_and_no_proxy_are_reached_directly(proxy, site, monkeypatch):
    assert b"Hi" in fetch(site.page("Hi"))
    monkeypatch.setenv("NO_PROXY", "other.example, .shop.example")
    with pytest.raises(ItemError, match="was not found"):
        fetch("http://www.shop.example/")
    assert proxy.requests == []


@pytest.mark.parametrize("url", ["http://shop.example/", "https://shop.example/"])
def test_a_proxy_that_refuses_is_named(proxy, fresh, monkeypatch, url):
    for name in ("HTTP_PROXY", "https_proxy"):
        monkeypatch.setenv(name, proxy.url.replace("ann", "bob"))
    for load in (fetch, lambda url: fresh.capture(Visit(url))):
        with pytest.raises(ItemError, match=r"The proxy 127.* answered HTTP 407") as failure:
            load(url)
        assert "SECRET" not in str(failure.value)


def test_a_proxy_of_another_kind_is_not_passed_by(proxy, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "socks5://127.0.0.1:1")
    with pytest.raises(GazelineError, match="HTTP_PROXY must name an HTTP proxy"):
        fetch("http://shop.example/")


@pytest.mark.parametrize("fault", ["another authority", "another name", "expired"])
def test_trusting_an_authority_excuses_nothing_else(authority, fresh, fault):
    dates = {"not_after": datetime(2020, 1, 1, tzinfo=UTC)} if fault == "expired" else {}
    issuer = trustme.CA() if fault == "another authority" else authority
    name = "other.example" if fault == "another name" else "127.0.0.1"
    with secure_site(issuer, name, **dates) as site:
        for load in (fetch, lambda url: fresh.capture(Visit(url, CaptureOptions(offline=True)))):
            with pytest.raises(ItemError) as failure:
                load(site.page("Hi"))
            assert failure.value.status == "bad_certificate"
