"""Keeping WebRTC to the addresses that it needs."""

from collections.abc import Sequence
from ipaddress import ip_address
from typing import Any, cast

from aiortc import RTCPeerConnection

from .network import EVERYWHERE, outward_addresses

MAX_CANDIDATES = 16


def media_addresses(host: str, receiver: str) -> list[str]:
    """Where to take video: at the address that the offer came to, unless a proxy on this machine may have passed it."""
    proxied = host in EVERYWHERE and ip_address(receiver).is_loopback
    return [receiver, *outward_addresses(host)] if proxied else [receiver]


def bind(peer: RTCPeerConnection, addresses: Sequence[str]) -> None:
    """Left to itself, aioice listens on every address but loopback. Call it before the local description is set."""
    for transceiver in peer.getTransceivers():
        connection = cast(Any, transceiver.receiver.transport.transport)._connection

        def gather(component: int, connection: Any = connection, **_: object) -> object:  # noqa: ANN401
            return type(connection).get_component_candidates(connection, component, list(addresses))

        connection.get_component_candidates = gather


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
