"""Runs uvicorn as one task among others, with HTTP and HTTPS on one port and limits on connections."""

import asyncio
import socket
import ssl
from asyncio import sslproto
from collections import Counter
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from ipaddress import ip_address

import h11
import uvicorn
from starlette.types import ASGIApp
from uvicorn.protocols.http.h11_impl import H11Protocol

from .websocket_transport import TakeoverProtocol

MAX_INCOMING_MESSAGE = 1024
"""Bytes in one websocket message. Viewers send nothing but a token."""
MAX_CONNECTIONS = 12_000
"""More than the viewers allowed, so that a full audience leaves room for staff and cameras."""
MAX_CONNECTIONS_PER_ADDRESS = 256
"""Loopback addresses are exempt, since a reverse proxy may connect from one."""
REQUEST_TIMEOUT = 20.0
"""Seconds for each of a connection's first byte, its TLS handshake, and the whole of a request."""
SHUTDOWN_TIMEOUT = 2
TLS_HANDSHAKE = b"\x16"
TLS_READ_SIZE = 2**14
"""Bytes: one record. asyncio keeps a buffer of its read size for each connection, and its own is 256 kB."""
MAX_POLL_INTERVAL = 0.1

TlsContextFactory = Callable[[str], ssl.SSLContext]
"""Gives the TLS settings for a connection that arrived at this IP address of the machine."""


@asynccontextmanager
async def serve_app(
    app: ASGIApp, listener: socket.socket, tls: TlsContextFactory | None = None
) -> AsyncIterator["Acceptor"]:
    """Serve `app` during the block, then close the listeners. Off the main thread, uvicorn ignores signals."""
    config = uvicorn.Config(
        app,
        lifespan="off",
        log_config=None,
        log_level="error",
        access_log=False,
        server_header=False,
        ws=TakeoverProtocol,
        ws_max_size=MAX_INCOMING_MESSAGE,
        ws_per_message_deflate=False,  # It doubles the cost of each message to each viewer.
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT,
    )
    server = uvicorn.Server(config)
    sslproto.SSLProtocol.max_size = TLS_READ_SIZE
    acceptor = Acceptor(lambda: _H11WithTimeout(config, server.server_state, {}), tls)
    serving = asyncio.create_task(server.serve([]))
    acceptor.add(listener)
    try:
        yield acceptor
    finally:
        await acceptor.stop_accepting()
        server.should_exit = True
        await asyncio.wait([serving], timeout=SHUTDOWN_TIMEOUT / 2)
        acceptor.disconnect()  # TLS would wait for a close_notify that browsers do not send.
        await serving


class _TrackedSocket(socket.socket):
    """A socket that reports when it is closed, whichever protocol has it by then."""

    __slots__ = ("on_close",)
    on_close: Callable[[socket.socket], None]

    def close(self) -> None:
        self.on_close(self)
        super().close()


class Acceptor:
    """Accepts connections within the limits, and tells TLS from plain HTTP by the first byte."""

    def __init__(self, protocol: Callable[[], asyncio.Protocol], tls: TlsContextFactory | None) -> None:
        self._protocol = protocol
        self._tls = tls
        self._accepting: dict[socket.socket, asyncio.Task[None]] = {}
        self._connections: dict[socket.socket, str] = {}
        self._count_by_address: Counter[str] = Counter()

    def add(self, listener: socket.socket) -> None:
        """Start accepting connections on a listening socket."""
        self._accepting[listener] = asyncio.create_task(self._accept(listener))

    async def remove(self, listener: socket.socket) -> None:
        """Close a listener, and the connections that came through it."""
        address = listener.getsockname()[0]
        await self._close(listener)
        self.disconnect(address)

    async def stop_accepting(self) -> None:
        for listener in list(self._accepting):
            await self._close(listener)

    def disconnect(self, local_address: str | None = None) -> None:
        """End the connections that arrived at one of the machine's addresses, or all of them."""
        for connection in self._connections:
            with suppress(OSError):
                if local_address in (None, connection.getsockname()[0]):
                    connection.shutdown(socket.SHUT_RDWR)

    async def _close(self, listener: socket.socket) -> None:
        self._accepting[listener].cancel()
        await asyncio.wait([self._accepting[listener]])
        del self._accepting[listener]
        listener.close()

    async def _accept(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        async with asyncio.TaskGroup() as starting:
            while True:
                try:
                    connection, (address, *_) = await asyncio.get_running_loop().sock_accept(listener)
                except OSError:  # No file is left to open, or the caller has gone already.
                    await asyncio.sleep(MAX_POLL_INTERVAL)
                    continue
                if self._has_room(address):
                    starting.create_task(self._start_protocol(self._track(connection, address)))
                else:
                    connection.close()
                await asyncio.sleep(0)  # Accepting does not yield while callers are queueing.

    def _has_room(self, address: str) -> bool:
        within_limit = self._count_by_address[address] < MAX_CONNECTIONS_PER_ADDRESS or _is_loopback(address)
        return within_limit and len(self._connections) < MAX_CONNECTIONS

    def _track(self, accepted: socket.socket, address: str) -> socket.socket:
        connection = _TrackedSocket(accepted.family, accepted.type, accepted.proto, accepted.detach())
        connection.on_close = self._untrack
        self._connections[connection] = address
        self._count_by_address[address] += 1
        return connection

    def _untrack(self, connection: socket.socket) -> None:
        address = self._connections.pop(connection, None)
        if address is not None:
            self._count_by_address[address] -= 1
            if not self._count_by_address[address]:
                del self._count_by_address[address]

    async def _start_protocol(self, connection: socket.socket) -> None:
        try:
            async with asyncio.timeout(REQUEST_TIMEOUT):
                is_tls = await _first_byte(connection) == TLS_HANDSHAKE
            tls = self._tls(connection.getsockname()[0]) if self._tls and is_tls else None
            handshake_timeout = None if tls is None else REQUEST_TIMEOUT
            await asyncio.get_running_loop().connect_accepted_socket(
                self._protocol, connection, ssl=tls, ssl_handshake_timeout=handshake_timeout
            )
        except OSError:  # A timeout, or a browser that does not trust the certificate yet.
            connection.close()
        except asyncio.CancelledError:
            connection.close()
            raise


def _is_loopback(address: str) -> bool:
    return ip_address(address).is_loopback


async def _first_byte(connection: socket.socket) -> bytes:
    """Peek at a connection's first byte. This polls, since Windows' event loop cannot wait without reading."""
    connection.setblocking(False)
    interval = 0.001
    while True:
        try:
            return connection.recv(1, socket.MSG_PEEK)
        except BlockingIOError:
            interval = min(interval * 1.5, MAX_POLL_INTERVAL)
            await asyncio.sleep(interval)


class _H11WithTimeout(H11Protocol):
    """Uvicorn's HTTP protocol with a deadline for each request. Its own waits for ever for one that trickles in."""

    _deadline: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:
        super().connection_made(transport)
        self._set_deadline(waiting=True)

    def handle_events(self) -> None:
        super().handle_events()
        still_ours = self in self.connections  # A websocket passes to another protocol.
        self._set_deadline(waiting=still_ours and self.conn.their_state in (h11.IDLE, h11.SEND_BODY))

    def connection_lost(self, exc: Exception | None) -> None:
        self._set_deadline(waiting=False)
        super().connection_lost(exc)

    def _set_deadline(self, *, waiting: bool) -> None:
        """Start the timer when the wait for a request begins, and stop it when the wait ends."""
        if waiting and self._deadline is None:
            self._deadline = self.loop.call_later(REQUEST_TIMEOUT, self.transport.abort)
        elif not waiting and self._deadline is not None:
            self._deadline.cancel()
            self._deadline = None
