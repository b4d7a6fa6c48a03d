"""The store's loop: an event is on disk before anyone hears of it."""

import asyncio
import logging
import time
from collections.abc import Callable

from ..broadcast.archive import DatedRecord
from ..broadcast.messages import StorageMessage
from ..game.events import GameStarted, apply
from .bus import Bus
from .narration import describe
from .store import CannotWrite, Store
from .topics import NEWS, OBSERVED, STORED, Observed, Stored

RETRY_DELAY = 1.0

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: Store, bus: Bus, stopping: Callable[[], bool]) -> None:
        self._store, self._bus, self._stopping = store, bus, stopping
        self._inbox = bus.subscribe(OBSERVED)
        self._latest: dict[int, DatedRecord] = {}

    async def run(self) -> None:
        """Raises BoardcastError if the store is damaged, or if the server stops while the disk is full."""
        async for observed in self._inbox:
            board, events = observed.board, observed.update.events
            games = {number: await self._game(board, number) for number in {event.game for event in events}}
            repeats = await self._append(observed)
            for seq, event in enumerate(events[repeats:], observed.first + repeats):
                before = games[event.game]
                record = apply(before and before.record, event)
                started = time.time() if before is None or isinstance(event, GameStarted) else before.started
                self._latest[board] = games[event.game] = after = DatedRecord(record, started)
                await self._bus.publish(STORED, Stored(board, seq, event, after))
                if line := describe(event, before and before.record, record):
                    log.info("board %d: %s", board, line)
        await self._bus.close(STORED)

    async def _game(self, board: int, number: int) -> DatedRecord | None:
        if (latest := self._latest.get(board)) and latest.record.game == number:
            return latest
        return await asyncio.to_thread(self._store.game, board, number)

    async def _append(self, observed: Observed) -> int:
        """Waits out a full disk: the boards are still followed meanwhile, and their events queue up."""
        waiting = False
        while True:
            try:
                repeats = await asyncio.to_thread(
                    self._store.append, observed.board, observed.first, observed.update, observed.bookmark
                )
            except CannotWrite as error:
                if self._stopping():
                    raise CannotWrite(f"{error}; the latest moves were not stored") from error
                if not waiting:
                    log.error("%s; moves are held back until they can be stored", error)
                    await self._bus.publish(NEWS, StorageMessage(storing=False))
                waiting = True
                await asyncio.sleep(RETRY_DELAY)
            else:
                if waiting:
                    log.info("moves are being stored again")
                    await self._bus.publish(NEWS, StorageMessage(storing=True))
                return repeats
