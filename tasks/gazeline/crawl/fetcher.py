"""Plain HTTP for robots.txt and sitemaps, through a filtering proxy as in the browser."""

import functools
import logging
import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self
from urllib.parse import urljoin

import httpx

from gazeline.browser.visit import Visit
from gazeline.errors import InputError, ItemError
from gazeline.inputs.locations import is_http
from gazeline.network import statuses
from gazeline.network.certificates import tls_context
from gazeline.network.filtering_proxy import FilteringProxy
from gazeline.network.loop import wait_for
from gazeline.network.urls import host_of, normalise, origin_of
from gazeline.network.user_agent import languages, user_agent
from gazeline.redaction import redact_text

MAX_REDIRECTS = 10


def _without_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = redact_text(record.getMessage()), ()
    return True


# httpx logs each address whole, and Airflow may keep that.
logging.getLogger("httpx").addFilter(_without_secrets)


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
        self._proxy = FilteringProxy(
            host_of(visit.url) if visit.named else None, visit.options.offline
        )
        self._client = httpx.Client(
            proxy=wait_for(self._proxy.open()),
            verify=tls_context(),
            trust_env=False,
            timeout=visit.options.timeout_s,
            headers={
                "User-Agent": user_agent(visit.options.contact),
                "Accept-Encoding": "gzip",
                "Accept-Language": ",".join(languages(visit.options.locale)),
            },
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
        wait_for(self._proxy.close())

    @functools.cached_property
    def is_local(self) -> bool:
        """Whether the site is on a private host that the user named."""
        return wait_for(self._proxy.is_local())

    def get(self, url: str, limit_bytes: int) -> Response:
        """Raises `ItemError` with the status that a page would get."""
        went_public = False
        for hop in range(MAX_REDIRECTS):
            if hop:
                self._check_hop(url, went_public)
            answer = self._request(url, limit_bytes)
            if isinstance(answer, Response):
                return answer
            went_public |= self.is_local and wait_for(self._proxy.may_be_public(host_of(url)))
            url = answer
        raise ItemError("redirect_loop", f"{url} redirects without end.")

    def _check_hop(self, url: str, went_public: bool) -> None:
        if went_public and not wait_for(self._proxy.is_surely_public(host_of(url))):
            raise ItemError("blocked", f"A public host redirects to {host_of(url)}, a private one.")

    def _request(self, url: str, limit_bytes: int) -> Response | str:
        """The response, or the address that it redirects to."""
        deadline = time.monotonic() + self._visit.options.timeout_s
        try:
            with self._client.stream("GET", url, headers=self._headers(url)) as response:
                if not response.has_redirect_location:
                    return _read(response, url, limit_bytes, deadline)
                if not is_http(target := urljoin(url, response.headers["location"])):
                    raise ItemError("blocked", "The address redirects away from the web.")
                return normalise(target)
        except httpx.TimeoutException:
            raise ItemError("timeout", f"{url} did not arrive in time.", "host") from None
        except (httpx.HTTPError, httpx.InvalidURL, InputError, ValueError) as error:
            failure = ItemError("unreachable", f"{url} could not be fetched: {error}")
            if "SSL" in str(error) and "EOF" not in str(error):
                failure = ItemError("bad_certificate", failure.cause)
            elif isinstance(error, httpx.TransportError):
                failure.transient = "host"
            raise self._proxy.failures.pop(host_of(url), failure) from None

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
