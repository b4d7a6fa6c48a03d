"""What every move model can do."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import chess
import numpy as np
from numpy.typing import NDArray

from ...game.advice import Chances, Evaluation
from ...game.errors import BoardcastError
from .encoding import PACES, Pace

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


def chances_from(board: chess.Board, logits: NDArray[np.floating]) -> Chances:
    """From logits of the mover's loss, draw and win. A side with too little material to mate has no chance."""
    loss, _, win = (math.floor(1e4 * share) / 1e4 for share in np.exp(logits - np.logaddexp.reduce(logits)))
    white, black = (
        0.0 if board.has_insufficient_material(side) else win if side == board.turn else loss for side in chess.COLORS
    )
    return Chances(white=white, draw=abs(round(1 - white - black, 4)), black=black)


def rating_pairs(ratings: Sequence[float], opponent: float | None, pace: Pace) -> list[tuple[float, float]]:
    """Checks what `predict` was given, and pairs each rating with the opponent's."""
    pairs = [(rating, rating if opponent is None else opponent) for rating in ratings]
    if not all(math.isfinite(rating) for pair in pairs for rating in pair):
        raise BoardcastError("a rating must be a finite number")
    if pace not in PACES:
        raise BoardcastError(f"the pace must be one of {', '.join(PACES)}")
    return pairs
