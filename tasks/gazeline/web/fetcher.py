"""Plain HTTP for robots.txt, sitemaps and links, through the same gate as the browser."""

import functools
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urljoin

import httpx

from gazeline.errors import InputError, ItemError
from gazeline.web import statuses
from gazeline.web.gate import Gate
from gazeline.web.loop import wait_for
from gazeline.web.manners import user_agent
from gazeline.web.urls import host_of, is_http, normalise, origin_of
from gazeline.web.visit import Visit

MAX_REDIRECTS = 10


@dataclass(frozen=True)
class Response:
    url: str
    media_type: str
    charset: str | None
    body: bytes
    """One byte over the limit if there was more."""


class Fetcher:
    """Fetches on behalf of one site, with that visit's headers, login and address rule."""

    def __init__(self, visit: Visit) -> None:
        self._visit = visit
        self._gate = Gate(host_of(visit.url) if visit.named else None, visit.offline)
        self._client = httpx.Client(
            proxy=wait_for(self._gate.open()),
            verify=_tls(),
            trust_env=False,
            timeout=visit.timeout_s,
            headers={"User-Agent": user_agent(visit.contact), "Accept-Encoding": "gzip"},
        )
        for cookie in visit.login_state["cookies"] if visit.login_state else ():
            if visit.url.startswith("https:") or not cookie.get("secure"):
                domain = "localhost.local" if cookie["domain"] == "localhost" else cookie["domain"]
                self._client.cookies.set(
                    cookie["name"], cookie["value"], domain, cookie.get("path", "/")
                )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()
        wait_for(self._gate.close())

    @functools.cached_property
    def is_local(self) -> bool:
        """Whether the site is on a private host that the user named."""
        try:
            return wait_for(self._gate.is_local())
        except ItemError:
            return False

    def get(self, url: str, limit_bytes: int) -> Response:
        """Raises `ItemError` with the status that a page would get."""
        deadline = time.monotonic() + self._visit.timeout_s
        for _ in range(MAX_REDIRECTS):
            try:
                with self._client.stream("GET", url, headers=self._headers(url)) as response:
                    if not response.has_redirect_location:
                        return _read(response, url, limit_bytes, deadline)
                    url = urljoin(url, response.headers["location"])
                    if not is_http(url):
                        raise ItemError("blocked", "The address redirects away from the web.")
                    url = normalise(url)
            except httpx.TimeoutException:
                raise ItemError("timeout", f"{url} did not arrive in time.") from None
            except (httpx.HTTPError, httpx.InvalidURL, InputError, ValueError) as error:
                status = "bad_certificate" if "SSL" in str(error) else "unreachable"
                failure = ItemError(status, f"{url} could not be fetched: {error}")
                raise self._gate.failures.pop(host_of(url), failure) from None
        raise ItemError("redirect_loop", f"{url} redirects without end.")

    def _headers(self, url: str) -> Mapping[str, str]:
        return self._visit.headers if origin_of(url) in self._visit.own_origins else {}


def _read(response: httpx.Response, url: str, limit_bytes: int, deadline: float) -> Response:
    statuses.check_response(response.status_code, response.headers)
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > limit_bytes:
            break
        if time.monotonic() > deadline:
            raise httpx.ReadTimeout("too slow")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    return Response(url, media_type, response.charset_encoding, bytes(body[: limit_bytes + 1]))


@functools.cache
def _tls() -> Any:
    return httpx.create_ssl_context()
