"""Follow a page's navigations and requests, to tell when it has finished loading."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass

from gazeline.browser.devtools import Message
from gazeline.errors import ItemError

MAX_NAVIGATIONS = 12
# These may rightly stay open for as long as the page does.
OPEN_ENDED = frozenset(
    {"EventSource", "WebSocket", "Media", "Ping", "Prefetch", "CSPViolationReport"}
)


@dataclass
class Request:
    url: str
    kind: str
    loader: str


class Traffic:
    def __init__(self, frame: str) -> None:
        self.navigations = 0
        self.requests = 0
        self.loaded = False
        self.url = ""
        self.requested_url = ""
        self.response: Message = {}
        self.error = ""
        self.shows_error = False
        self.frame_urls: set[str] = set()
        self.used_workers = False
        self.pending: dict[str, Request] = {}
        self.abandoned: set[str] = set()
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

    def awaited(self) -> dict[str, Request]:
        return {
            key: request
            for key, request in self.pending.items()
            if request.kind not in OPEN_ENDED and key not in self.abandoned
        }

    async def quiet(self, patience_s: float, until: float) -> bool:
        """Wait for the load event and all requests. False if they stall or time runs out."""
        self._last_news = time.monotonic()
        while self.navigations <= MAX_NAVIGATIONS:
            if self.loaded and not (self.navigating or self.awaited()):
                return True
            left = min(self._last_news + patience_s, until) - time.monotonic()
            has_document = self.navigations and not self.navigating
            if has_document and left <= 0:
                return False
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
            case "Network.loadingFinished" | "Network.loadingFailed":
                self.pending.pop(key, None)
                if key == self._navigation and "errorText" in params:
                    self.error = params["errorText"]
                    if params.get("canceled"):
                        self._navigation = ""
                elif key == self._document and "errorText" in params and not params.get("canceled"):
                    self.error, self.shows_error = params["errorText"], True  # It broke off.
            case "Page.frameNavigated" if params["frame"]["id"] == self._frame:
                self._committed(params["frame"])
            case "Page.loadEventFired" | "Page.frameStoppedLoading":
                if self.navigations and params.get("frameId", self._frame) == self._frame:
                    self.loaded = True
            case "Network.dataReceived" if key in self.pending:
                if self.pending[key].kind in OPEN_ENDED:
                    return
            case _:
                return
        self._last_news = time.monotonic()
        self._news.set()

    def _started(self, key: str, params: Message) -> None:
        url, kind = params["request"]["url"], params.get("type", "Other")
        if kind == "Document":
            self.frame_urls.add(url)
            # A child frame may finish in another process, unseen. The load event covers it.
            if params["frameId"] != self._frame:
                return
            self._navigation, self.requested_url, self._answered, self.error = key, url, {}, ""
        elif not params["loaderId"]:
            self.used_workers = True
            return
        self.requests += 1
        self.pending[key] = Request(url, kind, params["loaderId"])

    def _committed(self, frame: Message) -> None:
        self.navigations += 1
        self.loaded = False
        self.url = frame["url"] + frame.get("urlFragment", "")
        self.shows_error = "unreachableUrl" in frame
        self.response, self._document = self._answered, frame["loaderId"]
        if self._navigation == frame["loaderId"] or self.shows_error:
            self._navigation = ""
        current = (frame["loaderId"], self._navigation)
        self.pending = {
            key: request for key, request in self.pending.items() if request.loader in current
        }
