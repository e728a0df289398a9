"""A journey's steps, as real input events."""

import asyncio
import re
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress

from gazeline.browser.devtools import ProtocolError
from gazeline.browser.journeys import KEY_CODES, MAY_SUBMIT, MODIFIERS, Step
from gazeline.browser.settling import Settler
from gazeline.browser.tab import Tab
from gazeline.errors import ItemError

FIND_WITHIN_S = 10
MOST_KEYS = 200  # A longer text is put in at once, as by pasting.


class StepError(Exception):
    """Why the step cannot be taken."""


class Actions:
    """`commit` is awaited just before an event that may submit something."""

    def __init__(self, tab: Tab, settler: Settler, commit: Callable[[], Awaitable[None]]) -> None:
        self._tab, self._settler, self._commit = tab, settler, commit
        self._has_mouse = not tab.visit.viewport.mobile
        self._pointer = self._middle = {
            "x": tab.visit.viewport.width_px / 2,
            "y": tab.visit.viewport.height_px / 2,
        }

    async def find(self, step: Step) -> None:
        """Wait until the step can be taken. At most the mouse moves, so it may be repeated."""
        if isinstance(step.wait, str) and not await self._settler.wait_for_selector(step.wait):
            raise StepError("nothing that matches it appeared")
        selector = step.click or step.hover or step.fill or step.select or step.scroll
        give_up_at = time.monotonic() + FIND_WITHIN_S
        self._has_mouse |= bool(step.hover)
        moves = iter(
            range(1, 4) if self._has_mouse and (step.click or step.hover or step.fill) else ()
        )
        while isinstance(selector, str):
            place = await self._tab.run("aimAt", selector, step.scroll is None)
            if "problem" not in place:
                # The mouse may close a menu that it leaves, and so move what it is going to.
                is_there, self._pointer = place == self._pointer, place
                if is_there or not next(moves, None):
                    return
                await self._mouse("mouseMoved")
                await self._tab.run("comeToRest")
                continue
            if self._settler.is_out_of_time or time.monotonic() > give_up_at:
                raise StepError(place["problem"])
            await self._settler.linger()

    async def take(self, step: Step) -> None:
        if step.action in MAY_SUBMIT:
            await self._commit()
        if step.hover:
            await self._mouse("mouseMoved")
        elif step.click:
            await self._click()
        elif step.text is not None:
            await self._fill(step.text.get_secret_value(), step.secret)
        elif step.option is not None:
            await self._select(step.option)
        elif step.press:
            await self._press(step.press)
        elif isinstance(step.scroll, int):
            self._pointer = self._middle
            await self._mouse("mouseWheel", deltaX=0, deltaY=step.scroll)
            await asyncio.sleep(0.3)  # The wheel's scrolling is animated, in real time.
        elif isinstance(step.wait, float):
            await self._settler.run_clock(1000 * step.wait)

    async def _mouse(self, kind: str, **more: object) -> None:
        await self._tab.call("Input.dispatchMouseEvent", type=kind, **self._pointer, **more)

    async def _click(self) -> None:
        if self._tab.visit.viewport.mobile:
            for kind, points in (("touchStart", [self._pointer]), ("touchEnd", [])):
                await self._tab.call("Input.dispatchTouchEvent", type=kind, touchPoints=points)
            return
        await self._mouse("mouseMoved")
        for kind in ("mousePressed", "mouseReleased"):
            await self._mouse(kind, button="left", clickCount=1)

    async def _fill(self, text: str, is_secret: bool) -> None:
        await self._click()
        await self._tab.run("nextFrame")
        if (way := await self._tab.run("startFilling", text)) not in ("keys", "set"):
            raise StepError(way)
        if is_secret:
            await self._tab.run("markFilled")
        if way == "set":
            return
        if len(text) > MOST_KEYS or not text.isprintable():
            await self._tab.call("Input.insertText", text=text)
            return
        for key in text or ["Delete"]:
            await self._press(key)

    async def _select(self, option: str) -> None:
        key = await self._tab.run("startSelecting", option)
        if key in KEY_CODES:
            await self._press(key)
            with suppress(ProtocolError, ItemError):  # The choice has led to another page.
                await self._tab.run("finishSelecting", option)
        elif key != "none":
            raise StepError(key)

    async def _press(self, keys: str) -> None:
        *held, key = re.split(r"\+(?=.)", keys)
        modifiers = sum(MODIFIERS[name] for name in held)
        is_plain = len(key) == 1 and key.isascii() and key.isalnum()
        code = f"{'Digit' if key.isdigit() else 'Key'}{key.upper()}" if is_plain else key
        event = {"key": " " if key == "Space" else key, "code": code, "modifiers": modifiers}
        event["windowsVirtualKeyCode"] = ord(key.upper()) if is_plain else KEY_CODES.get(key, 0)
        text = {"Enter": "\r", "Space": " "}.get(key, key if len(key) == 1 else "")
        text = "" if modifiers & ~MODIFIERS["Shift"] else text
        await self._tab.call("Input.dispatchKeyEvent", type="keyDown", text=text, **event)
        await self._tab.call("Input.dispatchKeyEvent", type="keyUp", **event)
