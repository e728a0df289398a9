import gzip
from email.utils import formatdate
from time import time

import pytest

from gazeline.browser.options import CaptureOptions
from gazeline.browser.visit import Visit
from gazeline.crawl.crawler import Crawler
from gazeline.crawl.fetcher import Fetcher
from gazeline.crawl.sitemaps import MAX_SITEMAP_BYTES, parse_sitemap
from gazeline.crawl.sites import SiteOptions
from gazeline.crawl.sources import read_sources
from gazeline.errors import ItemError
from gazeline.inputs.files import Files
from gazeline.network.statuses import retry_after_s
from tests.rig.site import Reply, plain


def sitemap(urls, root="urlset", entry="url"):
    entries = "".join(f"<{entry}><loc> {url} </loc></{entry}>" for url in urls)
    return f'<{root} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">{entries}</{root}>'


def index(urls):
    return plain(sitemap(urls, "sitemapindex", "sitemap"))


def crawl(site, path="/", **options):
    url = site.origin + path
    with Fetcher(Visit(url, CaptureOptions(offline=True))) as fetcher:
        crawler = Crawler(fetcher, SiteOptions(**options), Files())
        found = list(crawler.crawl(list(read_sources(Files(), [url]))))
    return [it.failure.status if it.failure else it.address[len(site.origin) :] for it in found]


def test_sitemaps_are_found_through_robots_and_indexes_and_gzip(site):
    at = site.origin
    site.add("/robots.txt", plain(f"User-agent: *\nDisallow: /admin\nSitemap: {at}/all.xml"))
    site.add(
        "/all.xml", index([f"{at}/1.xml.gz", f"{at}/gone.xml", f"{at}/2.txt", f"{at}/all.xml"])
    )
    site.add("/1.xml.gz", Reply(gzip.compress(sitemap([f"{at}/a", f"{at}/admin"]).encode())))
    site.add("/2.txt", plain(f"{at}/a\n{at}/b\n"))
    assert crawl(site, sitemaps=True) == ["/", "/a", "http_error", "/b"]
    assert crawl(site, "/all.xml", max_pages=1) == ["/a"]
    assert {hit.headers["user-agent"].split("/")[0] for hit in site.hits} == {"Gazeline"}


def test_sitemaps_that_nest_without_end_are_refused(site):
    site.add("/sitemap.xml", lambda hit: index([f"{site.origin}/sitemap.xml?{len(site.hits)}"]))
    assert crawl(site, "/sitemap.xml") == ["too_large"]


def test_a_sitemap_that_unpacks_past_the_limit_is_refused():
    with pytest.raises(ItemError, match="over 50 MB"):
        parse_sitemap(gzip.compress(b" " * (MAX_SITEMAP_BYTES + 1), 1))


def test_a_sitemaps_entities_read_no_file(tmp_path):
    (tmp_path / "diary").write_text("SECRET")
    entity = f'<!DOCTYPE urlset [<!ENTITY e SYSTEM "{(tmp_path / "diary").as_uri()}">]>'
    parsed = parse_sitemap((entity + sitemap(["http://localhost/&e;"])).encode())
    assert parsed.pages == ["http://localhost/"]


def test_retry_after_is_seconds_or_a_date():
    assert retry_after_s("7") == 7
    assert retry_after_s(formatdate(time() + 60, usegmt=True)) == pytest.approx(60, abs=5)
    assert retry_after_s("soon") is None


@pytest.mark.parametrize(
    "feed",
    [
        (
            "<rss version='2.0'><channel><link>{0}/</link><item><link>{0}/a</link></item>"
            "</channel></rss>"
        ),
        (
            "<feed xmlns='http://www.w3.org/2005/Atom'><link href='{0}/'/><entry>"
            "<link rel='edit' href='{0}/edit'/><link href='{0}/a'/></entry></feed>"
        ),
    ],
    ids=["rss", "atom"],
)
def test_a_feed_is_a_sitemap(site, feed):
    site.add("/feed.xml", plain(feed.format(site.origin)))
    assert crawl(site, "/feed.xml") == ["/a"]
