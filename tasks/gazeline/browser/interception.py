"""The requests of a tab that Chromium holds until Gazeline has had its say.

The proxy sees connections, but not who asked for them. Here that is known, so this is where a
site's headers are added, a redirect is held to robots.txt, and a public frame is kept from the
private network of the page around it.
"""

import asyncio
import base64
import mimetypes
from collections.abc import Callable
from contextlib import suppress
from urllib.parse import unquote, urlsplit

from gazeline.browser.devtools import BrowserGoneError, DevTools, Message, ProtocolError
from gazeline.browser.visit import Visit
from gazeline.errors import GazelineError, ItemError
from gazeline.inputs.locations import is_http
from gazeline.network.filtering_proxy import FilteringProxy
from gazeline.network.loop import in_background
from gazeline.network.urls import endpoint_of, host_of, origin_of

# Chromium does not hold the requests of WebSockets and shared workers, and does not say who sends
# the window elsewhere. So a public frame may do none of that.
_CONFINED = (
    "connect-src http: https: data: blob:; worker-src 'none'; "
    "sandbox allow-scripts allow-same-origin allow-forms allow-presentation"
)
_REDIRECTS = (301, 302, 303, 307, 308)
_ABOUT_THE_WIRE = ("content-encoding", "content-length", "transfer-encoding")
_FRAME_KNOWN_WITHIN_S = 0.2


class Interceptor:
    def __init__(
        self,
        devtools: DevTools,
        proxy: FilteringProxy,
        visit: Visit,
        window: str,
        on_frame_event: Callable[[str, Message], None],
    ) -> None:
        self.frame_sessions: dict[str, str] = {}
        """For each frame that is in a process of its own."""
        self._on_frame_event = on_frame_event
        self.refusal: ItemError | GazelineError | None = None
        """Why the window's last request was not let through."""
        self._devtools, self._proxy, self._visit, self._window = devtools, proxy, visit, window
        self._is_first = True
        self._sessions: list[str] = []
        self._parents: dict[str, str] = {}
        self._public_frames: set[str] = set()
        self._guarding: asyncio.Future[list[BaseException | None]] | None = None

    def begin(self, visit: Visit) -> None:
        self._visit, self._is_first, self.refusal = visit, True, None

    async def watch(self, session: str) -> None:
        """Hold this target's requests, and those of its frames in other processes."""
        self._sessions.append(session)
        await self._hold_requests(session)
        attach = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": True}
        kinds = [{"type": "iframe"}, {"type": "worker"}]
        await self._devtools.call("Target.setAutoAttach", session, **attach, filter=kinds)

    def close(self) -> None:
        for session in self._sessions:
            self._devtools.listeners.pop(session, None)

    def note(self, session: str, event: str, params: Message) -> None:
        match event:
            case "Fetch.requestPaused":
                in_background(self._answer(session, params))
            case "Page.frameAttached":
                self._parents[params["frameId"]] = params["parentFrameId"]
            case "Target.attachedToTarget" if params["targetInfo"]["type"] == "worker":
                # It is held at its start, whether or not the filter names workers.
                self._devtools.send("Runtime.runIfWaitingForDebugger", params["sessionId"])
            case "Target.attachedToTarget":
                self.frame_sessions[params["targetInfo"]["targetId"]] = params["sessionId"]
                in_background(self._adopt(params["sessionId"]))
            case "Page.frameStoppedLoading" if session != self._sessions[0]:
                self._on_frame_event(event, params)
            case "Network.webSocketCreated":
                self._proxy.vouched.add(endpoint_of(params["url"]))
            case "Network.requestWillBeSent" if not self._guarding:
                if is_http(url := params["request"]["url"]):
                    self._proxy.vouched.add(endpoint_of(url))

    async def _adopt(self, session: str) -> None:
        self._devtools.listeners[session] = lambda *event: self.note(session, *event)
        with suppress(ProtocolError, BrowserGoneError):
            await asyncio.gather(self.watch(session), self._devtools.call("Page.enable", session))
            self._devtools.send("Runtime.runIfWaitingForDebugger", session)

    async def _hold_requests(self, session: str) -> None:
        patterns = [{"urlPattern": "http*", "resourceType": "Document"}]
        if self._proxy.only_vouched:
            patterns = [{"urlPattern": "http*"}]
        elif self._visit.headers or self._visit.serve:
            patterns += [{"urlPattern": f"{origin}/*"} for origin in self._visit.own_origins]
        await self._devtools.call("Fetch.enable", session, patterns=patterns)

    async def _answer(self, session: str, paused: Message) -> None:
        try:
            is_response = "responseStatusCode" in paused or "responseErrorReason" in paused
            decision = self._confine(session, paused) if is_response else self._decide(paused)
            method, params = await decision
        except BrowserGoneError:
            return
        except (ItemError, GazelineError) as refusal:
            if paused["frameId"] == self._window and paused["resourceType"] == "Document":
                self.refusal = refusal
            method, params = "failRequest", {"errorReason": "BlockedByClient"}
        self._devtools.send(f"Fetch.{method}", session, requestId=paused["requestId"], **params)

    async def _decide(self, paused: Message) -> tuple[str, Message]:
        visit, request, frame = self._visit, paused["request"], paused["frameId"]
        url, is_document = request["url"], paused["resourceType"] == "Document"
        is_own, params = origin_of(url) in visit.own_origins, Message()
        if is_own and visit.serve:
            path, is_read = unquote(urlsplit(url).path), paused["resourceType"] in ("Fetch", "XHR")
            return "fulfillRequest", _served(await asyncio.to_thread(visit.serve, path, is_read))
        if is_document and frame == self._window:
            await self._check_navigation(url)
        elif (
            is_document
            and await self._proxy.is_local()
            and await self._proxy.may_be_public(host_of(url))
        ):
            self._public_frames.add(frame)
            await self._guard()
        if self._guarding and await self._is_trusted(frame):
            self._proxy.vouched.add(endpoint_of(url))
        elif self._guarding:
            if not await self._proxy.is_surely_public(host_of(url)):
                raise ItemError("blocked", "A public frame may not reach a private address.")
            params["interceptResponse"] = is_document
        if is_own and visit.headers:
            # Chromium drops these headers again at a redirect, where we are asked anew.
            pairs = (*request["headers"].items(), *visit.headers.items())
            merged = {name.lower(): value for name, value in pairs}
            params["headers"] = [{"name": name, "value": value} for name, value in merged.items()]
        return "continueRequest", params

    async def _confine(self, session: str, response: Message) -> tuple[str, Message]:
        """Chromium heeds a policy that is added to a response only if the body is given too."""
        code = response.get("responseStatusCode", 0)
        headers = response.get("responseHeaders", [])
        if not code or (
            code in _REDIRECTS and any(header["name"].lower() == "location" for header in headers)
        ):
            return "continueRequest", {}
        try:
            answer = await self._devtools.call(
                "Fetch.getResponseBody", session, requestId=response["requestId"]
            )
        except ProtocolError:
            raise ItemError("blocked", "The frame could not be read.") from None
        body = answer["body"]
        headers = [header for header in headers if header["name"].lower() not in _ABOUT_THE_WIRE]
        return "fulfillRequest", {
            "responseCode": code,
            "responsePhrase": response.get("responseStatusText") or "OK",
            "responseHeaders": [*headers, {"name": "Content-Security-Policy", "value": _CONFINED}],
            "body": body if answer["base64Encoded"] else base64.b64encode(body.encode()).decode(),
        }

    async def _check_navigation(self, url: str) -> None:
        is_first, self._is_first = self._is_first, False
        await self._proxy.visit(host_of(url))
        if self._visit.check_redirect and not is_first:
            await self._proxy.check(host_of(url))
            await asyncio.to_thread(self._visit.check_redirect, url)

    async def _guard(self) -> None:
        """From now on every request is held. That costs time, so it waits for a public frame."""
        self._proxy.only_vouched = True
        self._guarding = self._guarding or asyncio.gather(
            *map(self._hold_requests, self._sessions), return_exceptions=True
        )
        await self._guarding

    async def _is_trusted(self, frame: str) -> bool:
        if frame != self._window and frame not in self._parents:
            await asyncio.sleep(_FRAME_KNOWN_WITHIN_S)
        while frame in self._parents and frame not in self._public_frames:
            frame = self._parents[frame]
        return frame == self._window


def _served(file: tuple[str, bytes] | None) -> Message:
    name, body = file or (".txt", None)
    media_type = mimetypes.guess_type(name)[0] or "application/octet-stream"
    if media_type == "text/html" and body and b"charset" not in body[:1024].lower():
        media_type += "; charset=utf-8"
    return {
        "responseCode": 404 if body is None else 200,
        "responseHeaders": [{"name": "Content-Type", "value": media_type}],
        "body": base64.b64encode(body or b"").decode(),
    }
