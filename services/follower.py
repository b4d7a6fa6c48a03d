"""One board from frames to events: gate, read, track."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from ..game.commands import Command
from ..game.events import Update
from ..game.fen import parse_fen
from ..game.reading import Floats, Reading
from ..game.record import Record
from ..models.vision import geometry
from ..models.vision.layout import Layout
from ..models.vision.watcher import Watcher
from ..stream.frame import Frame
from ..stream.gate import Gate
from .habits import informed_tracker

CROP_INTERVAL = 0.3
"""Seconds of capture time between fresh crops for viewers."""


class Lookout:
    """Turns the frames that are worth it into readings."""

    def __init__(self, weights: Path | None = None, watcher: Watcher | None = None) -> None:
        self.watcher = watcher or Watcher(Layout(weights))
        self._gate = Gate()

    def look(self, frame: Frame, *, regardless: bool = False) -> Reading | None:
        moving = np.zeros(64, bool)
        patches = None if frame.still or regardless else self.watcher.patches(frame.image)
        if patches is not None and (moving := self._gate.admit(frame.time, patches)) is None:
            return None
        reading = self.watcher.read(frame.image, frame.time)
        if (latest := reading.patches if reading else patches) is not None:
            self._gate.was_read(frame.time, latest, moving)
        return reading and replace(reading, hidden=np.maximum(reading.hidden, moving), timed=frame.timed)


class Follower:
    """Follows the games on one board. Its calls block while the networks run."""

    def __init__(self, *, fen: str | None = None, weights: Path | None = None, resume: Record | None = None) -> None:
        self._tracker = informed_tracker(None if fen is None else parse_fen(fen), resume)
        self._lookout = Lookout(weights)
        self._unread: Frame | None = None
        self._time: float | None = None
        self._latest: tuple[Frame, Floats] | None = None
        self._crop: tuple[float, bytes] | None = None
        self.readings = 0

    @property
    def crop(self) -> bytes | None:
        """The board as last seen, as a JPEG. It is made only when asked for, from any thread."""
        if latest := self._latest:
            frame, corners = latest
            if self._crop is None or abs(frame.time - self._crop[0]) >= CROP_INTERVAL:
                self._crop = frame.time, geometry.crop(frame.image, corners)
        return self._crop and self._crop[1]

    @property
    def problem(self) -> str | None:
        """Why the board cannot be read at present."""
        return self._lookout.watcher.problem

    def see(self, frame: Frame) -> Update:
        reading = self._lookout.look(frame)
        self._unread, self._time = None if reading else frame, frame.time
        if self.problem is None and (corners := self._lookout.watcher.corners) is not None:
            self._latest = frame, corners
        return self._track(reading)

    def finish(self) -> Update:
        """The source has ended: read its last frame, and settle what can be settled."""
        last = self._track(self._unread and self._lookout.look(self._unread, regardless=True))
        rest, self._unread = self._tracker.finish(self._time), None
        return Update(last.events + rest.events, last.pictures | rest.pictures)

    def watch(self, layout: Layout, seat: int) -> None:
        """From now on the board is the one in this seat."""
        self._lookout = Lookout(watcher=Watcher(layout, seat, self._lookout.watcher.viewpoint))

    def adopt(self, record: Record) -> None:
        self._tracker.adopt(record)

    def command(self, command: Command) -> Update:
        return self._tracker.command(command)

    def _track(self, reading: Reading | None) -> Update:
        if reading is None:
            return Update()
        self.readings += 1
        return self._tracker.see(reading)
