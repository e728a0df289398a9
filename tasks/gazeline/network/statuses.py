"""Name what went wrong with a page."""

import re
import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz
from http.client import responses

from gazeline.errors import ItemError

PAGE_TYPES = ("text/html", "application/xhtml+xml", "text/plain", "image/")
BUSY_STATUSES = (429, 503)
GONE_STATUSES = (404, 410)
# A gateway, or Cloudflare from 520 on, says that the server behind it is not there.
_HOST_STATUSES = (*BUSY_STATUSES, 502, 504, *range(520, 525))
MAX_WALL_TEXT = 700

_WALL_TITLES = re.compile(
    r"^(just a moment|attention required|access denied|pardon our interruption|robot check|"
    r"are you a (ro)?bot|are you (a )?human|human verification|ddos-guard|checking your browser|"
    r"access to this page has been denied|verif(y|ying) (that )?you)",
    re.IGNORECASE,
)
_WALL_WORDS = re.compile(
    r"(verify|verifying|confirm|prove)( that)? you('re| are) (a human|human|not a (ro)?bot)|"
    r"checking (your browser|if the site connection is secure)|unusual traffic from your|"
    r"enable javascript and cookies to continue|incapsula incident id|"
    r"press (&|and) hold to confirm|(complete|solve) the (captcha|security check)",
    re.IGNORECASE,
)
_NETWORK_ERRORS = {
    "TOO_MANY_REDIRECTS": ("redirect_loop", "The page redirects without end"),
    "CERT|SSL": ("bad_certificate", "The site's certificate or TLS set-up is not valid"),
    "UNSAFE_|BLOCKED|UNKNOWN_URL_SCHEME": ("blocked", "The address may not be loaded"),
    "FILE_NOT_FOUND|ACCESS_DENIED|INVALID_URL": ("bad_input", "The page cannot be opened"),
    "INVALID_AUTH|HTTP_RESPONSE_CODE": ("http_error", "The server refused the request"),
    "TIMED_OUT": ("timeout", "The server did not answer"),
}


class HttpError(ItemError):
    def __init__(
        self, status: str, cause: str, code: int = 0, retry_after_s: float | None = None
    ) -> None:
        super().__init__(status, cause, None, retry_after_s)
        self.code = code
        if status != "bot_wall" and (code >= 500 or code in (408, 429)):
            self.transient = "host" if code in _HOST_STATUSES else "item"

    @property
    def busy(self) -> bool:
        """The server asks us to come back later."""
        return self.code in BUSY_STATUSES and self.status != "bot_wall"


def network_failure(error: str) -> ItemError:
    """From one of Chromium's `net::ERR_` names."""
    for pattern, (status, cause) in _NETWORK_ERRORS.items():
        if re.search(pattern, error):
            return ItemError(status, f"{cause} ({error}).", "host" if status == "timeout" else None)
    is_hosts = re.search("CONNECTION|EMPTY_RESPONSE|NETWORK", error)
    return ItemError(
        "unreachable", f"The connection failed ({error}).", "host" if is_hosts else "item"
    )


def check_response(
    code: int, headers: Mapping[str, str], title: str = "", text: str | None = None
) -> None:
    """Raise unless this is the page that a visitor would get. Header names are in lower case."""
    challenged = headers.get("cf-mitigated") == "challenge" or "x-amzn-waf-action" in headers
    brief = text is not None and len(text) <= MAX_WALL_TEXT
    worded = brief and (_WALL_TITLES.search(title) or _WALL_WORDS.search(text or ""))
    if challenged or worded:
        cause = f"The site shows a check for robots instead of the page (HTTP {code})."
        raise HttpError("bot_wall", cause, code, None)
    if code >= 300 or code in (204, 205):
        cause = f"The server answered HTTP {code} {responses.get(code, '')}".strip() + "."
        status = "rate_limited" if code == 429 else "http_error"
        raise HttpError(status, cause, code, retry_after_s(headers.get("retry-after", "")))


def check_type(media_type: str) -> None:
    if not media_type.startswith(PAGE_TYPES):
        raise download(media_type)


def download(media_type: str) -> ItemError:
    return ItemError("download", f"The address gives a file ({media_type}), not a page.")


def retry_after_s(header: str) -> float | None:
    """Retry-After holds seconds or a date (RFC 9110, 10.2.3)."""
    if header.strip().isdecimal():
        return float(header)
    date = parsedate_tz(header)
    return max(0, mktime_tz(date) - time.time()) if date and 1970 < date[0] < 9999 else None
