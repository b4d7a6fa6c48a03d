"""From readings to a legal game."""

import chess
import numpy as np

from .commands import Command, SetResult
from .events import GameStarted, MovePlayed, StatusChanged, Update
from .reading import ORIENTATIONS, Reading, cells_of
from .record import Ply, Record


class Tracker:
    """Takes one legal move at a time, whenever it explains the picture clearly better."""

    def __init__(self, start: chess.Board | None = None, *, resume: Record | None = None, prior: object = None) -> None:
        self._board = resume.board() if resume else (start or chess.Board()).copy()
        self._game, self._count = (resume.game, len(resume.plies)) if resume else (0, 0)
        self._order = None

    def see(self, reading: Reading) -> Update:
        update, board = Update(), self._board
        scores = np.log(reading.probabilities + 0.01) * (reading.hidden[:, None] < 0.5)
        if self._order is None:
            self._order = max(ORIENTATIONS[:4], key=lambda order: scores[order, cells_of(board)].sum())
        if not self._game:
            self._game = 1
            update.events.append(GameStarted(game=1, start_fen=board.fen()))
        best, best_fit = None, scores[self._order, cells_of(board)].sum() + 6
        for move in board.legal_moves:
            board.push(move)
            if (fit := scores[self._order, cells_of(board)].sum()) > best_fit:
                best, best_fit = move, fit
            board.pop()
        if best:
            san = board.san_and_push(best)
            ply = Ply(uci=best.uci(), san=san, fen=board.fen(), time=reading.time)
            update.events.append(MovePlayed(game=self._game, index=self._count, ply=ply))
            self._count += 1
        return update

    def finish(self) -> Update:
        return Update()

    def command(self, command: Command) -> Update:
        if isinstance(command, SetResult):
            return Update([StatusChanged(game=self._game, status="finished", result=command.result)])
        return Update([StatusChanged(game=self._game, status="playing")])
