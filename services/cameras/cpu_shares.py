"""Shares the cores fairly among boards, so that an expensive board delays only itself."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

HALF_LIFE = 5.0
"""Seconds after which a board's past use counts half."""
HEAVY_FACTOR = 2.0
HEAVY_MARGIN = 0.2
"""A board does not wait for one whose recent use is HEAVY_FACTOR times its own, and this many seconds more."""


class RecentUse:
    """How much one board has used lately: a sum in which older amounts count for less."""

    def __init__(self) -> None:
        self._amount = 0.0
        self._time = 0.0

    def at(self, now: float) -> float:
        return self._amount * 0.5 ** (max(0.0, now - self._time) / HALF_LIFE)

    def add(self, amount: float, now: float) -> None:
        self._amount = self.at(now) + amount
        self._time = now


class CpuScheduler:
    """Gives boards turns on the cores. Of those that wait, the one whose turns have taken least time lately is next.

    As a rule one turn runs for each core, since more would only take more memory. But a turn cannot be interrupted,
    and a search for a board is long. So a board may also start beside much heavier ones, up to two turns a core.
    """

    def __init__(self, cores: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._cores = cores
        self._clock = clock
        self._lock = threading.Lock()
        self._waiting: dict[RecentUse, threading.Event] = {}
        self._started_at: dict[RecentUse, float] = {}
        """The boards whose turns are running."""

    @contextmanager
    def turn(self, board: RecentUse) -> Iterator[None]:
        """Wait for a turn, and hold it during the block. A board takes one turn at a time."""
        self.request(board).wait()
        try:
            yield
        finally:
            self.release(board)

    def request(self, board: RecentUse) -> threading.Event:
        """Ask for a turn. The event is set when it begins. Call `release` to end it."""
        has_begun = threading.Event()
        with self._lock:
            self._waiting[board] = has_begun
            self._begin_turns(self._clock())
        return has_begun

    def release(self, board: RecentUse) -> None:
        with self._lock:
            now = self._clock()
            board.add(now - self._started_at.pop(board), now)
            self._begin_turns(now)

    def _begin_turns(self, now: float) -> None:
        while self._waiting:
            lightest = min(self._waiting, key=lambda board: board.at(now))
            if not self._has_room_for(lightest, now):
                return
            self._started_at[lightest] = now
            self._waiting.pop(lightest).set()

    def _has_room_for(self, board: RecentUse, now: float) -> bool:
        running = [other.at(now) + now - started_at for other, started_at in self._started_at.items()]
        peers = [use for use in running if use < HEAVY_FACTOR * board.at(now) + HEAVY_MARGIN]
        return len(peers) < self._cores and len(running) < 2 * self._cores


cpu_scheduler = CpuScheduler(max(2, os.cpu_count() or 2))
"""The one for all boards of this process."""
