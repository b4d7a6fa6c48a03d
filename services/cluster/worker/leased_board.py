"""One board at a worker, for one epoch: its images come in order, and its events go to the store."""

import asyncio
import logging
from collections import deque
from functools import reduce
from itertools import islice

from ....game.errors import BoardcastError
from ....game.events import Update, apply
from ....game.record import Record
from ....game.tracking.checkpoint import TrackerCheckpoint
from ....models.vision.detect.pieces import PieceReader
from ....models.vision.reading.board_image import BoardImage
from ....models.vision.reading.output import ReaderOutput
from ...cameras.cpu_shares import RecentUse
from ...host.tasks import POLL_INTERVAL
from ...pipeline.analyzer import BoardAnalyzer
from ...pipeline.retries import Retries, missed_moves_notice
from ..messages import WINDOW, EventBatch, ImageAck, ImageMessage, Lease, LeaseProgress, LeaseRequest
from ..redis_rpc import STORE, RedisRpc
from .batching import BatchReader

KEPT_IMAGES = 32
"""The ingest keeps this many images after they were read, since they may show a move that is not confirmed yet."""
MAX_UNSTORED = 256
"""With this many batches waiting for the store, reading stops, and images wait at the ingest."""
RESEND_TICKS = 4
LEASE_REQUEST_TIMEOUT = 2.0
GAP = "pictures were dropped here, since they could not be read in time; moves may be missing"

log = logging.getLogger(__name__)


class LeasedBoard:
    """Gives a board's images to its `BoardAnalyzer`, and resends the events until the store has them."""

    def __init__(
        self, board: int, epoch: int, rpc: RedisRpc, batch_reader: BatchReader, piece_reader: PieceReader | None = None
    ) -> None:
        self.board = board
        self.epoch = epoch
        self.takebacks = True
        self._rpc = rpc
        self._batch_reader = batch_reader
        self._reader_use = RecentUse()
        self._piece_reader = piece_reader
        self._lease: Lease | None = None
        self._analyzer: BoardAnalyzer | None = None
        """None after a failure, and while a thread is using it."""
        self._record: Record | None = None
        """The latest game, as it stands after all the events that have been sent."""
        self._retries = Retries(board)
        self._lock = asyncio.Lock()

        self._inbox: asyncio.Queue[tuple[str, ImageMessage]] = asyncio.Queue(2 * WINDOW)
        self._timestamps: deque[float] = deque([0.0], maxlen=KEPT_IMAGES)
        """Those of the images that were read last."""
        self._unstored: deque[EventBatch] = deque()
        self._batches_sent = 0
        self._ticks_unacknowledged = 0
        self._stored_after = 0.0
        """The `after` of the last batch that is on disk."""

    @property
    def progress(self) -> LeaseProgress:
        return LeaseProgress(
            epoch=self.epoch,
            batches_sent=self._batches_sent,
            read_through=self._read_through,
            failing=self._retries.is_waiting,
        )

    @property
    def waiting(self) -> int:
        """How many images wait to be read."""
        return self._inbox.qsize()

    def receive(self, ingest: str, message: ImageMessage) -> None:
        """Queue an image. One that finds no room is dropped, and the ingest sends it again."""
        if message.epoch == self.epoch and not self._inbox.full():
            self._inbox.put_nowait((ingest, message))

    def mark_stored(self, number: int) -> None:
        """Note that the batches up to this number are on disk."""
        while self._unstored and self._unstored[0].number <= number:
            self._stored_after = self._unstored.popleft().after
            self._ticks_unacknowledged = 0

    def tick(self) -> None:
        """Let one report interval pass. Batches that stay unacknowledged are sent again."""
        self._ticks_unacknowledged = self._ticks_unacknowledged + 1 if self._unstored else 0
        if self._ticks_unacknowledged >= RESEND_TICKS:
            self._ticks_unacknowledged = 0
            for batch in islice(self._unstored, 2 * WINDOW):
                self._rpc.send(STORE, batch)

    async def run(self, previous: "LeasedBoard | None") -> None:
        """Follow the board until cancelled. `previous` had it in this worker under the epoch before."""
        lease = await self._fetch_lease()
        try:
            await self._take_over(lease, previous)
        except Exception:
            self._note_failure()
        del previous  # Or every epoch's tracker would stay in memory.

        while True:
            ingest, message = await self._inbox.get()
            while len(self._unstored) >= MAX_UNSTORED:
                await asyncio.sleep(POLL_INTERVAL)

            is_next = message.previous <= self._read_through < message.timestamp
            feedback = await self._process(message) if is_next else b""
            self._acknowledge(ingest, feedback)

    async def reopen(self) -> None:
        """Resume the latest game. Raises BoardcastError if the board has no tracker at present."""
        async with self._lock:
            if self._analyzer is None:
                raise BoardcastError("the board is not being tracked at this moment; try again")
            self._send_events(await asyncio.to_thread(self._analyzer.reopen))

    @property
    def _read_through(self) -> float:
        return self._timestamps[-1]

    async def _fetch_lease(self) -> Lease:
        request = LeaseRequest(board=self.board, epoch=self.epoch)
        while True:
            try:
                return await self._rpc.ask(STORE, request, Lease, LEASE_REQUEST_TIMEOUT)
            except BoardcastError:
                await asyncio.sleep(POLL_INTERVAL)

    async def _take_over(self, lease: Lease, previous: "LeasedBoard | None") -> None:
        """Start from the lease. The last epoch's analyzer is kept if it can be, with all it has learnt of the set."""
        self._lease = lease
        self._record = lease.record
        self._stored_after = lease.after
        self._timestamps.append(lease.after)

        analyzer = None if previous is None else previous._analyzer_for(lease)
        if previous is None or analyzer is None:
            await self._replace_analyzer(lease.checkpoint)
            log.info("board %d: taken up under epoch %d", self.board, self.epoch)
            return

        self._timestamps.extend(timestamp for timestamp in previous._timestamps if timestamp > lease.after)
        if lease.record is not None and lease.record != lease.tracker_record:
            await asyncio.to_thread(analyzer.adopt, lease.record)
        self._analyzer = analyzer

    def _analyzer_for(self, lease: Lease) -> BoardAnalyzer | None:
        """This epoch's analyzer, if it is idle and stands exactly where the next epoch's lease starts."""
        if self._lease is None or self._lock.locked():
            return None
        if self._lease.source != lease.source or self._record != lease.tracker_record:
            return None
        return self._analyzer

    async def _replace_analyzer(self, checkpoint: TrackerCheckpoint | None = None) -> None:
        assert self._lease is not None
        self._analyzer = await asyncio.to_thread(
            BoardAnalyzer,
            self._batch_reader.reader,
            self._piece_reader,
            fen=self._lease.fen,
            resume=self._record,
            checkpoint=checkpoint,
        )

    async def _process(self, message: ImageMessage) -> bytes:
        """Take the next image, and return its feedback. After a failure, images are skipped until the next try."""
        feedback = b""
        is_end = not message.image
        if is_end or self._retries.may_track():
            try:
                feedback = await self._analyze(message)
            except Exception:
                self._note_failure()
                if is_end:
                    self._send_events(Update(missed_moves_notice(self._record)), ended=True)

        self._timestamps.append(message.timestamp)
        return feedback

    async def _analyze(self, message: ImageMessage) -> bytes:
        image = await asyncio.to_thread(BoardImage.from_bytes, message.image) if message.image else None
        output = None if image is None else await self._batch_reader.read(image.view, self._reader_use)

        async with self._lock:
            if self._retries.is_failing:
                self._send_events(Update(missed_moves_notice(self._record)))
                await self._replace_analyzer()
                self._retries.recover()
            if message.last_dropped > self._read_through:
                log.warning("board %d: %s", self.board, GAP)
                self._send_events(Update(missed_moves_notice(self._record, GAP)))
                await self._replace_analyzer()

            # If this is cancelled, the analyzer is ahead of the record, and the next epoch must not get it.
            analyzer = self._analyzer
            assert analyzer is not None
            analyzer.allow_takebacks(self.takebacks)
            self._analyzer = None
            update, feedback = await asyncio.to_thread(_run_analyzer, analyzer, image, output, message.timestamp)
            self._analyzer = analyzer
            self._send_events(update, ended=image is None)
        return feedback

    def _note_failure(self) -> None:
        """Drop the analyzer. Call this while handling its exception."""
        self._analyzer = None
        self._retries.fail()

    def _acknowledge(self, ingest: str, feedback: bytes) -> None:
        discard_through = self._timestamps[0]
        if self._unstored:
            discard_through = min(discard_through, self._stored_after)

        ack = ImageAck(
            board=self.board,
            epoch=self.epoch,
            read_through=self._read_through,
            discard_through=discard_through,
            feedback=feedback,
        )
        self._rpc.send(ingest, ack)

    def _send_events(self, update: Update, *, ended: bool = False) -> None:
        if not update.events and not ended:
            return

        self._record = reduce(apply, update.events, self._record)
        self._batches_sent += 1
        batch = EventBatch(
            board=self.board,
            epoch=self.epoch,
            number=self._batches_sent,
            events=tuple(update.events),
            pictures=update.pictures,
            after=self._read_through,
            checkpoint=None if self._analyzer is None else self._analyzer.checkpoint,
            ended=ended,
        )
        self._unstored.append(batch)
        self._rpc.send(STORE, batch)


def _run_analyzer(
    analyzer: BoardAnalyzer, image: BoardImage | None, output: ReaderOutput | None, timestamp: float
) -> tuple[Update, bytes]:
    """Return the events and the encoded feedback for one image, or for the end of a file if there is no image."""
    if image is None:
        return analyzer.finish(timestamp), b""

    reading, feedback = analyzer.read(image, output)
    return analyzer.track(reading, image), feedback.to_bytes()
