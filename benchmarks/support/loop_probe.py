"""Measures for how long an event loop is kept from its other work."""

import asyncio
import time
from typing import NamedTuple

INTERVAL = 0.002


class LongestStall(NamedTuple):
    """The longest waits between two turns of a timer, in seconds."""

    cpu: float
    """The CPU time of the loop's own thread."""
    lag: float
    """How late the timer was. This includes waits for the GIL, for a lock and for a core."""


class LoopProbe:
    """A timer that runs on the current event loop for as long as that lasts."""

    def __init__(self) -> None:
        self._longest = LongestStall(0.0, 0.0)
        self._schedule()

    def take(self) -> LongestStall:
        """The longest stall since the last call."""
        longest = self._longest
        self._longest = LongestStall(0.0, 0.0)
        return longest

    def _schedule(self) -> None:
        asyncio.get_running_loop().call_later(INTERVAL, self._measure, time.thread_time(), time.monotonic() + INTERVAL)

    def _measure(self, cpu_before: float, due: float) -> None:
        cpu = max(self._longest.cpu, time.thread_time() - cpu_before)
        lag = max(self._longest.lag, time.monotonic() - due)
        self._longest = LongestStall(cpu, lag)
        self._schedule()
