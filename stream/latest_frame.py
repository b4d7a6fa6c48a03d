"""The base class of all live cameras. It keeps only the newest frame, which any number of boards may take."""

import threading
from collections.abc import Callable, Iterator

from .clock import capture_time
from .frame import Frame, Pixels
from .source import MAX_FPS, FrameSource

POLL_INTERVAL = 0.1
STALL_TIMEOUT = 6.0
"""Seconds without a picture after which a camera counts as down, even if it is still connected."""
JITTER = 0.08
"""Seconds by which a picture may come early and still be taken, since networks deliver pictures in bunches."""
MAX_CATCH_UP = 3.5
"""Seconds. A picture that was held back waits for the boards to take the one before, until it is this old."""


class LiveSource(FrameSource):
    """A live camera. Its frames carry Unix time, and continue until `stop`, however long the camera is disconnected.

    A subclass calls `offer` for each picture, from any thread.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.outage: str | None = None
        """Why the connection is down, or None while it is up."""
        self.newest: Frame | None = None
        self.pictures_received = 0
        """The number of pictures offered, including those that were dropped."""
        lock = threading.Lock()
        self._changed = threading.Condition(lock)
        self._consumer_ready = threading.Condition(lock)
        self._next_frame_due = 0.0
        self._consumers_waiting = 0
        """How many have finished with the newest frame, and asked for the next."""

    @property
    def frame_age(self) -> float | None:
        """Seconds since the newest frame, or None before the first."""
        if self.newest is None:
            return None
        return capture_time() - self.newest.time

    @property
    def trouble(self) -> str | None:
        """Why no pictures are coming, or None while they are."""
        frame_age = self.frame_age
        outage = self.outage
        if outage:
            return outage
        if frame_age is None:
            return "connecting"
        if frame_age > STALL_TIMEOUT:
            return "it has stopped sending pictures"
        return None

    def __iter__(self) -> Iterator[Frame]:
        frame = self.frame_after(None)
        while frame is not None:
            yield frame
            frame = self.frame_after(frame)

    def frame_after(self, previous: Frame | None, is_cancelled: Callable[[], bool] = lambda: False) -> Frame | None:
        """Wait for a frame newer than `previous`. Returns None once the source is stopped or the wait is cancelled."""
        with self._changed:
            if self.newest is previous:
                self._consumers_waiting += 1
                self._consumer_ready.notify()
            while not self.stopped and not is_cancelled():
                if self.newest is not previous:
                    return self.newest
                self._changed.wait(POLL_INTERVAL)  # `stop` cannot notify, since a signal handler may call it.
        return None

    def offer(self, fetch: Callable[[], Pixels], held_since: float | None = None, *, unchanged: bool = False) -> None:
        """Announce a new picture. `fetch` is called only for the MAX_FPS pictures a second that are kept.

        Pictures that were held back come in a burst, so for those the call waits until the watchers are ready.
        """
        self.pictures_received += 1
        now = capture_time() if held_since is None else held_since
        if now < self._next_frame_due - JITTER and not self.outage:
            return

        self._next_frame_due = max(self._next_frame_due, now) + 1 / MAX_FPS
        frame = Frame(fetch(), now, unchanged=unchanged)
        if self.outage:
            self._on_recovery()
        with self._changed:
            if held_since is not None:
                timeout = held_since + MAX_CATCH_UP - capture_time()
                self._consumer_ready.wait_for(lambda: self._consumers_waiting >= len(self.watchers), timeout)
            self._consumers_waiting = 0
            self.newest = frame
            self.outage = None
            self._changed.notify_all()

    def _on_recovery(self) -> None:
        """A hook for subclasses, called when pictures come again after an outage."""
