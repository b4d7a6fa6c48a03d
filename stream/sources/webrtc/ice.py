"""WebRTC's UDP sockets (ICE): which addresses they use, and how they absorb the burst of packets in a key frame."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from ipaddress import ip_address
from typing import Any, cast

from aioice import Candidate, Connection
from aioice.ice import StunProtocol
from aiortc import RTCPeerConnection

from ...interfaces import LOOPBACK_BY_WILDCARD, external_addresses

MAX_CANDIDATES = 16
RECEIVE_BUFFER = 2 << 20
"""Bytes, if the system allows that many. Linux's default buffer loses the end of a key frame of over 100 kB."""
DATAGRAMS_PER_BURST = 16
"""About 2 ms of the event loop's time."""
MAX_DATAGRAM = 1 << 16


def media_addresses(host: str, receiver: str) -> list[str]:
    """Return the IP addresses at which to receive video, for a server that listens on `host`.

    `receiver` is the address at which the offer arrived, and is normally the only one. An offer on loopback may have
    come through a proxy on this machine, so a server that listens everywhere then adds its external addresses.
    """
    may_be_proxied = host in LOOPBACK_BY_WILDCARD and ip_address(receiver).is_loopback
    if may_be_proxied:
        return [receiver, *external_addresses(host)]
    return [receiver]


def bind_to_addresses(peer: RTCPeerConnection, addresses: Sequence[str]) -> None:
    """Make the peer listen only on these addresses. Call this before the local description is set.

    By default, aioice listens on every address except loopback.
    """

    async def gather(connection: Connection, component: int, **_: object) -> list[Candidate]:
        return await Connection.get_component_candidates(connection, component, list(addresses))

    for connection in _ice_connections(peer):
        connection.get_component_candidates = partial(gather, connection)


def enable_burst_reads(peer: RTCPeerConnection) -> None:
    """Enlarge the peer's receive buffers, and read several datagrams at once. Call this after the description is set.

    asyncio reads one datagram in each iteration of its loop, and a busy loop iterates too seldom for video.
    """
    # Windows' own event loop always has a read under way, so no other read may be made.
    may_read_socket = isinstance(asyncio.get_running_loop(), asyncio.SelectorEventLoop)
    for connection in _ice_connections(peer):
        for protocol in connection._protocols:
            udp: socket.socket = protocol.transport.get_extra_info("socket")._sock
            with suppress(OSError):
                udp.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, RECEIVE_BUFFER)
            if may_read_socket:
                protocol.datagram_received = partial(_receive_burst, protocol, udp)


def filter_candidates(sdp: str, sender: str, *, through_nat: bool) -> str:
    """Keep only the offer's ICE candidates at its sender's address, so that it cannot aim the server at other hosts.

    No candidate is needed: the sender's connectivity checks show where it is. `through_nat` keeps public addresses too.
    """
    lines = []
    candidates = 0
    for line in sdp.splitlines():
        if line.startswith("a=candidate:"):
            fields = line.split()
            host = fields[4] if len(fields) > 4 else ""
            is_allowed = host == sender or (through_nat and _is_public(host))
            if is_allowed and candidates < MAX_CANDIDATES:
                lines.append(line)
                candidates += 1
        elif line and not line.startswith("a=end-of-candidates"):
            lines.append(line)
    return "".join(f"{line}\r\n" for line in lines)


def _receive_burst(protocol: StunProtocol, udp: socket.socket, data: bytes, address: tuple[str, int]) -> None:
    StunProtocol.datagram_received(protocol, data, address)
    with suppress(OSError):  # No more datagrams are waiting.
        for _ in range(DATAGRAMS_PER_BURST - 1):
            StunProtocol.datagram_received(protocol, *udp.recvfrom(MAX_DATAGRAM))


def _ice_connections(peer: RTCPeerConnection) -> list[Any]:
    ice_transports = [transceiver.receiver.transport.transport for transceiver in peer.getTransceivers()]
    return [cast(Any, transport)._connection for transport in ice_transports]


def _is_public(host: str) -> bool:
    try:
        address = ip_address(host)
    except ValueError:
        return False
    return address.is_global and not address.is_multicast
