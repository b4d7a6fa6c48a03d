"""The moves that people of a given rating play."""

from collections.abc import Sequence
from pathlib import Path

import chess
import numpy as np

from ..runtime import WEIGHTS
from .encoding import Pace
from .facts import Facts
from .heads import (
    HEADS_FILE,
    PROMOTION_LOGITS,
    Shortlist,
    correction,
    load_heads,
    log_shares,
    promotion_rows,
    promotions_of,
    setting,
)
from .model import LINE_PLIES, Prediction, chances_from, final_chances, rating_pairs
from .trunk import Glance, Trunk


class HumanModel:
    """A MoveModel. `weights` is a folder that `boardcast train human` wrote.

    Ratings outside 600 to 2800 count as the nearer of the two.
    """

    name = "human"

    def __init__(self, weights: Path | None = None) -> None:
        folder = weights or WEIGHTS
        self._heads = load_heads(folder / HEADS_FILE)
        self._trunk = Trunk(folder, self._heads["nudges"])

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        pairs = rating_pairs(ratings, opponent, pace)
        facts, final = Facts(board), final_chances(board)
        predictions = list[Prediction]()
        for pair, glance in zip(pairs, self._trunk.glances(board, pairs, pace), strict=True):
            moves = self._moves(facts, glance, setting(facts, pair, pace)) if facts.moves else {}
            predictions.append(Prediction(moves, final or chances_from(board, glance.result)))
        return predictions

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """Each player's likeliest move in turn."""
        board, line, other = board.copy(), list[chess.Move](), rating if opponent is None else opponent
        while len(line) < LINE_PLIES and not board.is_game_over():
            line.append(next(iter(self.probabilities(board, rating, opponent=other, pace=pace))))
            board.push(line[-1])
            rating, other = other, rating
        return line

    def probabilities(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> dict[chess.Move, float]:
        """Every legal move, the likeliest first; none if there is none."""
        return self.ladder(board, [rating], opponent=opponent, pace=pace)[0]

    def ladder(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[dict[chess.Move, float]]:
        """`probabilities` at each of several ratings."""
        return [prediction.moves for prediction in self.predict(board, ratings, opponent=opponent, pace=pace)]

    def _moves(self, facts: Facts, glance: Glance, scene: list[float]) -> dict[chess.Move, float]:
        shortlist = Shortlist.of(facts, glance, scene)
        shifts = correction(self._heads, "choice", shortlist.rows)
        logits = log_shares(shortlist.logits + shifts[shortlist.places])
        shares = dict(zip(facts.moves, np.exp(logits).tolist(), strict=True))
        for move in [move for move in shares if move.promotion]:
            pieces = PROMOTION_LOGITS + correction(self._heads, "promotion", promotion_rows(facts, move, scene))
            shares |= zip(promotions_of(move), (shares[move] * np.exp(log_shares(pieces))).tolist(), strict=True)
        total = sum(shares.values())
        return {move: shares[move] / total for move in sorted(shares, key=lambda move: -shares[move])}
