"""What every source of frames offers."""

import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Generator, Iterator

from .frame import Frame

MAX_FPS = 10


class Source(ABC):
    """Iterate over it for frames, at most MAX_FPS for each second of capture time."""

    def __init__(self, name: str) -> None:
        self.name = name
        """Safe to show: it holds no password."""
        self._stopping = threading.Event()

    @abstractmethod
    def __iter__(self) -> Iterator[Frame]: ...

    def stop(self) -> None:
        """Ends the frames soon, with no error. Any thread, or a signal handler, may call it."""
        self._stopping.set()

    @property
    def stopped(self) -> bool:
        return self._stopping.is_set()


class Footage(Source):
    """A source with an end, none of whose frames is dropped however slowly they are taken.

    If part of it is unreadable, BoardcastError comes after the last frame that could be read.
    """

    duration: float | None = None
    """In seconds, if known."""

    @abstractmethod
    def frames(self, start: float = 0.0) -> Generator[Frame, None, None]:
        """The frames from `start` seconds on. The footage begins at 0."""

    @abstractmethod
    def fingerprint(self) -> str:
        """The same for the same footage, wherever it lies."""

    def __iter__(self) -> Iterator[Frame]:
        return self.frames()

    def play(self, start: float = 0.0) -> Generator[Frame, None, None]:
        """The frames at their own speed, as a camera would give them. A slow taker falls behind, and misses none."""
        zero: float | None = None
        for frame in self.frames(start):
            if zero is None:
                zero = time.monotonic() - frame.time
            if self._stopping.wait(zero + frame.time - time.monotonic()):
                return
            yield frame


class Sampler:
    """Admits the first frame of every tenth of a second."""

    def __init__(self) -> None:
        self._slot: int | None = None

    def admits(self, seconds: float) -> bool:
        # The margin keeps a frame that is meant to lie on a slot's edge, but was rounded to the millisecond.
        slot = int((seconds + 1e-3) * MAX_FPS)
        admitted, self._slot = slot != self._slot, slot
        return admitted
