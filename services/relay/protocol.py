"""The relay's protocol. After a plain `RelayHello`, each side sends lines of JSON as one zlib stream.

The two ends may run different releases, so field names and `type` tags change only with `VERSION`.
"""

import asyncio
import zlib
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from typing import Annotated, Literal

from pydantic import ConfigDict, Field, TypeAdapter

from ...broadcast.api.server import MAX_INCOMING_MESSAGE
from ...broadcast.replication.protocol import ReplicaState, ReplicationMessage
from ...game.errors import BoardcastError
from ...game.record import Frozen

VERSION = 2
"""Both ends must have the same version. Raise it whenever the older end would misread a line."""
HEARTBEAT_INTERVAL = 2.0
"""Seconds within which each side always sends something."""
SILENCE_TIMEOUT = 15.0
"""Seconds without a byte after which a link is dead."""
MAX_LINE = 32 * 1024**2
MAX_FETCHES = 4
"""Requests under way at once. Their responses share the hall's internet connection with the moves."""
COMPRESSION = 3
REFUSED = 1008
"""The websocket's close code for a problem that a person must put right."""


class RelayError(BoardcastError):
    """The link cannot go on."""


class RelayHello(Frozen):
    """The first message, as plain text. The key is not in a header, so that it waits until TLS has been checked."""

    version: int
    key: str = ""
    hall: str = ""
    """The id of the main server whose games these are. If empty, only the key and the version are checked."""
    sender: str = ""
    """A random id of the sending process."""
    hops: int = 0
    """How many public broadcasters the games have passed through."""
    now: float = Field(default=0.0, allow_inf_nan=False)
    """The time by the main server's log clock."""


class RelayHeartbeat(Frozen):
    """Ends a batch of replication messages. The receiver sends it back once it has applied them."""

    type: Literal["beat"] = "beat"


class RelayWelcome(Frozen):
    """The receiver's first message: what it holds already."""

    type: Literal["welcome"] = "welcome"
    holdings: ReplicaState


class FetchRequest(Frozen):
    """Asks for something that the main server's public may GET, and that is too large to send unasked."""

    type: Literal["wish"] = "wish"
    number: int
    path: str


class FetchResponse(Frozen):
    """The response to the `FetchRequest` with the same number."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    type: Literal["reply"] = "reply"
    number: int
    status: int = Field(ge=200, lt=600)
    body: bytes


SenderMessage = ReplicationMessage | RelayHeartbeat | FetchResponse
ReceiverMessage = RelayWelcome | RelayHeartbeat | FetchRequest
FROM_SENDER: TypeAdapter[SenderMessage] = TypeAdapter(Annotated[SenderMessage, Field(discriminator="type")])
FROM_RECEIVER: TypeAdapter[ReceiverMessage] = TypeAdapter(Annotated[ReceiverMessage, Field(discriminator="type")])


class RelayConnection:
    """Sends and receives lines over a websocket.

    The stream is cut into frames no longer than a viewer may send, so this socket needs no limits of its own.
    """

    def __init__(self, send: Callable[[bytes], Awaitable[None]], receive: Callable[[], Awaitable[bytes]]) -> None:
        self._send_frame = send
        self._receive_frame = receive
        self._compressor = zlib.compressobj(COMPRESSION)
        self._decompressor = zlib.decompressobj()
        self._write_lock = asyncio.Lock()

    async def send(self, message: Frozen, after: Iterable[bytes] = ()) -> None:
        """Send a message, preceded by the encoded messages in `after`."""
        await self._write(b"\n".join([*after, message.model_dump_json().encode(), b""]))

    async def keep_alive(self) -> None:
        """Send empty lines until cancelled. On a slow link, a batch may take longer than the silence allowed."""
        while True:
            await asyncio.sleep(HEARTBEAT_INTERVAL)
            await self._write(b"\n")

    async def lines(self) -> AsyncIterator[bytes]:
        """The lines received, without empty ones. It ends only by raising RelayError or the socket's own error."""
        unfinished = bytearray()
        while True:
            try:
                async with asyncio.timeout(SILENCE_TIMEOUT):
                    text = self._decompressor.decompress(await self._receive_frame())
            except TimeoutError:
                raise RelayError("the other end has fallen silent") from None
            except zlib.error:
                raise RelayError("the other end sent something unreadable") from None

            *line_ends, rest = text.split(b"\n")
            for end in line_ends:
                line = bytes(unfinished) + end
                unfinished.clear()
                if line:
                    yield line
            unfinished += rest
            if len(unfinished) > MAX_LINE or self._decompressor.eof:
                raise RelayError("the other end sent something unreadable")

    async def _write(self, text: bytes) -> None:
        async with self._write_lock:
            compressed = self._compressor.compress(text) + self._compressor.flush(zlib.Z_SYNC_FLUSH)
            for start in range(0, len(compressed), MAX_INCOMING_MESSAGE):
                await self._send_frame(compressed[start : start + MAX_INCOMING_MESSAGE])
