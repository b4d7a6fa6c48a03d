"""Answers that a crowd asks for, fetched once and kept for a moment."""

import asyncio
from collections.abc import Callable, Coroutine, Hashable
from typing import Any, Generic, TypeVar

from cachetools import TLRUCache

MAX_BYTES = 32 * 1024**2
OVERHEAD = 1024
"""Bytes that each answer counts as, beside its own."""

T = TypeVar("T")


class Memo(Generic[T]):
    def __init__(self, size: Callable[[T], int]) -> None:
        self._kept: TLRUCache[Hashable, tuple[T, float]] = TLRUCache(
            MAX_BYTES, lambda _, kept, now: now + kept[1], getsizeof=lambda kept: size(kept[0]) + OVERHEAD
        )
        self._coming: dict[Hashable, asyncio.Task[T]] = {}

    async def get(self, key: Hashable, fetch: Callable[[], Coroutine[Any, Any, tuple[T, float]]]) -> T:
        """`fetch` gives the answer, and the seconds for which it holds. All who wait for it get what it raises."""
        if kept := self._kept.get(key):
            return kept[0]
        if key not in self._coming:
            self._coming[key] = task = asyncio.create_task(self._fetch(key, fetch))
            task.add_done_callback(lambda done: done.cancelled() or done.exception())  # All may have left.
        return await asyncio.shield(self._coming[key])

    def forget(self) -> None:
        """What is on its way is neither kept, nor shared with those who ask from now on."""
        self._kept.clear()
        self._coming = {}

    async def _fetch(self, key: Hashable, fetch: Callable[[], Coroutine[Any, Any, tuple[T, float]]]) -> T:
        coming = self._coming
        try:
            answer, seconds = await fetch()
        finally:
            coming.pop(key, None)
        if coming is self._coming:
            self._kept[key] = answer, seconds
        return answer
