"""One spelling for each address, and the login that a user wrote into it."""

import base64
from urllib.parse import unquote, urlsplit

import httpx

from gazeline.errors import InputError
from gazeline.network.addresses import is_host_name, is_loopback_host
from gazeline.redaction import redact, typed_login

MAX_URL_LENGTH = 8192
_SECOND_LEVELS = ("co", "com", "org", "net", "ac", "gov", "edu", "or", "ne", "go")


def normalise(url: str) -> str:
    """The form by which duplicates are found. It keeps a fragment only if that is a route.

    It has no login, but any secret in its query is still there.
    """
    try:
        parsed = httpx.URL(url)
        valid = parsed.host and len(url) <= MAX_URL_LENGTH and 0 < (parsed.port or 80) < 2**16
    except httpx.InvalidURL, ValueError:
        valid = False
    if not valid or b"%" in parsed.raw_host:
        raise _not_valid(url)
    route = f"#{url.partition('#')[2]}" if parsed.fragment.startswith(("/", "!")) else ""
    host = parsed.netloc.decode().lower().removesuffix(":80" if parsed.scheme == "http" else ":443")
    return f"{parsed.scheme}://{host}{parsed.raw_path.decode()}{route}"


def normalise_typed(url: str) -> str:
    """Refuses a password with `/`, `?` or `#` in it, which would be sent out as part of a path."""
    if (login := typed_login(url)) and set(login[3]) & set("/?#"):
        raise _not_valid(url)
    return normalise(url)


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"


def host_of(url: str) -> str:
    return urlsplit(url).hostname or ""


def endpoint_of(url: str) -> tuple[str, int]:
    parts = urlsplit(url)
    return parts.hostname or "", parts.port or (443 if parts.scheme in ("https", "wss") else 80)


def login_of(url: str) -> str | None:
    """`user:password`, if the URL has one."""
    parts = urlsplit(url)
    if parts.username is None:
        return None
    return f"{unquote(parts.username)}:{unquote(parts.password or '')}"


def basic_authorization(login: str) -> str:
    return f"Basic {base64.b64encode(login.encode()).decode()}"


def _not_valid(url: str) -> InputError:
    return InputError(
        f"{redact(url)[:200]} is not a valid URL. "
        "Check its host and port, and percent-encode any password."
    )


def is_same_site(first: str, second: str) -> bool:
    """Whether two addresses seem to be one owner's. On this machine, each port is a site."""

    def site(url: str) -> str:
        host = host_of(url)
        if is_loopback_host(host) or not is_host_name(host):
            return urlsplit(url).netloc.rpartition("@")[2]
        labels = host.split(".")
        is_under_country = len(labels[-1]) == 2 and labels[-2:][0] in _SECOND_LEVELS
        return ".".join(labels[-3 if is_under_country else -2 :])

    return site(first) == site(second)
