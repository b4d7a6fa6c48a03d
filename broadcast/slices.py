"""Lets a long loop share the event loop with the games."""

import asyncio
import time
from collections.abc import AsyncIterator, Iterable
from typing import TypeVar

SLICE = 0.003
"""Seconds for which a loop runs before the event loop may do something else."""

T = TypeVar("T")


async def in_slices(items: Iterable[T]) -> AsyncIterator[T]:
    """Yield items, and let other tasks run whenever a slice of time has passed. Give it a copy of what may change."""
    deadline = time.monotonic() + SLICE
    for item in items:
        yield item
        if time.monotonic() >= deadline:
            await asyncio.sleep(0)
            deadline = time.monotonic() + SLICE
