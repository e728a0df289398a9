"""A SOCKS5 proxy (RFC 1928) on loopback, through which every connection of a page must pass.

The gate resolves each name once, checks the addresses and connects to those same addresses. So
the rule holds for redirects, frames, workers and WebSockets alike, and DNS rebinding gains nothing.
"""

import asyncio
import socket
from asyncio import StreamReader, StreamWriter
from contextlib import suppress
from ipaddress import ip_address

from gazeline.errors import ItemError
from gazeline.web import addresses
from gazeline.web.addresses import Address, AddressRule
from gazeline.web.loop import in_background

NEXT_ADDRESS_AFTER_S = 4
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_ALLOWED = b"\x05\x02\x00\x01" + bytes(6)
_IPV4, _NAME = 1, 3


class Gate:
    """`named_host` is the host that the user gave, if any; `""` stands for a local file."""

    def __init__(self, named_host: str | None, offline: bool) -> None:
        self.failures: dict[str, ItemError] = {}
        self._named_host = named_host
        self._offline = offline
        self._went_public = False
        self._resolved: dict[str, asyncio.Task[list[Address]]] = {}
        self._connections: dict[StreamWriter, Address | None] = {}

    async def open(self) -> str:
        """Start listening, and return the proxy's URL."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        self._server.close()
        for connection in list(self._connections):
            connection.transport.abort()

    def visit(self, host: str) -> None:
        """Note that the window goes to this host. Once on a public one, it is local no more."""
        in_background(self._visit(host))

    async def is_local(self) -> bool:
        if self._named_host is None or self._went_public:
            return False
        return not self._named_host or not await self._is_public(self._named_host)

    async def _visit(self, host: str) -> None:
        with suppress(ItemError):
            if await self._is_public(host):
                self._went_public = True
                for connection, address in list(self._connections.items()):
                    if address and not addresses.is_public(address):
                        connection.transport.abort()

    async def _is_public(self, host: str) -> bool:
        return any(map(addresses.is_public, await self._resolve(host)))

    async def _resolve(self, host: str) -> list[Address]:
        if host not in self._resolved:
            self._resolved[host] = asyncio.create_task(self._look_up(host))
        try:
            return await asyncio.shield(self._resolved[host])
        except ItemError:
            self._resolved.pop(host, None)
            raise

    async def _look_up(self, host: str) -> list[Address]:
        with suppress(ValueError):
            return [ip_address(host)]
        if addresses.is_loopback_host(host):
            return [ip_address("127.0.0.1"), ip_address("::1")]
        if self._offline:
            raise ItemError("blocked", f"{host} is not this machine, and the run is offline.")
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError):
            raise ItemError("unreachable", f"The name {host} was not found.") from None
        return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))

    async def _connect(self, host: str, port: int) -> tuple[StreamReader, StreamWriter, Address]:
        found = await self._resolve(host)
        rule = AddressRule(await self.is_local(), self._offline)
        allowed = [
            address for address in found if rule.allows(address, named=host == self._named_host)
        ]
        if not allowed:
            why = "the run is offline" if self._offline else "it is a private address"
            raise ItemError("blocked", f"{host} may not be reached from this page: {why}.")
        for address in allowed:
            with suppress(OSError):
                async with asyncio.timeout(
                    None if address is allowed[-1] else NEXT_ADDRESS_AFTER_S
                ):
                    return *await asyncio.open_connection(str(address), port), address
        raise ItemError("unreachable", f"{host} accepts no connection on port {port}.")

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._connections[writer] = None
        try:
            host, port = await _read_request(reader, writer)
            try:
                far_reader, far_writer, self._connections[writer] = await self._connect(host, port)
            except ItemError as failure:
                self.failures[host] = failure
                writer.write(_NOT_ALLOWED)
                return
            writer.write(_CONNECTED)
            await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))
        except (OSError, EOFError):
            pass  # The browser hung up.
        finally:
            del self._connections[writer]
            writer.close()


async def _read_request(reader: StreamReader, writer: StreamWriter) -> tuple[str, int]:
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    *_, kind = await reader.readexactly(4)
    if kind == _NAME:
        (length,) = await reader.readexactly(1)
        host = (await reader.readexactly(length)).decode("latin-1").strip("[]")
    else:
        host = str(ip_address(await reader.readexactly(4 if kind == _IPV4 else 16)))
    return host, int.from_bytes(await reader.readexactly(2))


async def _relay(source: StreamReader, sink: StreamWriter) -> None:
    with suppress(OSError):
        while data := await source.read(2**18):
            sink.write(data)
            await sink.drain()
    sink.close()
