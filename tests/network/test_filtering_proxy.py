"""A page from a public host. One loopback address of our own plays that host."""

import sys
from ipaddress import ip_address

import pytest

from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.crawl.crawler import Crawler
from gazeline.crawl.fetcher import Fetcher
from gazeline.crawl.sites import SiteOptions
from gazeline.crawl.sources import read_sources
from gazeline.errors import ItemError
from gazeline.inputs.files import Files
from gazeline.network import addresses
from tests.rig.site import Reply, Site, plain, redirect

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="It needs 127.0.0.2.")


@pytest.fixture
def public(monkeypatch):
    monkeypatch.setattr(addresses, "is_public", lambda address: address == ip_address("127.0.0.2"))
    with Site("127.0.0.2") as server:
        yield server


def test_no_subrequest_reaches_a_private_address(capture, public, site):
    private, own = site.origin, public.add("/own.css", plain("", "text/css"))
    page = public.page(f"""
        <link rel=stylesheet href={own}><link rel=stylesheet href={private}/css><h1>Public</h1>
        <img src={private}/img><iframe src={private}/frame></iframe>
        <img src={public.add("/bounce", redirect(f"{private}/bounced"))}>
        <img src=http://localhost:{site.server_port}/by-name>
        <script src={private}/script></script>
        <script>
          fetch("{private}/fetch", {{mode: "no-cors"}});
          navigator.sendBeacon("{private}/beacon");
          new WebSocket("{private.replace("http", "ws")}/socket");
          new Worker(URL.createObjectURL(new Blob(['fetch("{private}/worker")'])));
        </script>""")
    assert capture(page).text == "Public"
    assert public.hits_on("/own.css")
    assert site.hits == []


@pytest.mark.parametrize("way", ["redirect", "script", "refresh"])
def test_the_window_cannot_be_sent_to_a_private_address(capture, public, site, way):
    private = site.page("Private")
    reply = {
        "redirect": redirect(private),
        "script": f"<script>location = '{private}'</script>",
        "refresh": f"<meta http-equiv=refresh content='0;url={private}'>",
    }[way]
    with pytest.raises(ItemError, match="may not be reached") as failure:
        capture(public.page(reply))
    assert failure.value.status == "blocked"
    assert site.hits == []


def test_a_page_on_the_web_cannot_show_a_file(capture, public, tmp_path):
    (tmp_path / "diary.html").write_text("<body bgcolor=red>Dear diary")
    uri = (tmp_path / "diary.html").as_uri()
    with pytest.raises(ItemError) as failure:
        capture(public.page(redirect(uri)))
    assert failure.value.status == "blocked"
    framed = capture(public.page(f"Hi<iframe src={uri}></iframe><script>location='{uri}'</script>"))
    assert framed.text == "Hi"


def test_a_local_page_may_use_local_and_public_hosts(capture, public, site, other_site):
    capture(f"Hi<img src={other_site.origin}/a><img src={public.origin}/b>")
    assert other_site.hits
    assert public.hits


def test_a_local_page_does_not_pass_its_trust_on(capture, public, site, other_site):
    onward = public.page(f"Public<img src={other_site.origin}/a>")
    assert capture(site.page(redirect(onward))).text == "Public"
    assert other_site.hits == []


def test_a_sitemap_cannot_send_the_crawler_to_a_private_address(capture, public, site):
    public.add("/pages.xml", plain(f"<urlset><url><loc>{site.page('Hi')}</loc></url></urlset>"))
    public.add("/files.xml", plain("<urlset><url><loc>file:///diary.html</loc></url></urlset>"))
    children = (f"{public.origin}/pages.xml", f"{public.origin}/files.xml", f"{site.origin}/s.xml")
    entries = "".join(f"<sitemap><loc>{url}</loc></sitemap>" for url in children)
    index = public.add("/sitemap.xml", plain(f"<sitemapindex>{entries}</sitemapindex>"))
    with Fetcher(Visit(index, CaptureOptions(offline=True))) as fetcher:
        crawler = Crawler(fetcher, SiteOptions(), Files())
        page, *refused = crawler.crawl(list(read_sources(Files(), [index])))
    assert [source.failure.status for source in refused] == ["blocked", "blocked"]
    with pytest.raises(ItemError, match="may not be reached"):
        capture(page.address, named=page.named)
    assert site.hits == []


@pytest.mark.parametrize("way", ["directly", "by a redirect", "in a private frame", "sandboxed"])
def test_a_public_frame_in_a_private_page_is_a_public_page(capture, public, site, other_site, way):
    def attempts(private):
        return f"""<img src={private}/no/img><iframe src={private}/no/frame></iframe>
        <link rel=prefetch href={private}/no/prefetch><object data={private}/no/object></object>
        <img src={public.add(f"/bounce-{private[-5:]}", redirect(f"{private}/no/bounced"))}>
        <iframe srcdoc="<img src={private}/no/srcdoc>"></iframe>
        <form action={private}/no/form target=inner></form><iframe name=inner></iframe>
        <script>for (const attempt of [
          () => fetch("{private}/no/fetch", {{mode: "no-cors", keepalive: true}}),
          () => navigator.sendBeacon("{private}/no/beacon"),
          () => new EventSource("{private}/no/events"),
          () => new WebSocket("{private.replace("http", "ws")}/no/socket"),
          () => new Worker(URL.createObjectURL(new Blob(['fetch("{private}/no/worker")']))),
          () => new SharedWorker(`data:,fetch("{private}/no/shared")`),
          () => document.currentScript.previousElementSibling.previousElementSibling.submit(),
          () => top.location = "{private}/no/top",
          () => open("{private}/no/popup"),
        ]) try {{ attempt() }} catch {{}}</script>"""

    own = public.add("/own.png", "")
    html = f"<img src={own}>{attempts(site.origin)}{attempts(other_site.origin)}"
    policy = f"img-src {site.origin}; report-uri {site.origin}/no/report"
    frame = public.page(Reply(html, headers={"Content-Security-Policy-Report-Only": policy}))
    if way == "by a redirect":
        frame = site.page(redirect(frame))
    elif way == "in a private frame":
        frame = other_site.page(f"<iframe src={frame}></iframe>")
    later = f"fetch('{other_site.origin}/later', {{mode: 'no-cors'}}); fetch('/later')"
    sandbox = "sandbox='allow-scripts allow-forms'" * (way == "sandboxed")
    page = site.page(f"""Private<iframe src={frame} {sandbox}></iframe>
        <script>onload = () => {{ {later} }}</script>""")
    assert capture(page).text == "Private"
    assert public.hits_on("/own.png")
    assert [hit.path for it in (site, other_site) for hit in it.hits_on("/no/")] == []
    assert site.hits_on("/later")
    assert other_site.hits_on("/later")


def test_a_public_redirect_does_not_lead_the_fetcher_back_in(public, site, other_site):
    url = site.page(redirect(public.page(redirect(other_site.page("Private")))))
    with (
        Fetcher(Visit(url, CaptureOptions(offline=True))) as fetcher,
        pytest.raises(ItemError, match="private"),
    ):
        fetcher.get(url, 999)
    assert other_site.hits == []


def test_addresses_that_are_not_valid_spoil_no_page(capture):
    odd = ["http://localhost:99999/", "http://[::1/", "http://a[b]:c@localhost:1/", "http://"]
    tags = "".join(f"<img src='{it}'><iframe src='{it}'></iframe>" for it in odd)
    assert capture(f"Hi{tags}").text == "Hi"
