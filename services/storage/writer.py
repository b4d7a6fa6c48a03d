"""Writing the boards' events to the store, so that each is on disk before any viewer hears of it."""

import asyncio
import logging
from collections.abc import Callable
from itertools import groupby
from operator import attrgetter

from ...broadcast.schemas.stored_game import LogEntry
from ...broadcast.slices import in_slices
from ...game.describe import describe
from ...game.errors import BoardcastError
from .database import CannotWrite
from .event_store import BoardUpdate, EventStore

RETRY_DELAY = 1.0
MAX_QUEUED = 4096
"""Updates that may wait to be written: enough for several games to outlast a full disk."""
MAX_BATCH = 256
"""Updates in one transaction."""

log = logging.getLogger(__name__)


class EventWriter:
    """Stores queued updates in order, and drops none. Use it only on the event loop.

    `on_stored` gets each event once it is on disk. `on_writable` gets False when the disk stops taking writes, and
    True when it takes them again.
    """

    def __init__(
        self, store: EventStore, on_stored: Callable[[LogEntry], None], on_writable: Callable[[bool], None]
    ) -> None:
        self._store = store
        self._on_stored = on_stored
        self._on_writable = on_writable
        self._queue: asyncio.Queue[BoardUpdate | None] = asyncio.Queue(MAX_QUEUED)
        """None marks the end."""

    async def put(self, update: BoardUpdate) -> None:
        """Queue an update. While the queue is full, this waits, which holds the board back."""
        await self._queue.put(update)

    async def close(self) -> None:
        """Make `run` return once it has stored everything that was queued before this call."""
        await self._queue.put(None)

    async def run(self, is_stopping: Callable[[], bool]) -> None:
        """Store updates until `close`.

        Raises BoardcastError if the store is damaged, or if the server stops while the disk is full.
        """
        is_last = False
        while not is_last:
            batch, is_last = await self._next_batch()
            if batch:
                await self._write(batch, is_stopping)

    async def _next_batch(self) -> tuple[list[BoardUpdate], bool]:
        """Take all that was queued during the last write, so that a slow disk delays moves but never falls behind.

        Also returns whether the end of the queue was reached.
        """
        batch: list[BoardUpdate] = []
        while True:
            update = await self._queue.get()
            if update is None:
                return batch, True

            batch.append(update)
            if self._queue.empty() or len(batch) == MAX_BATCH:
                return batch, False

    async def _write(self, batch: list[BoardUpdate], is_stopping: Callable[[], bool]) -> None:
        try:
            stored = await self._append_with_retries(batch, is_stopping)
        except (BoardcastError, ValueError) as error:
            if len(batch) == 1 or isinstance(error, CannotWrite):
                raise
            for update in batch:  # The updates before the faulty one are still stored.
                await self._write([update], is_stopping)
            return

        async for _, same_board in in_slices(groupby(stored, key=attrgetter("board"))):
            for logged in same_board:
                self._on_stored(logged)
                _log_event(logged)

    async def _append_with_retries(self, batch: list[BoardUpdate], is_stopping: Callable[[], bool]) -> list[LogEntry]:
        """Wait out a full disk. The boards are still tracked meanwhile, and their events queue up."""
        has_failed = False
        while True:
            try:
                stored = await asyncio.to_thread(self._store.append_all, batch)
            except CannotWrite as error:
                if is_stopping():
                    raise CannotWrite(f"{error}; the latest moves were not stored") from error
                if not has_failed:
                    log.error("%s; moves are held back until they can be stored", error)
                    self._on_writable(False)
                has_failed = True
                await asyncio.sleep(RETRY_DELAY)
            else:
                if has_failed:
                    log.info("moves are being stored again")
                    self._on_writable(True)
                return stored


def _log_event(logged: LogEntry) -> None:
    record = logged.after.record
    line = describe(logged.event, logged.before, record)
    if line:
        log.info("board %d%s: %s", logged.board, " (aside)" if record.aside else "", line)
