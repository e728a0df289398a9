"""A SOCKS5 proxy (RFC 1928) on loopback, through which every connection of a page must pass.

It resolves each name once, checks the addresses and connects to those same addresses. So
the rule holds for redirects, frames, workers and WebSockets alike, and DNS rebinding gains nothing.
Where an upstream proxy makes the connection, this one checks the name and hands that on.
"""

import asyncio
import socket
import struct
from asyncio import StreamReader, StreamWriter
from contextlib import suppress
from ipaddress import ip_address

from gazeline.errors import GazelineError, ItemError
from gazeline.network import addresses
from gazeline.network.addresses import Address, AddressRule
from gazeline.network.upstream import END_OF_HEAD, Upstream, status_of

NEXT_ADDRESS_AFTER_S = 4
VOUCHED_WITHIN_S = 0.3
_NO_AUTHENTICATION = b"\x05\x00"
_CONNECTED = b"\x05\x00\x00\x01" + bytes(6)
_NOT_ALLOWED = b"\x05\x02\x00\x01" + bytes(6)
_IPV4, _NAME = 1, 3
_TLS_HANDSHAKE = b"\x16"
_RESET = struct.pack("ii", 1, 0)


class FilteringProxy:
    """`named_host` is the host that the user gave, if any; `""` stands for a local file."""

    def __init__(self, named_host: str | None, offline: bool) -> None:
        self.failures: dict[str, ItemError | GazelineError] = {}
        self.vouched: set[tuple[str, int]] = set()
        """The private hosts and ports that the page itself has asked for."""
        self.only_vouched = False
        """Set once the page holds a public frame, whose connections look like its own."""
        self._named_host = named_host
        self._offline = offline
        self._upstream = Upstream()
        self._went_public = False
        self._resolved: dict[str, asyncio.Task[list[Address]]] = {}
        self._is_private: dict[StreamWriter, bool] = {}
        """For each open connection."""

    async def open(self) -> str:
        """Start listening, and return the proxy's URL."""
        self._server = await asyncio.start_server(self._serve, "127.0.0.1", 0, limit=2**18)
        return f"socks5://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def close(self) -> None:
        self._server.close()
        for connection in list(self._is_private):
            connection.transport.abort()

    async def visit(self, host: str) -> None:
        """Note that the window goes to this host. Once on a public one, it is local no more."""
        if await self.may_be_public(host):
            self._went_public = True
            for connection, is_private in list(self._is_private.items()):
                if is_private:
                    connection.transport.abort()

    async def is_local(self) -> bool:
        if self._named_host is None or self._went_public:
            return False
        with suppress(ItemError):
            return not self._named_host or not any(await self._publicity(self._named_host))
        return False

    async def may_be_public(self, host: str) -> bool:
        with suppress(ItemError):
            return any(await self._publicity(host))
        return False

    async def is_surely_public(self, host: str) -> bool:
        with suppress(ItemError):
            return all(await self._publicity(host))
        return False

    async def check(self, host: str) -> list[Address]:
        """The host's addresses that may be reached. Raises `ItemError` if the host may not."""
        found = await self._resolve(host)
        rule, named = AddressRule(await self.is_local(), self._offline), host == self._named_host
        allowed = [address for address in found if rule.allows(address, named=named)]
        if not (allowed if found else rule.allows_name(host, named=named)):
            raise self._refusal(host)
        return allowed

    def _refusal(self, host: str) -> ItemError:
        why = "the run is offline" if self._offline else "it is a private address"
        return ItemError("blocked", f"{host} may not be reached from this page: {why}.")

    async def _publicity(self, host: str) -> list[bool]:
        found = await self._resolve(host)
        return list(map(addresses.is_public, found)) or [addresses.is_public_name(host)]

    async def _resolve(self, host: str) -> list[Address]:
        if host not in self._resolved:
            self._resolved[host] = asyncio.create_task(self._look_up(host))
        try:
            return await asyncio.shield(self._resolved[host])
        except ItemError:
            self._resolved.pop(host, None)
            raise

    async def _look_up(self, host: str) -> list[Address]:
        """Empty for a name that only the upstream proxy can look up."""
        with suppress(ValueError):
            return [ip_address(host)]
        if addresses.is_loopback_host(host):
            return [ip_address("127.0.0.1"), ip_address("::1")]
        if self._offline:
            raise ItemError("blocked", f"{host} is not this machine, and the run is offline.")
        try:
            found = await asyncio.get_running_loop().getaddrinfo(host, 0, type=socket.SOCK_STREAM)
        except (OSError, UnicodeError) as error:
            if self._upstream.serves(host) and addresses.is_host_name(host):
                return []
            is_blip = getattr(error, "errno", None) == socket.EAI_AGAIN
            cause = f"The name {host} was not found."
            raise ItemError("unreachable", cause, "host" if is_blip else None) from None
        return list(dict.fromkeys(ip_address(entry[4][0]) for entry in found))

    async def _serve(self, reader: StreamReader, writer: StreamWriter) -> None:
        self._is_private[writer], host = False, ""
        try:
            host, port = await _read_request(reader, writer)
            try:
                allowed = await self.check(host)
                if not await self.is_surely_public(host):
                    await self._check_vouched(host, port)
                    self._is_private[writer] = await self.is_local()
                # A proxy's loopback is not ours.
                is_here = any(
                    address.is_loopback and not addresses.is_public(address) for address in allowed
                )
                is_direct = is_here or not self._upstream.serves(host, port, allowed)
                far = await _connect(host, port, allowed) if is_direct else None
            except ItemError as failure:
                self.failures[host] = failure  # Before the client can hear of it.
                writer.write(_NOT_ALLOWED)
                return
            writer.write(_CONNECTED)
            if far:
                await asyncio.gather(_relay(reader, far[1]), _relay(far[0], writer))
            else:
                await self._serve_by_proxy(reader, writer, host, port, allowed)
        except (ItemError, GazelineError) as failure:
            self.failures[host] = failure
        except OSError, EOFError, asyncio.LimitOverrunError:
            pass  # The browser hung up.
        finally:
            del self._is_private[writer]
            writer.close()

    async def _check_vouched(self, host: str, port: int) -> None:
        if self.only_vouched and (host, port) not in self.vouched:
            await asyncio.sleep(VOUCHED_WITHIN_S)  # Word of a WebSocket may come after it.
            if (host, port) not in self.vouched:
                raise self._refusal(host)
        self.vouched.add((host, port))

    async def _serve_by_proxy(
        self, reader: StreamReader, writer: StreamWriter, host: str, port: int, found: list[Address]
    ) -> None:
        """SOCKS does not say whether a connection is for HTTP or HTTPS. Its first byte does."""
        start = await reader.readexactly(1)
        if not (has_tls := start == _TLS_HANDSHAKE):
            start += await reader.readuntil(END_OF_HEAD)
        target = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if (proxy := self._upstream.proxy(has_tls)) is None:
            far_reader, far_writer = await _connect(host, port, found)
        elif found != await self._resolve(host):  # The proxy might pick one that is not allowed.
            raise self._refusal(host)
        elif has_tls or b"\r\nupgrade:" in start.lower():
            far_reader, far_writer = await proxy.tunnel(target)
        else:
            far_reader, far_writer = await proxy.connect()
            sending = asyncio.create_task(proxy.forward(start, reader, far_writer, target))
            try:
                if status_of(head := await far_reader.readuntil(END_OF_HEAD)) == 407:
                    raise proxy.refusal(407, target)
                writer.write(head)
                return await _relay(far_reader, writer)
            finally:
                sending.cancel()
                far_writer.close()
        far_writer.write(start)
        await asyncio.gather(_relay(reader, far_writer), _relay(far_reader, writer))
        return None


async def _connect(host: str, port: int, found: list[Address]) -> tuple[StreamReader, StreamWriter]:
    if not found:
        raise ItemError("unreachable", f"The name {host} was not found.")
    for address in found:
        with suppress(OSError):
            async with asyncio.timeout(None if address is found[-1] else NEXT_ADDRESS_AFTER_S):
                return await asyncio.open_connection(str(address), port)
    raise ItemError("unreachable", f"{host} accepts no connection on port {port}.", "host")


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
    try:
        while data := await source.read(2**18):
            sink.write(data)
            await sink.drain()
    except OSError:
        # Passed on as a plain end, a reset would make half a page look whole.
        with suppress(OSError):
            sink.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, _RESET)
    sink.close()
