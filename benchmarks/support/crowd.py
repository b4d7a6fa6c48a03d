"""Thousands of websocket viewers on one core. They are bare sockets, and bytes that many receive are parsed once."""

import base64
import json
import select
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from websockets.frames import Frame, Opcode

WEBSOCKET_KEY = base64.b64encode(bytes(16)).decode()
STALLED_BUFFER_BYTES = 4096
MAX_CONNECTING = 500
QUIET_SECONDS = 0.6
_OPCODE_BITS = 0x0F
_FINAL_FRAGMENT_BIT = 0x80


@dataclass(frozen=True)
class ReceivedMessage:
    """A message from the server, with the fields that the benchmarks look at."""

    text: bytes
    type: str
    board: int | None
    seq: int | None
    seqs: dict[int, int]
    """In a snapshot, each board's sequence number."""


@cache
def _parse_message(text: bytes) -> ReceivedMessage:
    message: dict[str, Any] = json.loads(text)
    seqs = {state["board"]: state["seq"] for state in message.get("boards", ())}
    return ReceivedMessage(text, message["type"], message.get("board"), message.get("seq"), seqs)


@dataclass(eq=False)
class CrowdViewer:
    """One viewer's socket, and what has arrived on it."""

    path: str
    socket: socket.socket
    is_stalled: bool
    """A stalled viewer reads the answer to its handshake, and never reads again."""
    has_sent_handshake: bool = False
    is_open: bool = False
    is_closed: bool = False
    unparsed: bytes = b""
    fragments: list[bytes] = field(default_factory=list)
    arrivals: list[tuple[float, tuple[ReceivedMessage, ...]]] = field(default_factory=list)
    """For each read, the monotonic time and the messages that it completed."""

    @property
    def is_between_messages(self) -> bool:
        return not self.unparsed and not self.fragments

    def messages(self) -> Iterator[tuple[float, ReceivedMessage]]:
        """Each message, with the time of its arrival."""
        return ((at, message) for at, messages in self.arrivals for message in messages)

    def count_gaps(self) -> int:
        """How many events did not directly follow a snapshot or the event before."""
        seqs: dict[int, int] = {}
        gaps = 0
        for _, message in self.messages():
            if message.type == "snapshot":
                seqs = dict(message.seqs)
            elif message.board and message.seq:
                if message.seq != seqs[message.board] + 1:
                    gaps += 1
                seqs[message.board] = message.seq
        return gaps


class Crowd:
    """Many viewers of one server on loopback, read by a single epoll loop."""

    def __init__(self, port: int, *, tls: bool = False) -> None:
        self.viewers: dict[int, CrowdViewer] = {}
        """By file descriptor."""
        self._connecting = 0
        """How many viewers still wait for a first message or, if they are stalled, for the handshake."""
        self._port = port
        self._poll = select.epoll()
        self._parsed_reads: dict[bytes, tuple[ReceivedMessage, ...]] = {}
        """The result of each read that held whole messages and nothing else."""
        self._tls = None
        if tls:
            self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            self._tls.check_hostname = False
            self._tls.verify_mode = ssl.CERT_NONE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for viewer in self.viewers.values():
            viewer.socket.close()
        self._poll.close()

    def join(self, paths: Iterable[str], *, stalled: bool = False) -> None:
        """Connect a viewer to each path, as fast as the server accepts them. Raises RuntimeError if any is refused."""
        for path in paths:
            self.listen(lambda: self._connecting < MAX_CONNECTING)
            self._connect(path, stalled)
        self.listen(lambda: self._connecting == 0)

        refused = sum(viewer.is_closed for viewer in self.viewers.values())
        if refused:
            raise RuntimeError(f"{refused} viewers were refused")

    def listen(self, is_done: Callable[[], bool]) -> None:
        """Read from all sockets until `is_done` returns true."""
        while not is_done():
            for descriptor, _ in self._poll.poll(0.02):
                self._read(self.viewers[descriptor])

    def listen_until_quiet(self, earliest: float) -> None:
        """Read until the monotonic time `earliest`, and then until nothing has arrived for a while."""
        self.listen(lambda: time.monotonic() > earliest)
        while ready := self._poll.poll(QUIET_SECONDS):
            for descriptor, _ in ready:
                self._read(self.viewers[descriptor])

    def _connect(self, path: str, stalled: bool) -> None:
        connection = socket.socket()
        if stalled:
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, STALLED_BUFFER_BYTES)
        connection.connect(("127.0.0.1", self._port))
        connection.setblocking(False)
        if self._tls:
            connection = self._tls.wrap_socket(connection, do_handshake_on_connect=False)

        viewer = CrowdViewer(path, connection, stalled)
        self.viewers[connection.fileno()] = viewer
        self._poll.register(connection, select.EPOLLIN)
        self._connecting += 1
        self._read(viewer)

    def _read(self, viewer: CrowdViewer) -> None:
        try:
            if not viewer.has_sent_handshake:
                self._send_handshake(viewer)
                return
            data = viewer.socket.recv(256 if viewer.is_stalled else 2**16)
        except (BlockingIOError, ssl.SSLWantReadError):
            return
        except OSError:
            data = b""

        if not data or viewer.is_stalled:
            viewer.is_closed = not data
            if not viewer.arrivals:
                self._connecting -= 1
            self._poll.unregister(viewer.socket)
            return

        if not viewer.is_open:
            data = self._skip_handshake_response(viewer, data)
        if not data:
            return

        messages = self._parsed_reads.get(data) if viewer.is_between_messages else None
        if messages is None:
            messages = self._parse(viewer, data)
        if messages:
            if not viewer.arrivals:
                self._connecting -= 1
            viewer.arrivals.append((time.monotonic(), messages))

    def _send_handshake(self, viewer: CrowdViewer) -> None:
        if isinstance(viewer.socket, ssl.SSLSocket):
            viewer.socket.do_handshake()
        lines = [
            f"GET {viewer.path} HTTP/1.1",
            "Host: 127.0.0.1",
            "Upgrade: websocket",
            "Connection: Upgrade",
            f"Sec-WebSocket-Key: {WEBSOCKET_KEY}",
            "Sec-WebSocket-Version: 13",
        ]
        viewer.socket.send("\r\n".join(lines).encode() + b"\r\n\r\n")
        viewer.has_sent_handshake = True

    def _skip_handshake_response(self, viewer: CrowdViewer, data: bytes) -> bytes:
        """Return the bytes after the response's headers: none until those are complete."""
        received = viewer.unparsed + data
        _, blank_line, frames = received.partition(b"\r\n\r\n")
        viewer.is_open = bool(blank_line)
        viewer.unparsed = b"" if viewer.is_open else received
        return frames

    def _parse(self, viewer: CrowdViewer, data: bytes) -> tuple[ReceivedMessage, ...]:
        is_reusable = viewer.is_between_messages
        data = viewer.unparsed + data
        messages: list[ReceivedMessage] = []
        offset = 0
        while span := _payload_span(data, offset):
            flags = data[offset]
            start, offset = span
            payload = data[start:offset]
            if flags & _OPCODE_BITS == Opcode.PING:
                viewer.socket.send(Frame(Opcode.PONG, payload).serialize(mask=True))
                is_reusable = False
            elif flags & _OPCODE_BITS != Opcode.CLOSE:
                viewer.fragments.append(payload)
                if flags & _FINAL_FRAGMENT_BIT:
                    messages.append(_parse_message(b"".join(viewer.fragments)))
                    viewer.fragments.clear()

        viewer.unparsed = data[offset:]
        if is_reusable and viewer.is_between_messages:
            return self._parsed_reads.setdefault(data, tuple(messages))
        return tuple(messages)


def _payload_span(data: bytes, offset: int) -> tuple[int, int] | None:
    """Where the payload of the frame at `offset` starts and ends, or None if the frame is incomplete."""
    if len(data) < offset + 2:
        return None

    size = data[offset + 1]
    start = offset + 2
    if size >= 126:  # RFC 6455: the size is in the next two or eight bytes.
        start += 2 if size == 126 else 8
        size = int.from_bytes(data[offset + 2 : start])

    end = start + size
    return (start, end) if end <= len(data) else None
