"""The interfaces of frame sources: `FrameSource` for all of them, and `Footage` for recordings."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator
from datetime import date

from .frame import Frame
from .watchers import Watchers

MAX_FPS = 10
"""Frames a second that suffice to follow a game in real time."""
MAX_FILE_FPS = 60
"""A file may be a time-lapse, in which every frame counts."""


class FrameRateLimiter:
    """Admits the first frame of every 1 / `fps` seconds."""

    def __init__(self, fps: int) -> None:
        self._fps = fps
        self._slot: int | None = None

    def admits(self, seconds: float) -> bool:
        # The margin keeps a frame that is meant to lie on a slot's edge, but was rounded to the millisecond.
        slot = int((seconds + 1e-3) * self._fps)
        is_new_slot = slot != self._slot
        self._slot = slot
        return is_new_slot


class FrameSource(ABC):
    """An iterable of frames, with at most MAX_FPS for each second of a camera, or MAX_FILE_FPS of a file."""

    def __init__(self, name: str) -> None:
        self.name = name
        """The name to show to users. It holds no password."""
        self.watchers = Watchers()
        """While all of these are at rest, the source may give only its key frames."""
        self._stopping = threading.Event()

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def stop(self) -> None:
        """End the iteration soon, with no error. Any thread or signal handler may call this."""
        self._stopping.set()

    @property
    def stopped(self) -> bool:
        return self._stopping.is_set()


class Footage(FrameSource):
    """A recording: a source that has an end, and gives the same frames however slowly it is consumed.

    If part of it is unreadable, BoardcastError is raised after the last frame that could be read.
    """

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.duration: float | None = None
        """The length in seconds, if known."""
        self.date: date | None = None
        """The day on which it was recorded, if known."""
        self.discontinuities: set[float] = set()
        """The times, among the frames read so far, before which an unknown length of real time is missing."""

    @abstractmethod
    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        """Yield the frames from `start` seconds on. Footage begins at 0."""

    @abstractmethod
    def fingerprint(self) -> str:
        """Return a string that identifies the content, and stays the same when the file is moved."""

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def play(self, start: float = 0.0) -> Generator[Frame, None, None]:
        """Yield the frames in real time, as a camera would. A slow consumer falls behind, but misses none."""
        origin: float | None = None
        for frame in self.frames(start):
            if origin is None:
                origin = time.monotonic() - frame.time
            if self._stopping.wait(origin + frame.time - time.monotonic()):
                return
            yield frame
