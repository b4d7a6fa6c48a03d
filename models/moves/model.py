"""What every move model can do."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import chess

from ...game.advice import Chances, Evaluation
from .encoding import Pace

LINE_PLIES = 4


@dataclass(frozen=True)
class Prediction:
    moves: dict[chess.Move, float]
    """Every legal move, the likeliest first; none if there is none."""
    chances: Chances


class MoveModel(Protocol):
    """Safe to share between threads, and equal calls give equal answers. It never changes a board that it is given.

    A board's move stack is its history. The opponent is of the mover's rating unless one is named.
    """

    name: str

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        """One for each of the mover's ratings."""
        ...

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """LINE_PLIES legal moves, or fewer if the game ends first."""
        ...


class Evaluator(Protocol):
    def evaluate(self, board: chess.Board) -> Evaluation: ...


def final_chances(board: chess.Board) -> Chances | None:
    """The result, if the rules have ended the game."""
    if not (outcome := board.outcome()):
        return None
    winner = outcome.winner
    return Chances(white=float(winner == chess.WHITE), draw=float(winner is None), black=float(winner == chess.BLACK))
