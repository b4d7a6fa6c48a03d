"""A bound on the questions that are on their way to another server, and on those that wait their turn."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from ...game.errors import BoardcastError

MAX_WAITING = 1024
QUEUEING = 5.0
"""Seconds for which a question waits for room."""


class Crowded(BoardcastError):
    def __init__(self) -> None:
        super().__init__("there are too many requests; ask again")


class Lane:
    def __init__(self, width: int) -> None:
        self._room, self._waiting = asyncio.Semaphore(width), 0

    @asynccontextmanager
    async def taken(self) -> AsyncIterator[None]:
        """Raises Crowded."""
        if self._waiting >= MAX_WAITING:
            raise Crowded
        self._waiting += 1
        try:
            async with asyncio.timeout(QUEUEING):
                await self._room.acquire()
        except TimeoutError:
            raise Crowded from None
        finally:
            self._waiting -= 1
        try:
            yield
        finally:
            self._room.release()
