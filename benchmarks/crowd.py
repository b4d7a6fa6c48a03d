"""Thousands of websocket viewers on one core. They are bare sockets, and what many of them get is parsed once."""

import base64
import json
import math
import select
import socket
import ssl
import time
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Self

from websockets.frames import Frame, Opcode

KEY = base64.b64encode(bytes(16)).decode()
SMALL_BUFFER = 4096
DIALS_AT_ONCE = 500
QUIET_SECONDS = 0.6


@dataclass(frozen=True)
class Heard:
    text: bytes
    type: str
    board: int | None
    seq: int | None
    seqs: dict[int, int]
    """A snapshot's, by board."""


@cache
def _heard(text: bytes) -> Heard:
    message: dict[str, Any] = json.loads(text)
    seqs = {state["board"]: state["seq"] for state in message.get("boards", ())}
    return Heard(text, message["type"], message.get("board"), message.get("seq"), seqs)


@dataclass(eq=False)
class Client:
    path: str
    socket: socket.socket
    is_stalled: bool
    """It reads the answer to its request, and never again."""
    is_asking: bool = True
    is_open: bool = False
    is_closed: bool = False
    rest: bytes = b""
    fragments: list[bytes] = field(default_factory=list)
    arrivals: list[tuple[float, tuple[Heard, ...]]] = field(default_factory=list)

    def heard(self) -> Iterator[tuple[float, Heard]]:
        return ((at, message) for at, messages in self.arrivals for message in messages)


class Crowd:
    def __init__(self, port: int, *, tls: bool = False) -> None:
        self.clients: dict[int, Client] = {}
        self.waiting = 0
        """How many have yet to get a first message or, if they are stalled, an answer."""
        self._port, self._poll = port, select.epoll()
        self._known: dict[bytes, tuple[Heard, ...]] = {}
        """What came of each read that held whole messages and nothing else."""
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT) if tls else None
        if self._tls:
            self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for client in self.clients.values():
            client.socket.close()
        self._poll.close()

    def join(self, paths: Iterable[str], *, stalled: bool = False) -> None:
        """As fast as the server takes them."""
        for path in paths:
            self.listen(lambda: self.waiting < DIALS_AT_ONCE)
            connection = socket.socket()
            if stalled:
                connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, SMALL_BUFFER)
            connection.connect(("127.0.0.1", self._port))
            connection.setblocking(False)
            if self._tls:
                connection = self._tls.wrap_socket(connection, do_handshake_on_connect=False)
            self.clients[connection.fileno()] = client = Client(path, connection, stalled)
            self._poll.register(connection, select.EPOLLIN)
            self.waiting += 1
            self._read(client)
        self.listen(lambda: not self.waiting)
        if refused := sum(client.is_closed for client in self.clients.values()):
            raise RuntimeError(f"{refused} viewers were turned away")

    def listen(self, is_done: Callable[[], bool]) -> None:
        while not is_done():
            for number, _ in self._poll.poll(0.02):
                self._read(self.clients[number])

    def listen_until_quiet(self, earliest: float) -> None:
        """Until nothing has come for a while, and not before that monotonic time."""
        self.listen(lambda: time.monotonic() > earliest)
        while ready := self._poll.poll(QUIET_SECONDS):
            for number, _ in ready:
                self._read(self.clients[number])

    def _read(self, client: Client) -> None:
        try:
            if client.is_asking:
                return self._ask(client)
            data = client.socket.recv(256 if client.is_stalled else 2**16)
        except (BlockingIOError, ssl.SSLWantReadError):
            return None
        except OSError:
            data = b""
        if not data or client.is_stalled:
            client.is_closed = not data
            self.waiting -= not client.arrivals
            return self._poll.unregister(client.socket)
        if not client.is_open:
            _, ended, after = (client.rest + data).partition(b"\r\n\r\n")
            client.is_open, client.rest, data = bool(ended), b"" if ended else client.rest + data, after
        if not data:
            return None
        if (messages := None if client.rest or client.fragments else self._known.get(data)) is None:
            messages = self._parse(client, data)
        if messages:
            self.waiting -= not client.arrivals
            client.arrivals.append((time.monotonic(), messages))
        return None

    def _ask(self, client: Client) -> None:
        if isinstance(client.socket, ssl.SSLSocket):
            client.socket.do_handshake()
        headers = f"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Key: {KEY}\r\nSec-WebSocket-Version: 13"
        client.socket.send(f"GET {client.path} HTTP/1.1\r\nHost: 127.0.0.1\r\n{headers}\r\n\r\n".encode())
        client.is_asking = False

    def _parse(self, client: Client, data: bytes) -> tuple[Heard, ...]:
        is_plain, data, at, messages = not (client.rest or client.fragments), client.rest + data, 0, list[Heard]()
        while (span := _payload(data, at))[1] <= len(data):
            flags, payload, at = data[at], data[span[0] : int(span[1])], int(span[1])
            if flags & 0x0F == Opcode.PING:
                client.socket.send(Frame(Opcode.PONG, payload).serialize(mask=True))
                is_plain = False
            elif flags & 0x0F != Opcode.CLOSE:
                client.fragments.append(payload)
                if flags & 0x80:
                    messages.append(_heard(b"".join(client.fragments)))
                    client.fragments.clear()
        client.rest = data[at:]
        if is_plain and not (client.rest or client.fragments):
            return self._known.setdefault(data, tuple(messages))
        return tuple(messages)


def _payload(data: bytes, at: int) -> tuple[int, float]:
    """Where that of the frame at `at` begins and ends. The end lies beyond the data if more must come."""
    if len(data) < at + 2:
        return at, math.inf
    size = data[at + 1]
    start = at + 2 + {126: 2, 127: 8}.get(size, 0)
    return start, start + (size if size < 126 else int.from_bytes(data[at + 2 : start]))
