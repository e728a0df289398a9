"""Work for Chromium that is no capture: drawing an SVG file, and printing a report."""

import base64
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.resources import files
from typing import Any

from gazeline.browser.devtools import DevTools
from gazeline.errors import InputError
from gazeline.inputs.images import check_size

_SVG_SCRIPT = (files("gazeline.browser") / "scripts/svg.js").read_text("utf-8")


async def draw_svg(devtools: DevTools, data: bytes, name: str) -> bytes:
    """As PNG, at the size that the file states."""
    async with _blank_tab(devtools) as session:

        async def call(function: str, argument: object) -> Any:
            source = f"{function}({json.dumps(argument)})"
            answer = await devtools.call(
                "Runtime.evaluate",
                session,
                expression=source,
                awaitPromise=True,
                returnByValue=True,
            )
            if "exceptionDetails" in answer:
                raise InputError(f"{name} cannot be drawn.")
            return answer["result"]["value"]

        await devtools.call("Runtime.evaluate", session, expression=_SVG_SCRIPT)
        loaded = await call("loadSvg", base64.b64encode(data).decode())
        if "fault" in loaded:
            raise InputError(f"{name} {loaded['fault']}.")
        width, height = loaded["size"]
        check_size(width, height, name)
        return base64.b64decode(await call("drawSvg", loaded["size"]))


async def print_pdf(devtools: DevTools, html: str) -> bytes:
    """The document must hold all that it needs. Its `@page` rule gives the paper."""
    async with _blank_tab(devtools) as session:
        frame = (await devtools.call("Page.getFrameTree", session))["frameTree"]["frame"]["id"]
        await devtools.call("Page.setDocumentContent", session, frameId=frame, html=html)
        loaded = "Promise.allSettled([...document.images].map((own) => own.decode()))"
        await devtools.call("Runtime.evaluate", session, expression=loaded, awaitPromise=True)
        printed = await devtools.call(
            "Page.printToPDF", session, printBackground=True, preferCSSPageSize=True
        )
        return base64.b64decode(printed["data"])


@asynccontextmanager
async def _blank_tab(devtools: DevTools) -> AsyncIterator[str]:
    context = await devtools.call("Target.createBrowserContext")
    try:
        target = await devtools.call("Target.createTarget", url="about:blank", **context)
        yield (await devtools.call("Target.attachToTarget", flatten=True, **target))["sessionId"]
    finally:
        if devtools.alive:
            devtools.send("Target.disposeBrowserContext", **context)
