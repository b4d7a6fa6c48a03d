"""Reads the bytes that a hall sent to a public broadcaster over an unencrypted link."""

import zlib

from websockets.frames import Frame, Opcode
from websockets.http11 import Request
from websockets.server import ServerProtocol


def unpacked(call: bytes | bytearray) -> bytes:
    """All of one connection, from its first byte, unmasked and decompressed."""
    protocol, unpacker = ServerProtocol(), zlib.decompressobj()
    head, gap, frames = bytes(call).partition(b"\r\n\r\n")
    parts = [head, gap]
    if frames:
        protocol.receive_data(head + gap)
        (request,) = protocol.events_received()
        assert isinstance(request, Request)
        protocol.send_response(protocol.accept(request))
        protocol.receive_data(frames)
        for frame in protocol.events_received():
            assert isinstance(frame, Frame)
            parts.append(unpacker.decompress(frame.data) if frame.opcode is Opcode.BINARY else bytes(frame.data))
    return b"".join(parts)
