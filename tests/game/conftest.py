from functools import reduce

import chess
import numpy as np
import pytest
from boardcast.game.editing.apply import amend
from boardcast.game.editing.commands import Resume
from boardcast.game.editing.undo import undo_events
from boardcast.game.events import apply, fold
from boardcast.game.reading import ORIENTATIONS, Reading, cells_of, class_of
from boardcast.game.tracking.tracker import Tracker


def mask_of(names):
    return np.isin(np.arange(64) ^ 56, [chess.parse_square(name) for name in names.split()])


class TrackedBoard:
    """A board under a faultless camera, with a tracker watching it."""

    def __init__(self, fen=None, *, fen_known=True, orientation=0, timed=True, **options):
        self.board = chess.Board(fen or chess.STARTING_FEN)
        self.tracker = Tracker(self.board.copy() if fen and fen_known else None, **options)
        self.orientation = orientation
        self.timed = timed
        self.time = 0.0
        self.viewpoint = 0
        self.off_picture = ""
        self.events = []
        self.pictures = {}

    @property
    def records(self):
        return fold(self.events)

    @property
    def record(self):
        return self.tracker.record

    @property
    def moves(self):
        return " ".join(ply.san or "gap" for ply in self.record.plies)

    def look(self, times=2, every=1.0, misread=None, hidden=""):
        """Show the tracker the board. `misread` maps squares to the symbols read there, `.` for none."""
        cells = cells_of(self.board)
        for name, symbol in (misread or {}).items():
            cells[chess.parse_square(name) ^ 56] = class_of(None if symbol == "." else chess.Piece.from_symbol(symbol))
        covered = mask_of(f"{hidden} {self.off_picture}")
        order = np.argsort(ORIENTATIONS[self.orientation])
        light = 1.0 if sum(divmod(order[0], 8)) % 2 == 0 else -1.0
        for _ in range(times):
            self.time += every
            probabilities = (np.eye(13)[cells] * 0.987 + 0.001)[order]
            picture = f"picture at {self.time}".encode()
            reading = Reading(
                self.time,
                probabilities,
                covered[order].astype(float),
                light,
                viewpoint=self.viewpoint,
                picture=picture,
                timed=self.timed,
                off_picture=mask_of(self.off_picture)[order] if self.off_picture else None,
            )
            self.take(self.tracker.see(reading))
        return self

    def play(self, moves, **look):
        for san in moves.split():
            self.board.push_san(san)
            self.look(**look)
        return self

    def unseen(self, moves):
        """Play moves that the camera misses."""
        return self.play(moves, times=0)

    def take_back(self, count):
        for _ in range(count):
            self.board.pop()
            self.look()
        return self

    def shift(self, uci):
        """Move a piece whatever the rules say, and pass the turn."""
        self.board.push(chess.Move.from_uci(uci))
        return self.look(3)

    def show(self, fen):
        self.board = chess.Board(fen)
        return self.look(3, every=2.0)

    def take(self, update):
        self.events += update.events
        self.pictures |= update.pictures
        return self

    def command(self, command):
        """As the server does: a `Resume` goes to the tracker, and any other command is made to the record."""
        if isinstance(command, Resume):
            return self.take(self.tracker.reopen())
        events = amend(self.record, command, self.time if self.timed else None)
        self.events += events
        self.tracker.adopt(reduce(apply, events, self.record))
        return self

    def restart(self):
        """As a server does, from what was stored."""
        self.tracker = Tracker(resume=self.records[-1])
        return self

    def undo(self, before, after):
        self.events += undo_events(before, after, self.records[-1])
        self.tracker.adopt(self.records[-1])
        return self

    def finish(self):
        return self.take(self.tracker.finish())


@pytest.fixture
def table():
    """Makes a `TrackedBoard` that the tracker has looked at twice."""
    return lambda *args, looks=2, **options: TrackedBoard(*args, **options).look(looks)
