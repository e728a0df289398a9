"""robots.txt, as RFC 9309 reads it, with Crawl-delay and Sitemap lines."""

import copy
import functools
import threading
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from urllib.parse import urljoin

from protego import Protego

from gazeline.crawl.fetcher import Response
from gazeline.crawl.politeness import MAX_WAIT_S
from gazeline.errors import ItemError
from gazeline.network.statuses import HttpError
from gazeline.network.user_agent import PRODUCT

MAX_ROBOTS_BYTES = 512 * 1024
SITES_KEPT = 2000
KEEP_S = 24 * 3600.0
KEEP_FAILURE_S = 30
KEEP_BLIP_S = 0.5
"""Just long enough for the threads that are waiting for it."""


@dataclass(frozen=True)
class Robots:
    url: str = ""
    rules: Protego | None = None
    failure: ItemError | None = None
    """Why the file could not be had, where that puts the whole site off limits."""

    @property
    def crawl_delay_s(self) -> float:
        return max(0, self.rules.crawl_delay(PRODUCT) or 0) if self.rules else 0

    @property
    def sitemaps(self) -> list[str]:
        return [urljoin(self.url, sitemap) for sitemap in self.rules.sitemaps] if self.rules else []

    def check(self, url: str) -> None:
        if self.failure:
            raise copy.copy(self.failure)
        if self.rules and not self.rules.can_fetch(url, PRODUCT):
            remedy = "If the site is yours, set obey_robots = false for it."
            raise ItemError("disallowed", f"robots.txt does not allow this page. {remedy}")
        if self.crawl_delay_s > MAX_WAIT_S:
            asked = f"a Crawl-delay of {self.crawl_delay_s:g} s"
            raise ItemError(
                "disallowed", f"robots.txt asks for {asked}; we wait {MAX_WAIT_S:g} s at most."
            )


def fetch_robots(origin: str, get: Callable[[str, int], Response]) -> Robots:
    url = f"{origin}/robots.txt"
    try:
        body = get(url, MAX_ROBOTS_BYTES).body
    except HttpError as error:
        if error.status == "bot_wall" or not error.transient:
            return Robots(url)
        cause = f"robots.txt answered HTTP {error.code}, which puts the site off limits."
        return Robots(url, failure=ItemError(error.status, cause, "host", error.retry_after_s))
    except ItemError as error:
        return Robots(url, failure=None if error.status == "redirect_loop" else error)
    return Robots(url, Protego.parse(body.decode("utf-8-sig", errors="replace")))


@dataclass
class _Slot:
    lock: threading.Lock = field(default_factory=threading.Lock)
    robots: Robots = Robots()
    expires: float = -float("inf")


class RobotsCache:
    """Threads that want the same site's file wait for one fetch."""

    def __init__(self) -> None:
        self._slot = functools.lru_cache(SITES_KEPT)(lambda site: _Slot())

    def get(self, site: Hashable, fetch: Callable[[], Robots]) -> Robots:
        slot = self._slot(site)
        with slot.lock:
            if time.monotonic() > slot.expires:
                slot.robots = fetch()
                keep_s = KEEP_S
                if failure := slot.robots.failure:
                    keep_s = KEEP_BLIP_S if failure.transient else KEEP_FAILURE_S
                slot.expires = time.monotonic() + keep_s
            return slot.robots
