"""The interface of a move model, and helpers that the models share."""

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
    """What a model expects in one position, at one rating."""

    moves: dict[chess.Move, float]
    """Every legal move's probability, the likeliest first."""
    chances: Chances


class MoveModel(Protocol):
    """Predicts moves. Threads may share it, equal calls give equal results, and it never changes a board.

    A board's move stack is its history. The opponent has the mover's rating unless one is given.
    """

    name: str

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        """Return a prediction for each of the mover's ratings."""
        ...

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """Return the next LINE_PLIES legal moves, or fewer if the game ends first."""
        ...


class Evaluator(Protocol):
    """A model that can also evaluate a position."""

    def evaluate(self, board: chess.Board, simulations: int) -> Evaluation: ...


def final_chances(board: chess.Board) -> Chances | None:
    """Return the result as certain chances if the rules have ended the game, or else None."""
    outcome = board.outcome()
    if outcome is None:
        return None
    winner = outcome.winner
    return Chances(white=float(winner == chess.WHITE), draw=float(winner is None), black=float(winner == chess.BLACK))


def chances_from(board: chess.Board, logits: NDArray[np.floating]) -> Chances:
    """Convert logits of the mover's loss, draw and win. A side with too little material to mate cannot win."""
    probabilities = np.exp(logits - np.logaddexp.reduce(logits))
    # Rounding down keeps the two chances from adding up to more than 1.
    loss, _, win = (math.floor(1e4 * probability) / 1e4 for probability in probabilities)

    white, black = (win, loss) if board.turn == chess.WHITE else (loss, win)
    if board.has_insufficient_material(chess.WHITE):
        white = 0.0
    if board.has_insufficient_material(chess.BLACK):
        black = 0.0
    return Chances(white=white, draw=abs(round(1 - white - black, 4)), black=black)


def rating_pairs(ratings: Sequence[float], opponent: float | None, pace: Pace) -> list[tuple[float, float]]:
    """Pair each rating with the opponent's. Raises BoardcastError for bad arguments to `predict`."""
    pairs = [(rating, rating if opponent is None else opponent) for rating in ratings]
    if not all(math.isfinite(rating) for pair in pairs for rating in pair):
        raise BoardcastError("a rating must be a finite number")
    if pace not in PACES:
        raise BoardcastError(f"the pace must be one of {', '.join(PACES)}")
    return pairs
