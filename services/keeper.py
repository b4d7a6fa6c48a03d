"""The store's loop: an event is on disk before anyone hears of it."""

import asyncio
import logging
from collections.abc import Callable

from ..broadcast.archive import Logged
from ..broadcast.messages import StorageMessage
from .bus import Bus
from .database import CannotWrite
from .narration import describe
from .store import Store
from .topics import NEWS, OBSERVED, STORED, Observed

RETRY_DELAY = 1.0

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: Store, bus: Bus, stopping: Callable[[], bool]) -> None:
        self._store, self._bus, self._stopping = store, bus, stopping
        self._inbox = bus.subscribe(OBSERVED)

    async def run(self) -> None:
        """Raises BoardcastError if the store is damaged, or if the server stops while the disk is full."""
        async for observed in self._inbox:
            for logged in await self._append(observed):
                await self._bus.publish(STORED, logged)
                if line := describe(logged.event, logged.before, logged.after.record):
                    log.info("board %d%s: %s", logged.board, " (aside)" * logged.after.record.aside, line)
        await self._bus.close(STORED)

    async def _append(self, observed: Observed) -> list[Logged]:
        """Waits out a full disk: the boards are still followed meanwhile, and their events queue up."""
        waiting = False
        while True:
            try:
                logged = await asyncio.to_thread(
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
                return logged
