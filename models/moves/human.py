"""The moves that people of a given rating play."""

import math
from collections.abc import Sequence
from pathlib import Path

import chess
import numpy as np

from ...game.advice import Chances
from ...game.errors import BoardcastError
from ..runtime import WEIGHTS, open_network
from .encoding import PACES, Pace, encode_history, move_index
from .model import LINE_PLIES, Prediction

PROMOTION_SHARES = {chess.QUEEN: 0.97, chess.ROOK: 0.016, chess.KNIGHT: 0.01, chess.BISHOP: 0.004}
"""The network names only a move's two squares, so its promotions are shared out as players choose them."""


class HumanModel:
    """Safe to share between threads. It never changes the boards that it is given."""

    name = "human"

    def __init__(self, weights: Path | None = None) -> None:
        self._network = open_network((weights or WEIGHTS) / "human.onnx")

    def probabilities(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> dict[chess.Move, float]:
        """Every legal move, the likeliest first; none if there is none.

        The board's move stack is its history, which is worth giving. The opponent is of the same rating unless one
        is named. Ratings outside 600 to 2800 count as the nearer of the two.
        """
        return self.ladder(board, [rating], opponent=opponent, pace=pace)[0]

    def ladder(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[dict[chess.Move, float]]:
        """`probabilities` at each of several ratings, in one run of the network."""
        return [prediction.moves for prediction in self.predict(board, ratings, opponent=opponent, pace=pace)]

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        board, line, other = board.copy(), list[chess.Move](), rating if opponent is None else opponent
        while len(line) < LINE_PLIES and not board.is_game_over():
            line.append(next(iter(self.probabilities(board, rating, opponent=other, pace=pace))))
            board.push(line[-1])
            rating, other = other, rating
        return line

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        pairs = [(rating, rating if opponent is None else opponent) for rating in ratings]
        if not all(math.isfinite(rating) for pair in pairs for rating in pair):
            raise BoardcastError("a rating must be a finite number")
        if pace not in PACES:
            raise BoardcastError(f"the pace must be one of {', '.join(PACES)}")
        moves = list(board.legal_moves)
        if not pairs:
            return []
        inputs = {
            "boards": np.tile(encode_history(board), (len(pairs), 1, 1)),
            "ratings": np.array(pairs, np.float32),
            "pace": np.full(len(pairs), PACES.index(pace), np.int64),
        }
        logits, results = (np.asarray(output, np.float64) for output in self._network.run(None, inputs))
        shares = np.array([PROMOTION_SHARES[move.promotion] if move.promotion else 1.0 for move in moves])
        odds = np.exp(logits[:, [move_index(board, move) for move in moves]]) * shares
        ends = np.exp(results if board.turn == chess.BLACK else results[:, ::-1])
        return [
            Prediction({moves[i]: float(row[i]) for i in np.argsort(-row)}, Chances(white=w, draw=d, black=b))
            for row, (w, d, b) in zip(odds / odds.sum(1, keepdims=True), ends / ends.sum(1, keepdims=True), strict=True)
        ]
