"""The links that a crawler may follow."""

import re
from contextlib import suppress
from urllib.parse import urlsplit

from gazeline.inputs.locations import is_http
from gazeline.network.urls import normalise

_NOT_A_PAGE = re.compile(
    r"\.(png|jpe?g|webp|gif|avif|svg|ico|mp[34]|mov|avi|webm|ogg|wav|css|js|json|xml|rss|atom|csv|"
    r"pdf|epub|docx?|xlsx?|pptx?|zip|gz|bz2|xz|tar|tgz|exe|dmg|deb|rpm|iso|apk)$"
)
# Following these would end the session that the user gave us.
_LOGS_OUT = re.compile(r"\b(log|sign)[-_]?(out|off)\b", re.IGNORECASE)


def followable(link: str) -> str | None:
    """The link in its normal form, unless it leads to no page or must not be followed."""
    with suppress(ValueError):
        path = urlsplit(link).path.lower()
        if is_http(link) and not _NOT_A_PAGE.search(path) and not _LOGS_OUT.search(path):
            return normalise(link).removesuffix("#/")
    return None
