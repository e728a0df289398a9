"""One tab, in a browser context and behind a filtering proxy of its own."""

import asyncio
import base64
import json
from contextlib import suppress
from importlib.resources import files
from typing import Any

from gazeline.browser.devtools import BROWSER_GONE, DevTools, Message, ProtocolError
from gazeline.browser.interception import Interceptor
from gazeline.browser.traffic import Traffic
from gazeline.browser.visit import Visit
from gazeline.errors import ItemError
from gazeline.network.filtering_proxy import FilteringProxy
from gazeline.network.urls import host_of, origin_of
from gazeline.network.user_agent import browser_agent, client_hints, languages

MOST_FRAMES = 12
PAGES_PER_TAB = 50  # A renderer's memory creeps up with each page.
_SCRIPTS = files("gazeline.browser") / "scripts"


def _scripts(*names: str) -> str:
    return "\n".join((_SCRIPTS / f"{name}.js").read_text("utf-8") for name in names)


_IN_THE_PAGE = f"{{{_scripts('channels', 'clock')}}}"
_TOOLS = _scripts("tree", "selectors", "visibility", "elements", "watched", "settle", "scrolling")
_TOOLS += _scripts("covers", "traits", "banners", "survey", "document")
_STEP_TOOLS = _scripts("steps")


class Tab:
    """A tab serves one origin, and is wiped between its pages. See `kind`."""

    def __init__(self, devtools: DevTools, visit: Visit) -> None:
        self.devtools = devtools
        self.visit = visit
        self.proxy = FilteringProxy(
            host_of(visit.url) if visit.named else None, visit.options.offline
        )
        self.crashed = asyncio.Event()
        self.traffic = Traffic("")
        self.interceptor = self._interceptor("")
        self._pages = 0
        self._context = self._session = self._frame = ""
        self._world = (-1, 0)

    @staticmethod
    def kind(visit: Visit) -> tuple[Any, ...]:
        """Visits of one kind may follow each other in a tab."""
        secrets = visit.headers, visit.login_state
        return (
            origin_of(visit.url),
            visit.options,
            visit.viewport,
            visit.named,
            secrets,
            visit.steps,
        )

    async def open(self, browser_version: str) -> None:
        proxy, viewport, call = await self.proxy.open(), self.visit.viewport, self.devtools.call
        context = await call(
            "Target.createBrowserContext", proxyServer=proxy, proxyBypassList="<-loopback>"
        )
        self._context = context["browserContextId"]
        self.devtools.send("Browser.setDownloadBehavior", behavior="deny", **context)
        size = {"width": viewport.width_px, "height": viewport.height_px}
        target = await call("Target.createTarget", url="about:blank", **size, **context)
        self._frame = target["targetId"]
        self._session = (await call("Target.attachToTarget", flatten=True, **target))["sessionId"]
        self.interceptor = self._interceptor(self._frame)
        self.devtools.listeners[self._session] = self._on_event
        options, mobile = self.visit.options, viewport.mobile
        agent = {
            "userAgent": browser_agent(browser_version, mobile, options.contact),
            "userAgentMetadata": client_hints(browser_version, mobile),
            "acceptLanguage": ",".join(languages(options.locale)),
        }
        scheme = {"name": "prefers-color-scheme", "value": options.color_scheme}
        device = size | {"deviceScaleFactor": 1, "mobile": viewport.mobile}
        await asyncio.gather(
            self.call("Page.enable"),
            self.call("Inspector.enable"),
            self.call("Runtime.enable"),
            self.call("Network.enable", maxTotalBufferSize=0, maxResourceBufferSize=0),
            self.call("Network.setBypassServiceWorker", bypass=True),
            self.call("Emulation.setDeviceMetricsOverride", **device),
            # Turning touch off would take the mouse away too.
            *[self.call("Emulation.setTouchEmulationEnabled", enabled=True) for _ in range(mobile)],
            self.call("Emulation.setEmulatedMedia", features=[scheme]),
            self.call("Emulation.setLocaleOverride", locale=options.locale),
            self.call("Emulation.setFocusEmulationEnabled", enabled=True),
            self.call("Emulation.setUserAgentOverride", **agent),
            self.call("Page.addScriptToEvaluateOnNewDocument", source=_IN_THE_PAGE),
            self.interceptor.watch(self._session),
        )
        if self.visit.login_state:
            await self._log_in(self.visit.login_state["cookies"], self.visit.login_state["origins"])

    async def call(self, method: str, /, **params: Any) -> Message:
        return await self.devtools.call(method, self._session, **params)

    async def navigate(self, url: str) -> Message:
        self.traffic, self._world = Traffic(self._frame), (-1, 0)
        return await self.call("Page.navigate", url=url)

    async def run(self, function: str, *arguments: Any) -> Any:
        """Call a function of `scripts/` in the current document."""
        script = (
            f"(async () => JSON.stringify(await {function}(...{json.dumps(arguments)}) ?? null))()"
        )
        if self._world[0] != (document := self.traffic.navigations):
            name = f"gazeline-{self._pages}-{document}"
            world = await self.call("Page.createIsolatedWorld", frameId=self._frame, worldName=name)
            self._world = (document, world["executionContextId"])
            await self.evaluate(
                _TOOLS + _STEP_TOOLS * bool(self.visit.steps), contextId=self._world[1]
            )
        return json.loads(await self.evaluate(script, contextId=self._world[1]))

    async def evaluate(self, expression: str, **where: Any) -> Any:
        request = {"expression": expression, "awaitPromise": True, "returnByValue": True}
        answer = await self.call("Runtime.evaluate", **request, **where)
        if details := answer.get("exceptionDetails"):
            thrown = (
                details.get("exception", {}).get("description", details["text"]).splitlines()[0]
            )
            status = "bad_input" if "not a valid selector" in thrown else "error"
            raise ItemError(status, f"The page could not be read: {thrown}")
        return answer["result"].get("value")

    async def read_frames(self) -> None:
        """Tell `banners.js` what the frames of other origins say, since it cannot look there."""
        tree = (await self.call("Page.getFrameTree"))["frameTree"].get("childFrames", [])
        frames = {child["frame"]["id"]: self._session for child in tree}
        code = await self.evaluate("`(${describeFrame})(document)`", contextId=self._world[1])
        for frame, session in [*(frames | self.interceptor.frame_sessions).items()][-MOST_FRAMES:]:
            call = self.devtools.call
            with suppress(ProtocolError, TimeoutError):  # It has gone, or it is busy.
                async with asyncio.timeout(1):
                    owner = await self.call("DOM.getFrameOwner", frameId=frame)
                    node = {
                        "backendNodeId": owner["backendNodeId"],
                        "executionContextId": self._world[1],
                    }
                    element = (await self.call("DOM.resolveNode", **node))["object"]["objectId"]
                    world = await call("Page.createIsolatedWorld", session, frameId=frame)
                    where = {"contextId": world["executionContextId"], "returnByValue": True}
                    said = await call("Runtime.evaluate", session, expression=code, **where)
                    await self.call(
                        "Runtime.callFunctionOn",
                        objectId=element,
                        functionDeclaration="function (said) { frameTexts.set(this, said) }",
                        arguments=[{"value": said["result"].get("value")}],
                    )

    async def screenshot(self) -> bytes:
        return base64.b64decode(
            (await self.call("Page.captureScreenshot", optimizeForSpeed=True))["data"]
        )

    async def wipe(self) -> bool:
        """Leave nothing of the page but the HTTP cache. False if that cannot be made sure of."""
        origin, traffic = origin_of(self.visit.url), self.traffic
        self._pages += 1
        if (
            self._pages >= PAGES_PER_TAB
            or self.visit.login_state
            or traffic.pending
            or traffic.gave_up
            or self.visit.steps
            or traffic.used_workers
            or any(origin_of(url) != origin for url in traffic.frame_urls)
        ):
            return False
        # With scripts off, the page cannot store anything as it is unloaded.
        await self.call("Emulation.setScriptExecutionDisabled", value=True)
        await self.evaluate("sessionStorage.clear(); window.name = ''", contextId=self._world[1])
        await self.navigate("about:blank")
        await self.traffic.quiet(6, float("inf"))
        await asyncio.gather(
            self.call("Storage.clearDataForOrigin", origin=origin, storageTypes="all"),
            self.call("Network.clearBrowserCookies"),
            self.call("Page.resetNavigationHistory"),
            self.call("Emulation.setScriptExecutionDisabled", value=False),
        )
        self.proxy.failures.clear()
        return True

    async def close(self) -> None:
        self.devtools.listeners.pop(self._session, None)
        self.interceptor.close()
        self.devtools.send("Target.disposeBrowserContext", browserContextId=self._context)
        await self.proxy.close()

    def _interceptor(self, window: str) -> Interceptor:
        def tell(event: str, params: Message) -> None:
            self.traffic.note(event, params)

        return Interceptor(self.devtools, self.proxy, self.visit, window, tell)

    async def _log_in(self, cookies: list[Message], origins: list[Message]) -> None:
        try:
            await self.call("Network.setCookies", cookies=cookies)
        except ProtocolError:
            raise ItemError("bad_input", "The browser refused the login state's cookies.") from None
        stored = {origin["origin"]: origin.get("localStorage", []) for origin in origins}
        source = f"""for (const {{name, value}} of {json.dumps(stored)}[location.origin] ?? [])
            if (localStorage.getItem(name) === null) localStorage.setItem(name, value)"""
        await self.call("Page.addScriptToEvaluateOnNewDocument", source=source, worldName="login")

    def _on_event(self, event: str, params: Message) -> None:
        if event in (BROWSER_GONE, "Inspector.targetCrashed", "Inspector.detached"):
            self.crashed.set()
        elif event == "Page.javascriptDialogOpening":
            leaving = params["type"] == "beforeunload"
            self.devtools.send("Page.handleJavaScriptDialog", self._session, accept=leaving)
        else:
            self.interceptor.note(self._session, event, params)
            self.traffic.note(event, params)
