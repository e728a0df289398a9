"""A Chromium process, spoken to over the DevTools protocol's pipe.

This takes two thirds of the CPU of the same calls through Playwright, and needs no Node process.
"""

import asyncio
import itertools
import json
import os
import signal
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from gazeline.network.loop import in_background

Message = dict[str, Any]

MAX_MESSAGE_BYTES = 2**28
EXIT_WITHIN_S = 3
BROWSER_GONE = "Gazeline.browserGone"


class ProtocolError(Exception):
    """Chromium refused a command."""


class BrowserGoneError(Exception):
    """Chromium has exited."""


class DevTools:
    def __init__(self, process: asyncio.subprocess.Process) -> None:
        self.alive = True
        self.listeners: dict[str, Callable[[str, Message], None]] = {}
        self.stderr_tail: deque[str] = deque(maxlen=20)
        self._process = process
        self._ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Message]] = {}
        in_background(self._read_messages())
        in_background(self._read_log())

    @classmethod
    async def start(cls, command: list[str], variables: dict[str, str]) -> DevTools:
        pipe = asyncio.subprocess.PIPE
        # In a session of its own, Ctrl-C does not reach it, and so is never taken for a crash.
        pipes: Any = dict.fromkeys(("stdin", "stdout", "stderr"), pipe)
        process = await asyncio.create_subprocess_exec(
            *command,
            **pipes,
            limit=MAX_MESSAGE_BYTES,
            start_new_session=True,
            env=os.environ | variables,
        )
        return cls(process)

    async def call(self, method: str, session: str | None = None, /, **params: Any) -> Message:
        if not self.alive:
            raise BrowserGoneError
        number = self.send(method, session, **params)
        self._answers[number] = asyncio.get_running_loop().create_future()
        try:
            return await self._answers[number]
        finally:
            del self._answers[number]

    def send(self, method: str, session: str | None = None, /, **params: Any) -> int:
        """Send a command without waiting for its answer."""
        number = next(self._ids)
        message = {"id": number, "method": method, "params": params}
        if session:
            message["sessionId"] = session
        if self.alive and self._process.stdin:
            self._process.stdin.write(json.dumps(message).encode() + b"\0")
        return number

    async def close(self) -> None:
        self.alive = False
        assert self._process.stdin
        self._process.stdin.close()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), EXIT_WITHIN_S)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._process.pid, signal.SIGKILL)

    async def _read_messages(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, OSError, asyncio.LimitOverrunError):
            while True:
                data = await self._process.stdout.readuntil(b"\0")
                self._deliver(json.loads(data[:-1].decode(errors="replace")))
        self.alive = False
        for answer in self._answers.values():
            if not answer.done():
                answer.set_exception(BrowserGoneError())
        for listener in list(self.listeners.values()):
            listener(BROWSER_GONE, {})

    def _deliver(self, message: Message) -> None:
        if "id" not in message:
            if listener := self.listeners.get(message.get("sessionId", "")):
                listener(message["method"], message.get("params", {}))
        elif (answer := self._answers.get(message["id"])) and not answer.done():
            if "error" in message:
                answer.set_exception(ProtocolError(message["error"]["message"]))
            else:
                answer.set_result(message["result"])

    async def _read_log(self) -> None:
        assert self._process.stderr
        while data := await self._process.stderr.read(2**16):
            self.stderr_tail.extend(data.decode(errors="replace").splitlines())
