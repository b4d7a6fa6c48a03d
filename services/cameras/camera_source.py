"""A camera or a video file as a board's `MoveSource`, with the whole board pipeline in this process."""

import asyncio
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace

from ...broadcast.schemas.staff import FeedKind
from ...game.errors import BoardcastError
from ...game.events import Update
from ...game.record import Record
from ...game.tracking.checkpoint import TrackerCheckpoint
from ...models.vision.config import VisionConfig
from ...models.vision.reading.board_image import BoardImage
from ...stream.frame import Frame
from ...stream.latest_frame import LiveSource
from ...stream.source import MAX_FPS, Footage, FrameRateLimiter
from ..boards.manager import BoardManager
from ..boards.move_source import SourceThreads
from ..boards.resume import LIVE_SOURCE_ID, load_checkpoint, opens_mid_game, should_resume
from ..pipeline.board_pipeline import BoardPipeline
from ..storage.event_store import Bookmark, EventStore
from .board_feed import BoardFeed
from .cpu_shares import cpu_scheduler

log = logging.getLogger(__name__)


class CameraSource(BoardFeed, ABC):
    """A `MoveSource` whose `wait` captures the board's next image, and whose `read` analyses it."""

    kind: FeedKind = "camera"
    takebacks = True

    def __init__(
        self, board: int, source: LiveSource | Footage, store: EventStore, fen: str | None, vision: VisionConfig
    ) -> None:
        self.pipeline = BoardPipeline(fen=fen, vision=vision)
        super().__init__(board, source, self.pipeline.board_capture)
        self.name = source.name
        self.on_reading: Callable[[float], None] = lambda _: None
        """Gets the seconds that each reading took."""
        self._store = store
        self._fen = fen
        self._vision = vision
        self._threads = SourceThreads(board)
        self._image: BoardImage | None = None
        """What `wait` has captured for `read`."""
        self._bookmark = Bookmark(LIVE_SOURCE_ID)

    async def start(self, last: Record | None) -> bool:
        return await self._threads.run(self._start, last)

    async def wait(self) -> bool:
        self._image = None
        return await self._threads.run(self._wait)

    async def read(self) -> Update:
        return await self._threads.run(self._read)

    async def finish(self) -> Update:
        return Update()

    async def adopt(self, record: Record) -> None:
        await self._threads.run(self.pipeline.analyzer.adopt, record)

    async def recover(self, record: Record | None) -> None:
        await self._threads.run(self._recover, record)

    async def reopen(self) -> Update:
        return await self._threads.run(self.pipeline.analyzer.reopen)

    async def crop(self, *, as_video: bool) -> bytes | None:
        return await asyncio.to_thread(self.video_crop if as_video else self.board_capture.crop)

    def bookmark(self) -> Bookmark | None:
        return self._bookmark if self._bookmark.checkpoint else None

    def close(self) -> None:
        self._threads.close()

    def _start(self, last: Record | None) -> bool:
        if last is None or not should_resume(self._store, self.board, self._fen, self._opens_mid_game()):
            return False

        self._replace_pipeline(last, load_checkpoint(self._store, self.board, self._bookmark.source_id, last))
        return True

    @abstractmethod
    def _wait(self) -> bool: ...

    def _capture(self, frame: Frame) -> None:
        try:
            self._image = self._take_frame(frame)
        except BoardcastError as error:  # The session would take this for the end of the source, and not try again.
            raise RuntimeError(f"the board could not be captured: {error}") from error

    def _read(self) -> Update:
        if self._image is None:
            return Update()

        self.pipeline.analyzer.allow_takebacks(self.takebacks)
        readings = self.pipeline.readings
        with cpu_scheduler.turn(self._cpu_use):
            started = time.monotonic()
            update = self.pipeline.analyze(self._image)
        if self.pipeline.readings > readings:
            self.on_reading(self._capture_seconds + time.monotonic() - started)

        checkpoint = self.pipeline.analyzer.checkpoint if update.events else None
        if checkpoint is not None:
            self._bookmark = replace(self._bookmark, checkpoint=checkpoint.model_dump_json())
        return update

    def _recover(self, record: Record | None) -> None:
        self._replace_pipeline(record, None)
        if self.frame is not None:  # The waiting image is the old pipeline's.
            self._capture(self.frame)

    def _replace_pipeline(self, resume: Record | None, checkpoint: TrackerCheckpoint | None) -> None:
        self.pipeline = BoardPipeline(fen=self._fen, vision=self._vision, resume=resume, checkpoint=checkpoint)
        self.board_capture = self.pipeline.board_capture
        self._slot_in_use = None

    def _opens_mid_game(self) -> bool | None:
        """None unless the source is a file that has not been played before."""
        return None


class LiveCameraSource(CameraSource):
    """Follows a board in a live camera's picture."""

    def __init__(
        self, board: int, source: LiveSource, store: EventStore, fen: str | None, vision: VisionConfig
    ) -> None:
        super().__init__(board, source, store, fen, vision)
        self._camera = source

    def _wait(self) -> bool:
        """Most frames are passed over here, without waking the event loop."""
        for frame in self._newest_frames(self._camera):
            self._capture(frame)
            if self._image is not None:
                return True
        return False


class FileCameraSource(CameraSource):
    """Plays a video or stills at their own speed, once: after a restart of the server, from the stored bookmark."""

    def __init__(self, board: int, source: Footage, store: EventStore, fen: str | None, vision: VisionConfig) -> None:
        super().__init__(board, source, store, fen, vision)
        fingerprint = source.fingerprint()
        stored = store.bookmark(board, fingerprint)
        self._footage = source
        self._bookmark = Bookmark(fingerprint) if stored is None else stored
        self._is_new = stored is None
        self._was_finished_before = self._bookmark.ended
        self.ended = self._bookmark.ended
        self._frames: Iterator[Frame] = source.play(self._bookmark.time)
        self._bookmark_limiter = FrameRateLimiter(MAX_FPS)
        self._decoding_failed = False
        self._has_game = False

    async def finish(self) -> Update:
        """Raises BoardcastError if the file showed no game. It then counts as unplayed, and may be tried again."""
        if self._was_finished_before or self.source.stopped:
            return Update()

        update = await self._threads.run(self.pipeline.finish)
        self.ended = True
        self._has_game |= bool(update.events)
        self._bookmark = replace(self._bookmark, ended=True)
        if not (self._showed_a_game or self._decoding_failed):
            raise self.pipeline.no_game_error(self.name)
        return update

    def bookmark(self) -> Bookmark | None:
        return self._bookmark if self._showed_a_game else None

    @property
    def _showed_a_game(self) -> bool:
        return self.pipeline.readings > 0 and self._has_game

    def _start(self, last: Record | None) -> bool:
        self._has_game = super()._start(last)
        return self._has_game

    def _wait(self) -> bool:
        """Take frames until one is worth reading, or the bookmark is due to be moved on."""
        if self._was_finished_before:
            log.info("board %d: %s was played before; another --data would play it anew", self.board, self.name)
            return False

        while True:
            self._decoding_failed = True  # Unless the next line returns.
            frame = next(self._frames, None)
            self._decoding_failed = False
            if frame is None:
                return False

            self._capture(frame)
            if self._bookmark_limiter.admits(frame.time) or self._image is not None:
                return True

    def _read(self) -> Update:
        update = super()._read()
        self._bookmark = replace(self._bookmark, time=0.0 if self.frame is None else self.frame.time)
        self._has_game |= bool(update.events)
        return update

    def _recover(self, record: Record | None) -> None:
        if self._decoding_failed:  # The exception has ended the generator.
            self._frames = self._footage.play(self._bookmark.time)
        super()._recover(record)

    def _opens_mid_game(self) -> bool | None:
        return opens_mid_game(self._footage, self._vision) if self._is_new else None


class LocalFeedHost:
    """The `FeedHost` of `serve`: each board's feed is the source of that board's session."""

    def __init__(
        self, boards: BoardManager, store: EventStore, vision: VisionConfig, on_reading: Callable[[float], None]
    ) -> None:
        self._boards = boards
        self._store = store
        self._vision = vision
        self._on_reading = on_reading

    def create_feed(self, board: int, source: LiveSource | Footage, fen: str | None) -> CameraSource:
        if isinstance(source, Footage):
            feed = FileCameraSource(board, source, self._store, fen, self._vision)
        else:
            feed = LiveCameraSource(board, source, self._store, fen, self._vision)
        feed.on_reading = self._on_reading
        return feed

    async def start_feed(self, feed: CameraSource) -> None:
        await self._boards.attach(feed.board, feed)

    async def stop_feed(self, feed: CameraSource) -> None:
        await self._boards.detach(feed.board, feed)
