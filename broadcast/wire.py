"""Uvicorn's websocket, with a way for a route to write ready-made frames to it."""

import asyncio
import socket
from collections.abc import Callable

from starlette.types import Scope
from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.http11 import Request

STALL_TIMEOUT = 60.0
"""Seconds for which a peer may take nothing. A close would wait for ever to send what is left, so it is cut off."""
MAX_UNSENT = 2**15
"""Bytes that the kernel may hold for a viewer beside those under way. Left alone, it would take megabytes."""
MAX_BUFFERED = 2**22
"""Bytes. Only the answers to a flood of pings can fill it."""
_EXTENSION = "boardcast.wire"


class WireProtocol(WebSocketsSansIOProtocol):
    _stall: asyncio.TimerHandle | None = None
    _on_flow: Callable[[bool], None] | None = None

    def write(self, data: bytes) -> None:
        self.transport.write(data)

    def watch(self, on_flow: Callable[[bool], None]) -> None:
        self._on_flow = on_flow
        if self.transport.is_closing():
            return on_flow(False)
        self.transport.set_write_buffer_limits(1, 0)
        if option := getattr(socket, "TCP_NOTSENT_LOWAT", None):
            self.transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, option, MAX_UNSENT)

    def fail(self, code: int, reason: str) -> None:
        self.conn.fail(code, reason)
        self.transport.write(b"".join(self.conn.data_to_send()))
        self.close_sent = True
        self.transport.close()

    def handle_connect(self, event: Request) -> None:
        super().handle_connect(event)
        if not self.close_sent:
            self.scope.setdefault("extensions", {})[_EXTENSION] = {"wire": self}

    def handle_ping(self) -> None:
        super().handle_ping()
        if self.transport.get_write_buffer_size() > MAX_BUFFERED:
            self.transport.abort()

    def pause_writing(self) -> None:
        super().pause_writing()
        self._stall = self.loop.call_later(STALL_TIMEOUT, self.transport.abort)
        if self._on_flow:
            self._on_flow(False)

    def resume_writing(self) -> None:
        super().resume_writing()
        if self.transport.is_closing():
            return
        if self._stall:
            self._stall.cancel()
        if self._on_flow:
            self._on_flow(True)

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        if self._stall:
            self._stall.cancel()
        if self._on_flow:
            self._on_flow(False)
        self._on_flow = None


def wire_of(scope: Scope) -> WireProtocol:
    return scope["extensions"][_EXTENSION]["wire"]
