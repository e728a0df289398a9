"""How a crawler behaves: who it says it is, how fast it goes, and when it tries again."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from typing import TypeVar

from gazeline.web.addresses import is_loopback_host
from gazeline.web.sites import SiteOptions
from gazeline.web.statuses import HttpError
from gazeline.web.urls import host_of, origin_of

T = TypeVar("T")

PRODUCT = "Gazeline"
DEFAULT_PER_HOST = 2
DEFAULT_DELAY_S = 1.0
FIRST_BACKOFF_S = 1.0
RETRIES = 2
MAX_WAIT_S = 120.0
_VERSION = version("gazeline")


def user_agent(contact: str | None) -> str:
    return f"{PRODUCT}/{_VERSION}" + (f" (+{contact})" if contact else "")


def browser_agent(chromium: str, mobile: bool, contact: str | None) -> str:
    """Chrome's own words come first, so that sites send what they send to people."""
    system, kind = ("Linux; Android 10; K", "Mobile ") if mobile else ("X11; Linux x86_64", "")
    engine = f"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{chromium} {kind}Safari/537.36"
    return f"Mozilla/5.0 ({system}) {engine} {user_agent(contact)}"


@dataclass(frozen=True)
class Pace:
    host: str
    at_once: int | None
    gap_s: float


def limited_host(url: str) -> str:
    """What limits count by. On this machine, each port is a site of its own."""
    host = host_of(url)
    return origin_of(url) if is_loopback_host(host) else host


def pace_for(url: str, site: SiteOptions, crawl_delay_s: float = 0) -> Pace:
    """Loopback has no limit and no delay unless the settings or its robots.txt give one."""
    loopback = is_loopback_host(host_of(url))
    at_once = site.per_host or (None if loopback else DEFAULT_PER_HOST)
    gap_s = site.delay_s if site.delay_s is not None else 0 if loopback else DEFAULT_DELAY_S
    return Pace(limited_host(url), 1 if crawl_delay_s else at_once, max(gap_s, crawl_delay_s))


def with_backoff(request: Callable[[], T], pause: Callable[[float], None]) -> T:
    """Try again after a 429 or 503, waiting as long as Retry-After says or else ever longer."""
    attempt = 0
    while True:
        try:
            return request()
        except HttpError as refusal:
            if not refusal.busy:
                raise
            wait_s = max(refusal.retry_after_s or 0, FIRST_BACKOFF_S * 2**attempt)
            last = attempt == RETRIES or wait_s > MAX_WAIT_S
            if not last or refusal.retry_after_s:
                pause(wait_s)
            if last:
                raise
        attempt += 1
