"""How fast a crawler goes, and when it tries again."""

from collections.abc import Callable
from dataclasses import dataclass

from gazeline.crawl.sites import PolitenessOptions
from gazeline.network.addresses import is_loopback_host
from gazeline.network.statuses import HttpError
from gazeline.network.urls import host_of, origin_of

DEFAULT_PER_HOST = 2
DEFAULT_DELAY_S = 1.0
FIRST_BACKOFF_S = 1.0
RETRIES = 2
MAX_WAIT_S = 120.0


@dataclass(frozen=True)
class RateLimit:
    host: str
    at_once: int | None
    gap_s: float


def limited_host(url: str) -> str:
    """What limits count by. On this machine, each port is a site of its own."""
    host = host_of(url)
    return origin_of(url) if is_loopback_host(host) else host


def rate_limit_for(url: str, site: PolitenessOptions, crawl_delay_s: float = 0) -> RateLimit:
    """Loopback has no limit and no delay unless the settings or its robots.txt give one."""
    loopback = is_loopback_host(host_of(url))
    at_once = site.per_host or (None if loopback else DEFAULT_PER_HOST)
    gap_s = site.delay_s if site.delay_s is not None else 0 if loopback else DEFAULT_DELAY_S
    return RateLimit(limited_host(url), 1 if crawl_delay_s else at_once, max(gap_s, crawl_delay_s))


def with_backoff[T](request: Callable[[], T], pause: Callable[[float], None]) -> T:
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
