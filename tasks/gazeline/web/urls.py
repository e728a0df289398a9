"""One spelling for each address, and no password in it."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

import httpx

from gazeline.errors import InputError

MAX_URL_LENGTH = 8192
_USERINFO = re.compile(r"(?<=://)[^/?#\s\"'<>]*@")
_QUERY_PASSWORD = re.compile(r"(?i)([?&;](?:password|passwd|pwd)=)[^&#\s\"'<>]+")
# As people type them: without a scheme, or with "/", "#" or a space left in the password.
_TYPED_USERINFO = re.compile(r"^(\w+://)?[^/:@\s]+:(?!//|\d+[/?#]).*@")


def redact_text(text: str) -> str:
    """Take the logins out of any URL in a text."""
    return _QUERY_PASSWORD.sub(r"\1***", _USERINFO.sub("", text))


def redact(source: str) -> str:
    """Take the login out of one source, even if it is not a valid URL."""
    if "@" not in source and "=" not in source:
        return source
    return _TYPED_USERINFO.sub(r"\1", redact_text(source))


def is_http(url: str) -> bool:
    return url[:8].lower().startswith(("http://", "https://"))


def normalise(url: str) -> str:
    """The form by which duplicates are found. It keeps a fragment only if that is a route."""
    try:
        parsed = httpx.URL(url)
        valid = parsed.host and len(url) <= MAX_URL_LENGTH and 0 < (parsed.port or 80) < 2**16
    except (httpx.InvalidURL, ValueError):
        valid = False
    if not valid or b"%" in parsed.raw_host:
        raise InputError(
            f"{redact(url)[:200]} is not a valid URL. "
            "Check its host and port, and percent-encode any password."
        )
    route = f"#{url.partition('#')[2]}" if parsed.fragment.startswith(("/", "!")) else ""
    host = parsed.netloc.decode().lower().removesuffix(":80" if parsed.scheme == "http" else ":443")
    return redact(f"{parsed.scheme}://{host}{parsed.raw_path.decode()}{route}")


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


@dataclass
class Logins:
    """The passwords that were taken out of the user's URLs, to be put back when loading them."""

    _authorization: dict[str, str] = field(default_factory=dict, repr=False)
    _queries: dict[str, str] = field(default_factory=dict, repr=False)

    def add(self, given: str) -> None:
        url, parts = normalise(given), urlsplit(given)
        if parts.username is not None:
            pair = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._authorization[url] = f"Basic {base64.b64encode(pair.encode()).decode()}"
            self._authorization.setdefault(origin_of(url), self._authorization[url])
        if _QUERY_PASSWORD.search(given):
            self._queries[url] = _USERINFO.sub("", given, count=1)

    def headers(self, url: str) -> dict[str, str]:
        value = self._authorization.get(url) or self._authorization.get(origin_of(url))
        return {"Authorization": value} if value else {}

    def address(self, url: str) -> str:
        return self._queries.get(url, url)

    def __bool__(self) -> bool:
        return bool(self._authorization or self._queries)
