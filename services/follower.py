"""One board from frames to events: gate, read, track."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import chess
import numpy as np

from ..game.commands import Command
from ..game.errors import BoardcastError
from ..game.events import Update
from ..game.fen import parse_fen
from ..game.reading import Reading
from ..game.record import Record
from ..game.tracker import Tracker
from ..models.moves.human import HumanModel
from ..models.vision.locate import Locator
from ..models.vision.reader import Reader
from ..models.vision.watcher import Watcher
from ..stream.frame import Frame
from ..stream.gate import Gate

CLUB_RATING = 1600
_human_model = cache(HumanModel)


def club_player(board: chess.Board) -> dict[chess.Move, float]:
    """The tracker's prior over moves. The model is loaded when an order of moves is first in doubt."""
    return _human_model().probabilities(board, CLUB_RATING)


class Lookout:
    """Turns the frames that are worth it into readings."""

    def __init__(self, weights: Path | None = None) -> None:
        reader_file, finder_file = (_own_weights(weights, name) for name in ("reader.onnx", "finder.onnx"))
        if weights and not (reader_file or finder_file):
            raise BoardcastError(f"{weights}: not a folder with reader.onnx or finder.onnx in it")
        reader = Reader(reader_file)
        self.watcher = Watcher(reader, Locator(reader, finder_file))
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
        self._tracker = Tracker(None if fen is None else parse_fen(fen), resume=resume, prior=club_player)
        self._lookout = Lookout(weights)
        self._unread: Frame | None = None
        self.crop: bytes | None = None
        """The board as last read, as a JPEG."""
        self.readings = 0

    @property
    def problem(self) -> str | None:
        """Why the board cannot be read at present."""
        return self._lookout.watcher.problem

    def see(self, frame: Frame) -> Update:
        reading = self._lookout.look(frame)
        self._unread = None if reading else frame
        return self._track(reading)

    def finish(self) -> Update:
        """The source has ended: read its last frame, and settle what can be settled."""
        last = self._track(self._unread and self._lookout.look(self._unread, regardless=True))
        self._unread, rest = None, self._tracker.finish()
        return Update(last.events + rest.events, last.pictures | rest.pictures)

    def command(self, command: Command) -> Update:
        return self._tracker.command(command)

    def _track(self, reading: Reading | None) -> Update:
        if reading is None:
            return Update()
        self.readings += 1
        self.crop = reading.picture
        return self._tracker.see(reading)


def _own_weights(folder: Path | None, name: str) -> Path | None:
    return folder / name if folder and (folder / name).is_file() else None
