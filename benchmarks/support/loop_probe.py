"""Measures for how long an event loop is kept from its other work."""

import asyncio
import gc
import time
from typing import NamedTuple

INTERVAL = 0.002


class LongestStall(NamedTuple):
    """The longest waits between two turns of a timer, in seconds."""

    cpu: float = 0.0
    """The CPU time of the loop's own thread."""
    lag: float = 0.0
    """How late the timer was. This includes waits for the GIL, for a lock and for a core."""
    full_collections: int = 0
    """How often the garbage collector looked at the whole heap meanwhile."""


def _full_collections() -> int:
    return gc.get_stats()[-1]["collections"]


class LoopProbe:
    """A timer that runs on the current event loop for as long as that lasts."""

    def __init__(self) -> None:
        self._longest = LongestStall()
        self._collections = _full_collections()
        self._schedule()

    def take(self) -> LongestStall:
        """The longest stall since the last call."""
        longest = self._longest._replace(full_collections=_full_collections() - self._collections)
        self._longest = LongestStall()
        self._collections = _full_collections()
        return longest

    def _schedule(self) -> None:
        asyncio.get_running_loop().call_later(INTERVAL, self._measure, time.thread_time(), time.monotonic() + INTERVAL)

    def _measure(self, cpu_before: float, due: float) -> None:
        cpu = max(self._longest.cpu, time.thread_time() - cpu_before)
        lag = max(self._longest.lag, time.monotonic() - due)
        self._longest = LongestStall(cpu, lag)
        self._schedule()
