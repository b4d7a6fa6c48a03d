"""The dispatches that wait for one mirror."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Callable

from ...game.errors import BoardcastError
from .backfill import Backfill

PARCEL_BYTES = 128 * 1024
"""A parcel is closed once it has so many."""
MAX_WAITING_BYTES = 32 * 1024**2


class OutOfStep(BoardcastError):
    """Dispatches were lost. A new subscription makes up for them."""


class Subscription:
    """First what the mirror had missed, then what happens, and the archive's games whenever nothing else waits."""

    def __init__(
        self,
        opening: AsyncIterator[bytes],
        backfill: Backfill | None,
        news: asyncio.Event,
        leave: Callable[["Subscription"], None],
    ) -> None:
        self.backfill = backfill
        self._opening: AsyncIterator[bytes] | None = opening
        self._news, self._leave = news, leave
        self._waiting: deque[bytes] = deque()
        self._bytes = 0
        self._is_closed = False

    @property
    def is_drained(self) -> bool:
        """Whether all that has happened so far has been taken."""
        return not (self._opening or self._waiting)

    def offer(self, line: bytes) -> None:
        self._waiting.append(line)
        self._bytes += len(line)
        if self._bytes > MAX_WAITING_BYTES:
            self.close()
        self._news.set()

    def owe(self, board: int, game: int) -> None:
        if self.backfill:
            self.backfill.owe(board, game)

    async def take(self) -> list[bytes]:
        """The next parcel, which may be empty. One call at a time, and none after one was cancelled."""
        parcel, size = list[bytes](), 0
        while self._opening and size < PARCEL_BYTES:
            if line := await anext(self._opening, None):
                parcel.append(line)
                size += len(line)
            else:
                self._opening = None
        if self._is_closed:
            raise OutOfStep("the broadcaster fell too far behind")
        while self._waiting and size < PARCEL_BYTES:
            parcel.append(line := self._waiting.popleft())
            size += len(line)
            self._bytes -= len(line)
        return parcel

    async def fill_archive(self) -> None:
        """For as long as it is left to run, if the mirror keeps an archive."""
        if self.backfill:
            await self.backfill.run(self.offer, lambda: self._opening is None and self._bytes < PARCEL_BYTES)

    def close(self) -> None:
        self._is_closed = True
        self._waiting.clear()
        self._leave(self)
