"""What crosses the link. After the greeting, each side sends lines of JSON as one zlib stream."""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from ...broadcast.mirror.dispatches import Dispatch, Holdings
from ...broadcast.webserver import MAX_INCOMING_MESSAGE
from ...game.errors import BoardcastError
from ...game.record import Frozen

VERSION = 1
"""Both ends must have the same. It rises whenever the older end would misread a line."""
BEAT = 2.0
"""Seconds within which each side always sends something."""
SILENCE = 15.0
"""Seconds without a byte after which a link is dead."""
MAX_LINE = 32 * 1024**2
MAX_WISHES = 4
"""Under way at once. Their answers share the hall's line with its moves."""
COMPRESSION = 3
REFUSED = 1008
"""The websocket's closing code for a cause that a person must remove."""


class Broken(BoardcastError):
    """The link cannot go on."""


class Greeting(Frozen):
    """The first message, as plain text. The key is not in a header, so that it waits until TLS has been checked."""

    version: int
    key: str = ""
    hall: str = ""
    """Whose games these are. With none, only the key and the version are checked."""
    sender: str = ""
    """Differs for each process."""
    hops: int = 0
    """How many public broadcasters they have passed."""
    now: float = Field(default=0.0, allow_inf_nan=False)
    """By the hall's clock."""


class Beat(Frozen):
    """Ends a parcel of dispatches, and comes back once that has been taken."""

    type: Literal["beat"] = "beat"


class Welcome(Frozen):
    type: Literal["welcome"] = "welcome"
    holdings: Holdings


class Wish(Frozen):
    """For something that the hall's public may GET, and that is too much to send unasked."""

    type: Literal["wish"] = "wish"
    number: int
    path: str


class Reply(Frozen):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    type: Literal["reply"] = "reply"
    number: int
    status: int = Field(ge=200, lt=600)
    body: bytes


Outward = Dispatch | Beat | Reply
Inward = Welcome | Beat | Wish
OUTWARD: TypeAdapter[Outward] = TypeAdapter(Annotated[Outward, Field(discriminator="type")])
INWARD: TypeAdapter[Inward] = TypeAdapter(Annotated[Inward, Field(discriminator="type")])


class Link:
    """The stream is cut into frames no longer than a viewer may send, so this socket needs no limits of its own."""

    def __init__(self, send: Callable[[bytes], Awaitable[None]], receive: Callable[[], Awaitable[bytes]]) -> None:
        self._send, self._receive = send, receive
        self._packer, self._unpacker = zlib.compressobj(COMPRESSION), zlib.decompressobj()
        self._turn = asyncio.Lock()

    async def say(self, message: Frozen, after: Iterable[bytes] = ()) -> None:
        await self._write(b"\n".join([*after, message.model_dump_json().encode(), b""]))

    async def hum(self) -> None:
        """For ever. On a slow line a parcel may take longer than the silence allowed, and empty lines fill that."""
        while True:
            await asyncio.sleep(BEAT)
            await self._write(b"\n")

    async def lines(self) -> AsyncIterator[bytes]:
        """Until it raises: Broken, or whatever the socket does."""
        begun = bytearray()
        while True:
            try:
                async with asyncio.timeout(SILENCE):
                    *ends, rest = self._unpacker.decompress(await self._receive()).split(b"\n")
            except TimeoutError:
                raise Broken("the other end has fallen silent") from None
            except zlib.error:
                raise Broken("the other end sent something unreadable") from None
            for end in ends:
                if line := bytes(begun) + end:
                    yield line
                begun.clear()
            begun += rest
            if len(begun) > MAX_LINE or self._unpacker.eof:
                raise Broken("the other end sent something unreadable")

    async def _write(self, text: bytes) -> None:
        async with self._turn:
            packed = self._packer.compress(text) + self._packer.flush(zlib.Z_SYNC_FLUSH)
            for start in range(0, len(packed), MAX_INCOMING_MESSAGE):
                await self._send(packed[start : start + MAX_INCOMING_MESSAGE])
