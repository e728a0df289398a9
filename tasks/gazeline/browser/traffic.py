"""Follow a page's navigations and requests, to tell when it has finished loading."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from gazeline.browser.devtools import Message
from gazeline.errors import ItemError
from gazeline.inputs.locations import is_http
from gazeline.network.urls import is_same_site

MAX_NAVIGATIONS = 12
# These may rightly stay open for as long as the page does.
OPEN_ENDED = frozenset(
    {"EventSource", "WebSocket", "Media", "Ping", "Prefetch", "CSPViolationReport"}
)
DATA = frozenset({"Fetch", "XHR"})
_POLL = re.compile(
    r"(?i)/_*(long.?)?(poll(ing)?|stream|sse|socket(\.io)?|sockjs|subscribe|comet|listen|"
    r"heartbeat|ping|beacon|collect|track|analytics|telemetry|metrics|log|rum|live|updates|wait|"
    r"notifications)(/|\.|$)"
)
POLL_GRACE_S = 0.2
# How long a request may make no progress, as a share of the time limit.
PATIENCE, OWN_PATIENCE = 1 / 6, 0.4
MOST_RECORDED = 50
NEVER_CAME = "it never came"


@dataclass
class Request:
    url: str
    kind: str
    loader: str
    is_own: bool
    """The window's own document asked its own site for it."""
    is_poll: bool = False
    """By its name, or as the page has had an answer to the very same before."""
    signature: int = 0
    heard_at: float = field(default_factory=time.monotonic)
    is_abandoned: bool = False
    status: int = 0
    error: str = ""

    @property
    def shapes_page(self) -> bool:
        return self.is_own and not self.is_poll and self.kind in ("Stylesheet", "Script", *DATA)


class Traffic:
    def __init__(self, frame: str) -> None:
        self.navigations = 0
        self.most_navigations = MAX_NAVIGATIONS
        self.requests = 0
        self.loaded = False
        self.url = ""
        self.requested_url = ""
        self.response: Message = {}
        self.error = ""
        self.shows_error = False
        self.frame_urls: set[str] = set()
        self.used_workers = False
        self.asked_url = ""
        """Where the window was last sent, before any redirect."""
        self.pending: dict[str, Request] = {}
        self.failed: list[Request] = []
        self.script_errors: list[str] = []
        self.gave_up = False
        self._answered_before: set[int] = set()
        self._frame = frame
        self._navigation = self._document = ""
        self._answered: Message = {}
        self._news = asyncio.Event()
        self._last_news = time.monotonic()

    @property
    def navigating(self) -> bool:
        return bool(self._navigation)

    @property
    def last_answer(self) -> Message:
        """The response to the window's last request, whether or not it became the page."""
        return self._answered

    def open_requests(self) -> list[Request]:
        return [request for request in self.pending.values() if request.kind not in OPEN_ENDED]

    async def quiet(self, timeout_s: float, until: float) -> None:
        """Wait for the load event and for each request, as long as that deserves."""
        self._last_news = time.monotonic()
        while self.navigations <= self.most_navigations:
            now, ends = time.monotonic(), []
            for request in (own for own in self.open_requests() if not own.is_abandoned):
                share = OWN_PATIENCE if request.shapes_page else PATIENCE
                end = request.heard_at + (POLL_GRACE_S if request.is_poll else share * timeout_s)
                request.is_abandoned = min(end, until) <= now
                ends += [] if request.is_abandoned else [end]
            if not (self.loaded or ends):
                ends = [self._last_news + PATIENCE * timeout_s]
            has_document = self.navigations and not self.navigating
            left = min(*ends, until) - now if ends else 0
            if has_document and left <= 0:
                return
            self._news.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._news.wait(), left if has_document else None)
        raise ItemError("redirect_loop", "The page keeps loading another page, or itself.")

    def note(self, event: str, params: Message) -> None:
        key = params.get("requestId", "")
        match event:
            case "Network.requestWillBeSent":
                self._started(key, params)
            case "Network.responseReceived" if key == self._navigation:
                self._answered = params["response"]
            case "Network.responseReceived" if key in self.pending:
                self._responded(self.pending[key], params["response"])
            case "Runtime.exceptionThrown":
                self._thrown(params["exceptionDetails"])
                return
            case "Page.frameStoppedLoading" | "Page.frameDetached" if (
                params["frameId"] != self._frame
            ):
                if params.get("reason") != "swap":  # Then it goes on in another process.
                    self.pending.pop(params["frameId"], None)
            case "Network.loadingFinished" | "Network.loadingFailed":
                self._ended(self.pending.pop(key, None), params)
                if key == self._navigation and "errorText" in params:
                    self.error = params["errorText"]
                    if params.get("canceled"):
                        self._navigation = ""
                elif key == self._document and "errorText" in params and not params.get("canceled"):
                    self.error, self.shows_error = params["errorText"], True  # It broke off.
            case "Page.navigatedWithinDocument" if params["frameId"] == self._frame:
                self.frame_urls.add(params["url"])
            case "Page.frameNavigated" if params["frame"]["id"] == self._frame:
                self._committed(params["frame"])
            case "Page.loadEventFired" | "Page.frameStoppedLoading":
                if self.navigations and params.get("frameId", self._frame) == self._frame:
                    self.loaded = True
            case "Network.dataReceived" if key in self.pending:
                request = self.pending[key]
                if request.kind in OPEN_ENDED or request.is_poll:
                    return
                request.heard_at = time.monotonic()
            case _:
                return
        self._last_news = time.monotonic()
        self._news.set()

    def _started(self, key: str, params: Message) -> None:
        sent, kind = params["request"], params.get("type", "Other")
        url, is_window = sent["url"], params.get("frameId") == self._frame
        if kind == "Document":
            self.frame_urls.add(url)
            if not is_window:
                key = params["frameId"]  # It may finish in another process, as a frame.
            else:
                self.asked_url = self.asked_url if "redirectResponse" in params else url
                self._navigation, self.requested_url, self._answered, self.error = key, url, {}, ""
        elif not params["loaderId"]:
            self.used_workers = True
            return
        # A poll often carries the time, so that no cache answers it.
        signature = hash((re.sub(r"\d{10,}|0\.\d{8,}", "", url), sent.get("postData")))
        is_repeat = signature in self._answered_before
        is_poll = kind in DATA and (is_repeat or bool(_POLL.search(urlsplit(url).path)))
        is_own = is_window and (not is_http(url) or is_same_site(url, self.url))
        self.requests += 1
        self.pending[key] = Request(url, kind, params["loaderId"], is_own, is_poll, signature)

    def _responded(self, request: Request, response: Message) -> None:
        request.status, request.heard_at = response["status"], time.monotonic()
        if request.status >= 400:
            request.error = f"HTTP {request.status}"
        elif response["mimeType"] == "text/html" and request.kind in ("Stylesheet", "Script"):
            request.error = "HTML came in its place"
        elif re.search("event-stream|ndjson|x-mixed", response["mimeType"]):
            request.is_poll = True
        if not request.error:
            self._answered_before.add(request.signature)

    def _ended(self, request: Request | None, params: Message) -> None:
        if request is None or request.kind == "Document" or request.url.endswith("/favicon.ico"):
            return
        if params.get("blockedReason") == "inspector":
            request.error = NEVER_CAME
        elif "errorText" in params and not (request.error or params.get("canceled")):
            request.error = params["errorText"] or f"blocked ({params.get('blockedReason')})"
        if not request.error:
            # The page has asked again, and had better luck.
            self.failed = [own for own in self.failed if own.signature != request.signature]
        elif request.shapes_page or len(self.failed) < 10 * MOST_RECORDED:
            self.failed.append(request)

    def _thrown(self, details: Message) -> None:
        thrown = details.get("exception", {})
        text = str(thrown.get("description") or thrown.get("value") or details["text"])
        if len(self.script_errors) < MOST_RECORDED:
            self.script_errors.append(text.partition("\n")[0])

    def _committed(self, frame: Message) -> None:
        self.navigations += 1
        self.loaded = False
        self.url = frame["url"] + frame.get("urlFragment", "")
        self.shows_error = "unreachableUrl" in frame
        self.response, self._document = self._answered, frame["loaderId"]
        if self._navigation == frame["loaderId"] or self.shows_error:
            self._navigation = ""
        self.failed, self.script_errors, self._answered_before = [], [], set()
        current = (frame["loaderId"], self._navigation)
        self.pending = {
            key: request for key, request in self.pending.items() if request.loader in current
        }
