"""Sends messages to a hub's viewers. Viewers with the same options share a channel, and the bytes that it sends."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Iterable, Sequence
from dataclasses import dataclass

from pydantic import Field
from pydantic_core import to_json

from ...game.record import Frozen
from ..schemas.compact_messages import MessageForm
from ..schemas.messages import Message, TimeMessage
from .viewer import SNAPSHOT_WEIGHT, ViewerConnection, ViewerSocket, fragments, frame

FLUSH_PAUSE = 1e-4
"""Seconds between a channel's writes, for each of its viewers. A write costs much the same whether it holds one
message or ten, so a large audience gets them in batches, and a few viewers get them at once."""
MAX_FLUSH_PAUSE = 0.1
SNAPSHOT_PAUSE = 2e-4
"""Seconds between two snapshots that go to everyone, for each viewer: starting a round makes many changes in a row."""


class ViewerOptions(Frozen):
    """What a viewer asks for, in the query of the websocket's URL."""

    board: int | None = Field(default=None, ge=1)
    form: MessageForm = "full"
    advice: bool = True
    problems: bool = True
    """Whether a camera's `problem` is sent, which may name an address or a file."""


@dataclass
class Traffic:
    """Totals since the start. A message to ten viewers counts ten times."""

    messages: int = 0
    bytes: int = 0
    snapshots: int = 0
    resyncs: int = 0
    """Viewers who fell too far behind, and later got a snapshot in place of what they had missed."""
    refused: int = 0
    """Viewers for whom there was no room."""


SnapshotMaker = Callable[[ViewerOptions], Sequence[bytes]]
"""Returns the current snapshot's JSON, in parts."""
SnapshotPreparer = Callable[[ViewerOptions], Awaitable[None]]
"""Does most of a `SnapshotMaker`'s work beforehand, without holding the event loop."""


class Channel:
    """The viewers who asked for the same options, and the frames that wait to be sent to them."""

    def __init__(self, options: ViewerOptions, fanout: "Fanout") -> None:
        self.options = options
        self.muted: set[int] = set()
        """Boards whose events would not follow on from what viewers know, until the next snapshot."""
        self._fanout = fanout
        self._traffic = fanout.traffic
        self._loop = asyncio.get_running_loop()
        self._viewers: set[ViewerConnection] = set()
        self._newcomers: set[ViewerConnection] = set()
        """Viewers who wait for a snapshot, which will include everything that is pending."""
        self._pending: list[bytes] = []
        self._flush_handle: asyncio.Handle | None = None
        self._earliest_flush = 0.0
        self._welcome_task: asyncio.Task[None] | None = None

    def join(self, viewer: ViewerConnection) -> None:
        self._newcomers.add(viewer)
        self._schedule_flush()

    def resync(self, viewer: ViewerConnection) -> None:
        """Restart a viewer who fell behind with a new snapshot."""
        if viewer in self._viewers:
            self._viewers.remove(viewer)
            self._traffic.resyncs += 1
            self.join(viewer)

    def leave(self, viewer: ViewerConnection) -> None:
        self._viewers.discard(viewer)
        self._newcomers.discard(viewer)
        self._fanout.viewers.discard(viewer)
        if not (self._viewers or self._newcomers):
            self._fanout.remove_channel(self)

    def add(self, frames: Iterable[bytes]) -> None:
        self._pending += frames
        if self._pending:
            self._schedule_flush()

    def resend_snapshot(self) -> None:
        """Send every viewer what is pending, and then a snapshot."""
        self._send_pending()
        self._newcomers |= self._viewers
        self._welcome_newcomers()
        self.muted.clear()

    def _schedule_flush(self) -> None:
        if self._flush_handle is not None:
            return
        wait = self._earliest_flush - self._loop.time()
        if wait > 0:
            self._flush_handle = self._loop.call_later(wait, self._flush)
        else:
            self._flush_handle = self._loop.call_soon(self._flush)

    def _flush(self) -> None:
        self._flush_handle = None
        self._earliest_flush = self._loop.time() + min(FLUSH_PAUSE * len(self._viewers), MAX_FLUSH_PAUSE)
        self._send_pending()
        if self._newcomers and self._welcome_task is None:
            self._welcome_task = asyncio.create_task(self._prepare_and_welcome())

    async def _prepare_and_welcome(self) -> None:
        try:
            await self._fanout.prepare_snapshot(self.options)
        finally:
            self._welcome_task = None
        self._send_pending()
        self._welcome_newcomers()

    def _send_pending(self) -> None:
        pending = self._pending
        if not pending:
            return

        self._pending = []
        data = b"".join(pending)
        for viewer in self._viewers:
            viewer.send(data)
        self._count(len(self._viewers), len(pending), len(data))

    def _welcome_newcomers(self) -> None:
        """Send the newcomers a snapshot and the server's time."""
        newcomers = self._newcomers
        if not newcomers:
            return

        self._newcomers = set()
        parts = self._fanout.make_snapshot(self.options)
        *frames, last = fragments(parts)
        frames.append([*last, frame(to_json(TimeMessage(now=time.time())))])
        size = sum(map(len, parts))
        for viewer in newcomers:
            viewer.queue(frames, min(size, SNAPSHOT_WEIGHT))

        self._viewers |= newcomers
        self._traffic.snapshots += len(newcomers)
        self._count(len(newcomers), 2, size)

    def _count(self, viewers: int, messages: int, size: int) -> None:
        self._traffic.messages += viewers * messages
        self._traffic.bytes += viewers * size


class Fanout:
    """All of one hub's channels. Use it on the event loop."""

    def __init__(self, make_snapshot: SnapshotMaker, prepare_snapshot: SnapshotPreparer) -> None:
        self.viewers: set[ViewerConnection] = set()
        self.traffic = Traffic()
        self.make_snapshot = make_snapshot
        self.prepare_snapshot = prepare_snapshot
        self._channels: dict[int | None, dict[ViewerOptions, Channel]] = {}
        """The channels that have viewers, by the board asked for. None stands for all boards."""
        self._snapshot_task: asyncio.Task[None] | None = None
        self._needing_snapshot: set[Channel] = set()
        self._earliest_snapshot = 0.0

    def admit(self, socket: ViewerSocket, options: ViewerOptions, is_allowed: Callable[[], bool] | None = None) -> None:
        """Add a viewer, until its socket closes. `is_allowed` is checked before each write, and closes it if false."""
        channels = self._channels.setdefault(options.board, {})
        if options not in channels:
            channels[options] = Channel(options, self)

        viewer = ViewerConnection(socket, channels[options], is_allowed)
        self.viewers.add(viewer)
        channels[options].join(viewer)

    def remove_channel(self, channel: Channel) -> None:
        board = channel.options.board
        del self._channels[board][channel.options]
        if not self._channels[board]:
            del self._channels[board]

    def publish(
        self,
        board: int | None,
        messages: Callable[[MessageForm], Iterable[Message]],
        is_for: Callable[[ViewerOptions], bool] = lambda _: True,
    ) -> None:
        """Send to one board's viewers, or with None to all. `messages` is called once for each form in use."""
        frames: dict[MessageForm, list[bytes]] = {}
        keys = self._channels if board is None else (board, None)
        for key in keys:
            for options, channel in self._channels.get(key, {}).items():
                if not is_for(options) or board in channel.muted:
                    continue
                if options.form not in frames:
                    frames[options.form] = [frame(to_json(message)) for message in messages(options.form)]
                channel.add(frames[options.form])

    def resend_snapshots(self, muted: set[int]) -> None:
        """Send everyone a snapshot soon. Until then events go on, except those of the `muted` boards."""
        for channels in self._channels.values():
            for channel in channels.values():
                channel.muted |= muted
                self._needing_snapshot.add(channel)

        is_sending = self._snapshot_task is not None and not self._snapshot_task.done()
        if self._needing_snapshot and not is_sending:
            self._snapshot_task = asyncio.create_task(self._send_snapshots())

    async def _send_snapshots(self) -> None:
        """Serve one channel at a time, so that moves get through in between."""
        while self._needing_snapshot:
            await asyncio.sleep(self._earliest_snapshot - time.monotonic())
            self._earliest_snapshot = time.monotonic() + SNAPSHOT_PAUSE * len(self.viewers)
            for channel in list(self._needing_snapshot):
                await self.prepare_snapshot(channel.options)
                self._needing_snapshot.remove(channel)
                channel.resend_snapshot()
                await asyncio.sleep(0)
