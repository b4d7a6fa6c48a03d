"""Live cameras of every kind: one supervisor keeps the connection up, and only the newest frame is kept."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing

from ..game.errors import BoardcastError
from .feeds import PICTURE_TIMEOUT, Feed
from .frame import Frame
from .source import Sampler, Source

RETRY_DELAYS = (0.5, 1.0, 2.0)
"""Seconds before each new attempt. The last is repeated for ever."""
POLL_INTERVAL = 0.1

log = logging.getLogger(__name__)


class Camera(Source):
    """Frames are stamped with Unix time. They go on until `stop`, however long the camera is away."""

    def __init__(self, name: str, open_feed: Callable[[], Feed]) -> None:
        super().__init__(name)
        self.outage: str | None = None
        """Why no pictures come at present."""
        self._open_feed = open_feed
        self._newest: Frame | None = None
        self._reached = False
        self._changed = threading.Condition()
        self._unix_offset = time.time() - time.monotonic()  # So that setting the system's clock moves no frame.
        self._supervisor = threading.Thread(target=self._supervise, name=f"camera {name}", daemon=True)

    def connect(self) -> None:
        """Does not wait, so that several cameras can connect at once."""
        if self._supervisor.ident is None:
            self._supervisor.start()

    def reach(self) -> None:
        """Connects, and waits for the first picture. Raises BoardcastError if none comes."""
        self.connect()
        deadline = time.monotonic() + PICTURE_TIMEOUT
        with self._changed:
            while not (self._reached or self.stopped):
                if self.outage or time.monotonic() > deadline:
                    self.stop()
                    raise BoardcastError(f"cannot reach camera {self.name}: {self.outage or 'it sends no pictures'}")
                self._changed.wait(POLL_INTERVAL)

    def __iter__(self) -> Iterator[Frame]:
        self.reach()
        while not self.stopped:
            with self._changed:
                self._changed.wait_for(lambda: self._newest, POLL_INTERVAL)
                frame, self._newest = self._newest, None
            if frame:
                yield frame
        self._supervisor.join(5 * POLL_INTERVAL)  # Time to say goodbye: some cameras serve one client only.

    def _supervise(self) -> None:
        failures = 0
        while not self.stopped:
            try:
                self._receive()
            except Exception as error:  # Whatever a driver raises, the camera must be tried again.
                failures = 0 if self.outage is None else failures + 1
                self.outage = str(error) if isinstance(error, BoardcastError) else type(error).__name__
                if not self._reached or self.stopped:
                    return
                if not failures:
                    log.warning("lost camera %s: %s; trying again until it is back", self.name, self.outage)
                self._stopping.wait(RETRY_DELAYS[min(failures, len(RETRY_DELAYS) - 1)])

    def _receive(self) -> None:
        sampler = Sampler()
        with closing(self._open_feed()) as feed:
            for convert in feed:
                if self.stopped:
                    return
                if sampler.admits(now := time.monotonic()):
                    self._offer(Frame(convert(), now + self._unix_offset))

    def _offer(self, frame: Frame) -> None:
        if self.outage:
            log.warning("camera %s is back", self.name)
        with self._changed:
            self._newest, self._reached, self.outage = frame, True, None
            self._changed.notify_all()
