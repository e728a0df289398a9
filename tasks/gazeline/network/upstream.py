"""A company's HTTP proxy, as `HTTP_PROXY`, `HTTPS_PROXY`, `ALL_PROXY` and `NO_PROXY` name it."""

import asyncio
import re
from asyncio import StreamReader, StreamWriter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_network
from urllib.parse import urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

from gazeline.errors import GazelineError, ItemError
from gazeline.network.addresses import Address
from gazeline.network.certificates import tls_context
from gazeline.network.urls import basic_authorization, endpoint_of, login_of

END_OF_HEAD = b"\r\n\r\n"


@dataclass(frozen=True)
class Proxy:
    host: str
    port: int
    has_tls: bool
    authorization: bytes = field(repr=False)
    """A header line, or nothing."""

    @classmethod
    def parse(cls, url: str, variable: str) -> Proxy:
        url = url if "://" in url else f"http://{url}"
        with suppress(ValueError):
            (host, port), login = endpoint_of(url), login_of(url)
            scheme, _, path, query, fragment = urlsplit(url)
            if host and scheme in ("http", "https") and not path.strip("/") + query + fragment:
                line = f"Proxy-Authorization: {basic_authorization(login)}\r\n" if login else ""
                return cls(host, port, scheme == "https", line.encode())
        raise GazelineError(
            f"{variable} must name an HTTP proxy, as http://HOST:PORT, with any password "
            "percent-encoded. Correct it, or unset it to connect directly."
        )

    async def connect(self) -> tuple[StreamReader, StreamWriter]:
        try:
            tls = tls_context() if self.has_tls else None
            return await asyncio.open_connection(self.host, self.port, ssl=tls)
        except OSError as error:
            cause = f"The proxy {self.host}:{self.port} cannot be reached: {error}."
            raise ItemError("unreachable", cause, "host") from None

    async def tunnel(self, target: str) -> tuple[StreamReader, StreamWriter]:
        """A connection to `host:port` by way of CONNECT (RFC 9110, 9.3.6)."""
        reader, writer = await self.connect()
        head = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n".encode()
        writer.write(head + self.authorization + b"\r\n")
        code = 502
        with suppress(OSError, EOFError, asyncio.LimitOverrunError):
            code = status_of(await reader.readuntil(END_OF_HEAD))
        if not 200 <= code < 300:
            writer.close()
            raise self.refusal(code, target)
        return reader, writer

    def refusal(self, code: int, target: str) -> ItemError:
        cause = f"The proxy {self.host}:{self.port} answered HTTP {code} for {target}."
        if code == 407:
            cause += " Give its login in the variable, as http://USER:PASSWORD@HOST:PORT."
        if code >= 500:
            return ItemError("unreachable", cause, "host")
        return ItemError("blocked", cause)

    async def forward(
        self, head: bytes, requests: StreamReader, sink: StreamWriter, target: str
    ) -> None:
        """Pass plain requests on with whole URLs, as a proxy wants them (RFC 9112, 3.2.2).

        Most proxies open tunnels to port 443 only.
        """
        with suppress(OSError, EOFError, ValueError, asyncio.LimitOverrunError):
            while True:
                line, _, fields = head.partition(b"\r\n")
                method, path, version = line.split(b" ")
                url = b"http://" + target.removesuffix(":80").encode() + path
                sink.write(b"%s %s %s\r\n%s%s" % (method, url, version, self.authorization, fields))
                length = re.search(rb"(?im)^content-length: *(\d+)", fields)
                left = int(length[1]) if length else 0
                while left:
                    sink.write(body := await requests.readexactly(min(left, 2**16)))
                    left -= len(body)
                    await sink.drain()
                head = await requests.readuntil(END_OF_HEAD)
        sink.close()


class Upstream:
    """What this process's variables say."""

    def __init__(self) -> None:
        self._given: dict[str, str] = getproxies_environment()

    def proxy(self, has_tls: bool) -> Proxy | None:
        for scheme in ("https" if has_tls else "http", "all"):
            if url := self._given.get(scheme):
                return Proxy.parse(url, f"{scheme.upper()}_PROXY")
        return None

    def serves(self, host: str, port: int = 0, found: Sequence[Address] = ()) -> bool:
        """Whether there is a proxy, and `NO_PROXY` spares neither the name nor its addresses."""
        if not self._given.keys() & {"http", "https", "all"}:
            return False
        spared = [name.strip() for name in self._given.get("no", "").split(",")]
        for name in spared:
            with suppress(ValueError):
                if any(address in ip_network(name, strict=False) for address in found):
                    return False
        names = {"no": ",".join(name.removeprefix("*.") for name in spared)}
        return "*" not in spared and not proxy_bypass_environment(f"{host}:{port}", names)


def status_of(head: bytes) -> int:
    status = re.match(rb"HTTP/\S+ (\d{3})", head)
    return int(status[1]) if status else 502
