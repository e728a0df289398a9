"""The links that a crawler may follow from a page's HTML."""

import re
from contextlib import suppress
from urllib.parse import urljoin, urlsplit

from lxml import etree

from gazeline.inputs.locations import is_http
from gazeline.network.urls import normalise

_NOT_A_PAGE = re.compile(
    r"\.(png|jpe?g|webp|gif|avif|svg|ico|mp[34]|mov|avi|webm|ogg|wav|css|js|json|xml|rss|atom|csv|"
    r"pdf|epub|docx?|xlsx?|pptx?|zip|gz|bz2|xz|tar|tgz|exe|dmg|deb|rpm|iso|apk)$"
)
# Following these would end the session that the user gave us.
_LOGS_OUT = re.compile(r"\b(log|sign)[-_]?(out|off)\b", re.IGNORECASE)


def links_in(html: bytes, url: str, charset: str | None = None) -> list[str]:
    try:
        root = etree.fromstring(html, etree.HTMLParser(encoding=charset))
    except (etree.LxmlError, LookupError):
        return []
    if root is None or any(
        meta.get("name", "").lower() == "robots"
        and re.search("nofollow|none", meta.get("content", "").lower())
        for meta in root.iter("meta")
    ):
        return []
    base = next((tag.get("href", "") for tag in root.iter("base")), "")
    found = []
    for link in root.iter("a", "area"):
        href = link.get("href")
        if (
            href is None
            or "nofollow" in link.get("rel", "").lower()
            or link.get("download") is not None
        ):
            continue
        with suppress(ValueError):
            target = urljoin(urljoin(url, base), href.strip())
            path = urlsplit(target).path.lower()
            if is_http(target) and not _NOT_A_PAGE.search(path) and not _LOGS_OUT.search(path):
                found.append(normalise(target))
    return list(dict.fromkeys(found))
