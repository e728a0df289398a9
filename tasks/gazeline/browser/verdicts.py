"""Whether a page that has loaded is the page that was meant."""

import re
from typing import Any
from urllib.parse import urlsplit

import cv2
import numpy as np

from gazeline.browser.traffic import DATA, NEVER_CAME, Request, Traffic
from gazeline.errors import ItemError

SPOILT = ("blank", "incomplete", "login_wall")
BLANK_BELOW = 4000  # pixels differ from the ground. A spinner has fewer.
PLAIN_PNG_BYTES = 60_000  # A larger screenshot is not of one colour.
_LOGIN = re.compile(
    r"(?i)(?<![a-z])((log|sign)[-_]?[io]n|auth(orize|enticate)?|sso|saml|sessions?/new|anmeld|connexion)"
)
_NOT_FOR_LAYOUT = re.compile(r"(?i)font|icon|print")
_COUNTS_VISITS = re.compile(r"(?i)analytics|gtag|gtm|matomo|piwik|pixel|tracking|counter|/ads?[./]")
_KINDS = {"Stylesheet": "style sheet", "Script": "script", "Fetch": "data", "XHR": "data"}


def lost_requests(traffic: Traffic) -> list[Request]:
    """Those that failed, and those that were given up on. An open poll is neither."""
    stalled = (own for own in traffic.open_requests() if own.is_abandoned and not own.is_poll)
    return [*traffic.failed, *stalled]


def describe(request: Request) -> str:
    kind = _KINDS.get(request.kind, request.kind.lower())
    return f"{kind} {request.url[:2000]} ({request.error or NEVER_CAME})"


def check_not_blank(pngs: list[bytes], has_text: bool, traffic: Traffic) -> None:
    if has_text and sum(map(len, pngs)) > PLAIN_PNG_BYTES:
        return
    for png in pngs:
        grey = np.asarray(cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE), int)
        # Against its own row's ground, so that a plain bar or a gradient is nothing either.
        ink = (abs(grey - np.median(grey, axis=1, keepdims=True)) > 12).sum()
        if ink > (0 if has_text else BLANK_BELOW):
            return
    lost = [own for own in lost_requests(traffic) if own.kind in _KINDS]
    causes = [*(f"Its {describe(own)} failed." for own in lost[:1]), *traffic.script_errors[:1]]
    if traffic.url.startswith("file:") and lost:
        causes.append("If it belongs to a site, name the site's folder.")
    raise ItemError("blank", " ".join(["The page shows nothing.", *causes]))


def check_complete(seen: dict[str, Any], traffic: Traffic) -> None:
    """`seen` is the page's survey. A failure counts only if the page shows the lack."""
    is_waiting = seen["is_loading"] or seen["has_empty_mount"]
    for request in (own for own in lost_requests(traffic) if own.shapes_page):
        if request.kind == "Stylesheet":
            # Many sites link to a style sheet that is long gone, and look as they should.
            is_gone = request.status in (200, 404, 410) or "FILE_NOT_FOUND" in request.error
            is_spare = _NOT_FOR_LAYOUT.search(urlsplit(request.url).path) or (
                is_gone and seen["is_styled"]
            )
            matters = request.url in seen["lost_sheets"] and not is_spare
        elif request.kind in DATA and (request.status in (401, 403) or not request.error):
            matters = is_waiting or bool(request.error and seen["apologises"])
        elif _COUNTS_VISITS.search(urlsplit(request.url).path):
            matters = seen["is_sparse"] and is_waiting
        else:
            # Data that the page counted on leaves an error that no script catches.
            was_needed = request.kind in DATA and request.status != 404 and traffic.script_errors
            has_gap = seen["has_hole"] and (seen["is_sparse"] or bool(was_needed))
            matters = is_waiting or has_gap or seen["apologises"]
        if matters:
            raise ItemError("incomplete", f"The page lacks its {describe(request)}.")
    is_stuck = seen["is_veiled"] or (seen["is_sparse"] and (is_waiting or seen["apologises"]))
    # A script that misses one from elsewhere, such as an advert's, throws too.
    lacks_other = any(own.kind in _KINDS and not own.is_own for own in lost_requests(traffic))
    if is_stuck and traffic.script_errors and not lacks_other:
        raise ItemError("incomplete", f"The page's script failed: {traffic.script_errors[0]}")


def check_no_login_wall(seen: dict[str, Any], asked_url: str, is_logged_in: bool) -> None:
    """With a saved login, a form in the page's own place is a wall too."""
    asked, shown = (_place(url) for url in (asked_url, seen["url"]))
    is_bare_form = seen["asks_password"] and seen["is_sparse"]
    is_login_page = _LOGIN.search(shown) and (seen["asks_password"] or seen["asks_name"])
    is_login_page = is_login_page or (seen["is_headed_login"] and seen["asks_password"])
    is_sent = asked != shown and (is_bare_form or is_login_page)
    if (is_sent or (is_logged_in and is_bare_form)) and not _LOGIN.search(asked):
        remedy = "Renew its `login_state`." if is_logged_in else "Give it a `login_state`."
        raise ItemError("login_wall", f"The site shows a login form at {seen['url']}. {remedy}")


def _place(url: str) -> str:
    """Without what a harmless redirect changes: the scheme, `www.`, a last slash and the query."""
    parts = urlsplit(url)
    route = parts.fragment.partition("?")[0] if parts.fragment.startswith(("/", "!")) else ""
    return (
        f"{(parts.hostname or '').removeprefix('www.')}{parts.path.rstrip('/')}{route.rstrip('/')}"
    )
