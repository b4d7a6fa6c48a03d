"""One board's share of a camera or a file, as its worker wants it."""

import logging
import os
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ...broadcast.messages import CameraState
from ...broadcast.reports import FeedKind
from ...game.commands import Resume
from ...game.events import Update
from ...game.record import Record
from ...models.vision.layout import Layout
from ...stream.frame import Frame
from ...stream.live import Live
from ...stream.source import Footage
from ..follower import Follower
from ..recording import nothing_seen
from ..resuming import goes_on
from ..store import Bookmark, Store

log = logging.getLogger(__name__)

_readers = threading.BoundedSemaphore(max(2, os.cpu_count() or 2))
"""More boards being read at once than there are cores would only take more memory."""


class PictureFeed(ABC):
    """See `services.feed.Feed`."""

    kind: FeedKind = "camera"

    def __init__(self, board: int, source: Live | Footage, store: Store, fen: str | None, weights: Path | None) -> None:
        self.board, self.name = board, source.name
        self.follower = Follower(fen=fen, weights=weights)
        self.frame: Frame | None = None
        """The latest that was waited for."""
        self._source, self._store, self._fen, self._weights = source, store, fen, weights
        self._stopping = threading.Event()
        self._seat: tuple[Layout, int] | None = None
        self._watched: tuple[Layout, int] | None = None

    def take_seat(self, layout: Layout, seat: int) -> None:
        """It holds from the next look."""
        self._seat = layout, seat

    def start(self, last: Record | None) -> bool:
        if resumed := last is not None and goes_on(self._store, self.board, self._source, self._fen, self._weights):
            self.follower = Follower(fen=self._fen, weights=self._weights, resume=last)
        return resumed

    @abstractmethod
    def wait(self) -> bool: ...

    def look(self) -> Update:
        if (seat := self._seat) and seat is not self._watched:
            self.follower.watch(*seat)
            self._watched = seat
        with _readers:
            return self.follower.see(frame) if (frame := self._frame_to_read()) else Update()

    def finish(self) -> Update:
        return Update()

    def adopt(self, record: Record) -> None:
        self.follower.adopt(record)

    def reopen(self) -> Update:
        return self.follower.command(Resume())

    def stop(self) -> None:
        self._stopping.set()

    @abstractmethod
    def state(self) -> CameraState: ...

    def crop(self) -> bytes | None:
        return self.follower.crop

    def bookmark(self) -> Bookmark | None:
        return None

    def _frame_to_read(self) -> Frame | None:
        return self.frame


class LiveFeed(PictureFeed):
    """Stopping it leaves the camera running, for its other boards."""

    _source: Live

    def wait(self) -> bool:
        self.frame = (frame := self._source.frame_after(self.frame, self._stopping.is_set)) or self.frame
        return frame is not None

    def state(self) -> CameraState:
        if trouble := self._source.trouble:
            return CameraState(state="lost", problem=trouble)
        return CameraState(state="live", problem=self.follower.problem)

    def _frame_to_read(self) -> Frame | None:
        self.frame = self._source.newest  # A newer may have come while it waited its turn.
        return self.frame


class FootageFeed(PictureFeed):
    """Plays a file at its own speed, once: from its bookmark, however often the server is restarted."""

    _source: Footage

    def __init__(self, board: int, source: Footage, store: Store, fen: str | None, weights: Path | None) -> None:
        super().__init__(board, source, store, fen, weights)
        self._bookmark = store.bookmark(board, footage := source.fingerprint()) or Bookmark(footage)
        self._played_before = self._ended = self._bookmark.ended
        self._frames: Iterator[Frame] = source.play(self._bookmark.time)
        self._has_game = self._failed = False

    def start(self, last: Record | None) -> bool:
        self._has_game = super().start(last)
        return self._has_game

    def wait(self) -> bool:
        if self._played_before:
            log.info("board %d: %s was played before; another --data would play it anew", self.board, self.name)
            return False
        self._failed = True
        frame, self._failed = next(self._frames, None), False
        self.frame = frame or self.frame
        return frame is not None

    def look(self) -> Update:
        update = super().look()
        self._bookmark = replace(self._bookmark, time=self.frame.time if self.frame else 0.0)
        self._has_game |= bool(update.events)
        return update

    def finish(self) -> Update:
        """Raises BoardcastError if the file showed no game. It then counts as unplayed, and may be tried again."""
        if self._played_before or self._source.stopped:
            return Update()
        update, self._ended = self.follower.finish(), True
        self._has_game |= bool(update.events)
        self._bookmark = replace(self._bookmark, ended=True)
        if not (self._saw_a_game or self._failed):
            raise nothing_seen(self.name, self.follower)
        return update

    def stop(self) -> None:
        self._source.stop()

    def state(self) -> CameraState:
        return CameraState(state="ended") if self._ended else CameraState(state="live", problem=self.follower.problem)

    def bookmark(self) -> Bookmark | None:
        return self._bookmark if self._saw_a_game else None

    @property
    def _saw_a_game(self) -> bool:
        return self.follower.readings > 0 and self._has_game
