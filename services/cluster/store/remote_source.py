"""The `MoveSource` of a board whose camera is at an ingest, and whose tracker is at a worker."""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Callable
from functools import reduce

from ....broadcast.schemas.messages import CameraState
from ....broadcast.schemas.staff import FeedKind
from ....game.errors import BoardcastError
from ....game.events import Update, apply
from ....game.record import Record
from ....game.tracking.checkpoint import TrackerCheckpoint
from ...boards.resume import load_checkpoint, should_resume
from ...storage.event_store import Bookmark, EventStore
from ..messages import (
    BoardRoute,
    Completed,
    EventBatch,
    FeedStatus,
    Lease,
    LeaseProgress,
    PicturePart,
    PictureReply,
    PictureRequest,
    ReopenRequest,
)
from ..redis_rpc import RedisRpc

NO_INGEST = "no ingest is running for this camera"
NO_WORKER = "no worker is running: pictures wait to be read"
FAILING = "tracking has failed and will be tried again; see the worker's log"
LEASE_OVER = "that lease is over"

_epochs = itertools.count(time.time_ns() // 1000)
"""They start at the time in microseconds, so that no epoch of an earlier run of the store comes again."""


class RemoteSource:
    """Takes a board's events from its worker, for one source id. Use it only on the event loop.

    With no `feed`, it stands in for a camera that no ingest runs yet. `on_new_epoch` is called when the worker and the
    ingest must be told of a new lease. A new epoch discards the events that the session has not read: the next worker
    works them out again from the same images.
    """

    kind: FeedKind = "camera"
    name = "camera"
    takebacks = True

    def __init__(
        self,
        board: int,
        ingest: str,
        feed: FeedStatus | None,
        store: EventStore,
        rpc: RedisRpc,
        on_new_epoch: Callable[[], None],
    ) -> None:
        self.board = board
        self.ingest = ingest
        self.feed = feed
        self.has_ingest = feed is not None
        """Whether its ingest is alive, and still runs this board."""
        self.worker: str | None = None
        self.finder: str | None = None
        self.epoch = 0
        """0 until it has been started."""
        self.last_stored = 0
        """The number of this epoch's last `EventBatch` that is on disk."""

        self._store = store
        self._rpc = rpc
        self._on_new_epoch = on_new_epoch
        self._record: Record | None = None
        self._tracker_record: Record | None = None
        self._checkpoint: TrackerCheckpoint | None = None
        self._after = 0.0
        """The timestamp after which a new worker needs the images."""
        self._read_through = 0.0
        """The worker has read the images up to this timestamp, and the session has all their events."""

        self._batches: deque[EventBatch] = deque()
        self._last_read = 0
        """The number of the last batch that the session has read."""
        self._last_queued = 0
        """The number of the last batch that the session has queued for the store."""
        self._wake = asyncio.Event()
        self._stopped = False
        self._ended = False
        self._is_failing = False

    def lease_to(self, worker: str | None) -> None:
        """Give the board to a worker, or to none, under a new epoch."""
        self.worker = worker
        self._start_epoch(self._record)

    def lease(self, epoch: int) -> Lease:
        """What the worker starts from. Raises BoardcastError unless `epoch` is the latest."""
        if self.feed is None or epoch != self.epoch:
            raise BoardcastError(LEASE_OVER)

        return Lease(
            source=f"{self.ingest} {self.feed.source_id}",
            fen=self.feed.fen,
            after=self._after,
            record=self._record,
            tracker_record=self._tracker_record,
            checkpoint=self._checkpoint,
        )

    def route(self) -> BoardRoute | None:
        """Where the ingest is to send the images. None until the source has been started."""
        if self.feed is None or not self.epoch:
            return None

        return BoardRoute(
            source_id=self.feed.source_id,
            worker=self.worker,
            epoch=self.epoch,
            after=self._after,
            ended=self._ended,
            finder=self.finder,
        )

    def receive(self, batch: EventBatch) -> bool:
        """Take a batch from the worker. Returns False if its epoch is over.

        A repeated batch is ignored, and so is one that follows a lost one: the worker sends both again.
        """
        if batch.epoch != self.epoch:
            return False

        if batch.number == self._last_read + len(self._batches) + 1:
            self._batches.append(batch)
        if self._batches:
            self._wake.set()
        return True

    def note_progress(self, progress: LeaseProgress) -> None:
        if progress.epoch != self.epoch:
            return

        self._is_failing = progress.failing
        if progress.batches_sent == self._last_read:
            self._read_through = progress.read_through

    def mark_stored(self) -> None:
        """Note that all the events that the session has queued are on disk."""
        self.last_stored = self._last_queued

    async def start(self, last: Record | None) -> bool:
        if self.feed is None:
            return last is not None

        await asyncio.to_thread(self._load_state, self.feed, last)
        self._start_epoch(self._record)
        return self._record is not None

    async def wait(self) -> bool:
        self._last_queued = self._last_read  # The session waits again only when it has queued what it read.
        if not (self._stopped or self._ended):
            await self._wake.wait()
        self._wake.clear()
        return not (self._stopped or self._ended)

    async def read(self) -> Update:
        update = Update()
        while self._batches:
            batch = self._batches.popleft()
            update.events += batch.events
            update.pictures |= batch.pictures
            self._last_read = batch.number
            self._after = batch.after
            self._ended |= batch.ended
            self._checkpoint = batch.checkpoint

        self._record = reduce(apply, update.events, self._record)
        return update

    async def finish(self) -> Update:
        return await self.read()

    async def adopt(self, record: Record) -> None:
        tracker_record = self._record
        self._record = record
        self._after = max(self._after, self._read_through)  # Older images would contradict the correction.
        self._start_epoch(tracker_record)

    async def recover(self, record: Record | None) -> None:
        self._record = record
        self._checkpoint = None
        self._start_epoch(None)

    async def reopen(self) -> Update:
        if self.worker is None:
            raise BoardcastError("no worker follows this board at present")

        await self._rpc.ask(self.worker, ReopenRequest(board=self.board, epoch=self.epoch), Completed)
        return await self.read()

    async def crop(self, *, as_video: bool) -> bytes | None:
        return await self.picture("video_crop" if as_video else "crop")

    async def picture(self, part: PicturePart) -> bytes | None:
        """Ask the ingest for the board's crop or its camera's whole picture, as a JPEG. None if there is none."""
        if not self.has_ingest:
            return None

        request = PictureRequest(board=self.board, part=part)
        try:
            reply = await self._rpc.ask(self.ingest, request, PictureReply)
        except BoardcastError:
            return None
        return reply.jpeg

    def state(self) -> CameraState:
        if self._ended:
            return CameraState(state="ended", problem=None if self.feed is None else self.feed.state.problem)
        if self.feed is None or not self.has_ingest:
            return CameraState(state="lost", problem=NO_INGEST)

        at_ingest = self.feed.state
        if at_ingest.state == "lost" or (at_ingest.state == "ended" and at_ingest.problem):
            return at_ingest
        if self.worker is None:
            return CameraState(state="live", problem=NO_WORKER)
        if self._is_failing:
            return CameraState(state="live", problem=FAILING)
        return CameraState(state="live", problem=at_ingest.problem)

    def bookmark(self) -> Bookmark | None:
        if self.feed is None or self._record is None:
            return None

        checkpoint = None if self._checkpoint is None else self._checkpoint.model_dump_json()
        return Bookmark(self.feed.source_id, max(self._after, self._read_through), self._ended, checkpoint)

    def stop(self) -> None:
        self._stopped = True
        self._wake.set()

    def close(self) -> None:
        """There is nothing to release."""

    def _load_state(self, feed: FeedStatus, last: Record | None) -> None:
        """Take up where the store left this source. This blocks, and runs before the first epoch."""
        bookmark = self._store.bookmark(self.board, feed.source_id)
        mid_game = feed.mid_game if bookmark is None else None
        if last is not None and should_resume(self._store, self.board, feed.fen, mid_game):
            self._checkpoint = load_checkpoint(self._store, self.board, feed.source_id, last)
            self._record = last
        if bookmark is not None:
            self._after = bookmark.time
            self._ended = bookmark.ended

    def _start_epoch(self, tracker_record: Record | None) -> None:
        """`tracker_record` is the game as the last worker's tracker has it, if that tracker may be kept."""
        self.epoch = next(_epochs)
        self._tracker_record = tracker_record
        self._batches.clear()
        self._last_read = 0
        self._last_queued = 0
        self.last_stored = 0
        self._is_failing = False
        self._on_new_epoch()
