"""From RTP packets to whole pictures of H.264 (RFC 6184) or H.265 (RFC 7798). No I/O."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

MAX_PICTURE_BYTES = 8 << 20
START_CODE = b"\x00\x00\x00\x01"
_HEADER = struct.Struct("!BBHI4x")


class Unusual(Exception):
    """The camera does something that is left to FFmpeg."""


class Coded(NamedTuple):
    """One picture, as a decoder takes it."""

    data: bytes
    key: bool


class _Syntax(NamedTuple):
    """What differs between the codecs: a NAL unit's header, and the numbers of its types."""

    header: int
    shift: int
    mask: int
    bundle: int
    fragment: int
    slices: range
    keys: frozenset[int]
    """With parameter sets, which also begin each sweep of a camera that refreshes its picture by stripes."""


SYNTAXES = {
    "h264": _Syntax(1, 0, 0x1F, 24, 28, range(1, 6), frozenset({5, 7})),
    "hevc": _Syntax(2, 1, 0x3F, 48, 49, range(32), frozenset({*range(16, 22), 33})),
}


class Assembler:
    """Gives a picture as soon as its marked packet has come. FFmpeg waits for the next picture to begin.

    At first, and after a lost packet, it gives none until a key frame: a smeared picture could show a false move.
    """

    def __init__(self, codec: str, payload_type: int) -> None:
        self._syntax, self._payload_type = SYNTAXES[codec], payload_type
        self._picture, self._types = bytearray(), set[int]()
        self._next: int | None = None
        self._time: int | None = None
        self._torn: int | None = None
        """The time of a picture that may lack packets."""
        self._marked = self._whole = False

    def add(self, packet: bytes) -> Iterator[Coded]:
        """Raises Unusual."""
        try:
            flags, kind, number, time = _HEADER.unpack_from(packet)
            if kind & 0x7F != self._payload_type:
                return
            if self._next not in (None, number):
                self._picture, self._types, self._whole, self._torn = bytearray(), set(), False, time
            self._next = (number + 1) & 0xFFFF
            if time != self._time:
                yield from self._finish()  # The camera marks no packets.
                self._time, self._marked = time, False
            self._take(_payload(packet, flags))
        except (struct.error, IndexError):
            raise Unusual("a packet is too short") from None
        if len(self._picture) > MAX_PICTURE_BYTES:
            raise Unusual("a picture has no end")
        if kind & 0x80:
            yield from self._finish()

    def _take(self, payload: bytes) -> None:
        if not payload:
            return
        syntax = self._syntax
        kind = payload[0] >> syntax.shift & syntax.mask
        if kind == syntax.fragment:
            if (flags := payload[syntax.header]) & 0x80:
                first = payload[0] & ~(syntax.mask << syntax.shift) | (flags & syntax.mask) << syntax.shift
                self._begin(bytes([first]) + payload[1 : syntax.header])
            if self._picture:
                self._picture += payload[syntax.header + 1 :]
        elif kind == syntax.bundle:
            at = syntax.header
            while size := int.from_bytes(payload[at : at + 2]):
                self._begin(payload[at + 2 : at + 2 + size])
                at += 2 + size
        elif kind < syntax.bundle:
            self._begin(payload)
        else:
            raise Unusual("its packets are interleaved")

    def _begin(self, unit: bytes) -> None:
        kind = unit[0] >> self._syntax.shift & self._syntax.mask
        if self._marked and kind in self._syntax.slices:
            raise Unusual("it marks packets that end no picture")
        self._types.add(kind)
        self._picture += START_CODE + unit

    def _finish(self) -> Iterator[Coded]:
        """Parameter sets alone wait for their picture."""
        if not self._types.isdisjoint(self._syntax.slices):
            picture = Coded(bytes(self._picture), key=not self._types.isdisjoint(self._syntax.keys))
            self._picture, self._types, self._marked = bytearray(), set(), True
            self._whole |= picture.key and self._time != self._torn
            if self._whole:
                yield picture


def _payload(packet: bytes, flags: int) -> bytes:
    start = _HEADER.size + 4 * (flags & 0x0F)
    if flags & 0x10:
        start += 4 + 4 * int.from_bytes(packet[start + 2 : start + 4])
    return packet[start : -packet[-1] if flags & 0x20 else None]
