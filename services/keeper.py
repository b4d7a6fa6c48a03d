"""The store's loop: an event is on disk before anyone hears of it."""

import asyncio
import logging
from collections.abc import Callable

from ..broadcast.archive import Logged
from ..broadcast.messages import StorageMessage
from ..game.errors import BoardcastError
from .bus import Bus
from .database import CannotWrite
from .narration import describe
from .store import Store
from .topics import NEWS, OBSERVED, STORED, Observed

RETRY_DELAY = 1.0
MAX_BATCH = 256
"""Updates in one transaction."""

log = logging.getLogger(__name__)


class Keeper:
    def __init__(self, store: Store, bus: Bus, stopping: Callable[[], bool]) -> None:
        self._store, self._bus, self._stopping = store, bus, stopping
        self._inbox = bus.subscribe(OBSERVED)
        self._waiting: asyncio.Queue[Observed | None] = asyncio.Queue(MAX_BATCH)

    async def run(self) -> None:
        """Raises BoardcastError if the store is damaged, or if the server stops while the disk is full."""
        gathering = asyncio.create_task(self._gather())
        try:
            while batch := await self._next_batch():
                await self._keep(batch)
        finally:
            gathering.cancel()
        await self._bus.close(STORED)

    async def _gather(self) -> None:
        async for observed in self._inbox:
            await self._waiting.put(observed)
        await self._waiting.put(None)

    async def _next_batch(self) -> list[Observed]:
        """All that came while the last was written: a slow disk then delays moves, but does not fall behind."""
        taken = [await self._waiting.get(), *(self._waiting.get_nowait() for _ in range(self._waiting.qsize()))]
        if taken[-1] is None:
            self._waiting.put_nowait(None)
        return [observed for observed in taken if observed]

    async def _keep(self, batch: list[Observed]) -> None:
        try:
            stored = await self._append(batch)
        except (BoardcastError, ValueError) as error:
            if len(batch) == 1 or isinstance(error, CannotWrite):
                raise
            for observed in batch:  # What came before the update at fault is still kept.
                await self._keep([observed])
            return
        for logged in stored:
            await self._bus.publish(STORED, logged)
            if line := describe(logged.event, logged.before, logged.after.record):
                log.info("board %d%s: %s", logged.board, " (aside)" * logged.after.record.aside, line)

    async def _append(self, batch: list[Observed]) -> list[Logged]:
        """Waits out a full disk: the boards are still followed meanwhile, and their events queue up."""
        additions = [(each.board, each.first, each.update, each.bookmark) for each in batch]
        waiting = False
        while True:
            try:
                logged = await asyncio.to_thread(self._store.append_all, additions)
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
