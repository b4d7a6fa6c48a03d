"""WebRTC's sockets: only on the addresses that it needs, and ready for a key frame's burst."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from ipaddress import ip_address
from typing import Any, cast

from aiortc import RTCPeerConnection

from .network import EVERYWHERE, outward_addresses

MAX_CANDIDATES = 16
RECEIVE_BUFFER = 2 << 20
"""Bytes, if the system allows so many. Linux's usual buffer loses the end of a key frame of over 100 kB."""
DATAGRAMS_A_TURN = 16
"""About 2 ms of the event loop's time."""
MAX_DATAGRAM = 1 << 16


def media_addresses(host: str, receiver: str) -> list[str]:
    """Where to take video: at the address that the offer came to, unless a proxy on this machine may have passed it."""
    proxied = host in EVERYWHERE and ip_address(receiver).is_loopback
    return [receiver, *outward_addresses(host)] if proxied else [receiver]


def bind(peer: RTCPeerConnection, addresses: Sequence[str]) -> None:
    """Left to itself, aioice listens on every address but loopback. Call it before the local description is set."""
    for connection in _connections(peer):

        def gather(component: int, connection: Any = connection, **_: object) -> object:  # noqa: ANN401
            return type(connection).get_component_candidates(connection, component, list(addresses))

        connection.get_component_candidates = gather


def take_in_bursts(peer: RTCPeerConnection) -> None:
    """asyncio reads one datagram at each turn of its loop, and a busy loop turns too seldom for video.

    Call it after the local description is set.
    """
    for protocol in (protocol for connection in _connections(peer) for protocol in connection._protocols):
        raw: socket.socket = protocol.transport.get_extra_info("socket")._sock
        with suppress(OSError):
            raw.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)

        def received(*datagram: object, protocol: Any = protocol, raw: socket.socket = raw) -> None:  # noqa: ANN401
            type(protocol).datagram_received(protocol, *datagram)
            with suppress(OSError):  # Nothing more has come.
                for _ in range(DATAGRAMS_A_TURN - 1):
                    type(protocol).datagram_received(protocol, *raw.recvfrom(MAX_DATAGRAM))

        if isinstance(asyncio.get_running_loop(), asyncio.SelectorEventLoop):  # Windows' own has a read under way.
            protocol.datagram_received = received


def _connections(peer: RTCPeerConnection) -> list[Any]:
    return [cast(Any, one.receiver.transport.transport)._connection for one in peer.getTransceivers()]


def without_strangers(sdp: str, sender: str, *, through_nat: bool) -> str:
    """The offer with only the candidates at its sender's address, so that it cannot aim the server at other hosts.

    None is needed: the sender's own checks show where it is. `through_nat` keeps public addresses too.
    """
    lines, candidates = [], 0
    for line in sdp.splitlines():
        if line.startswith("a=candidate:"):
            host = "".join(line.split()[4:5])
            if (host == sender or (through_nat and _is_public(host))) and candidates < MAX_CANDIDATES:
                lines.append(line)
                candidates += 1
        elif line and not line.startswith("a=end-of-candidates"):
            lines.append(line)
    return "".join(f"{line}\r\n" for line in lines)


def _is_public(host: str) -> bool:
    try:
        return (address := ip_address(host)).is_global and not address.is_multicast
    except ValueError:
        return False
