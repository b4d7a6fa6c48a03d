"""The model `human`, which predicts the moves that people of a given rating play."""

from collections.abc import Sequence
from pathlib import Path

import chess
import numpy as np

from ...runtime import WEIGHTS
from ..encoding import Pace
from ..model import LINE_PLIES, Prediction, chances_from, final_chances, rating_pairs
from .features import TacticalFeatures
from .heads import (
    HEADS_FILE,
    PROMOTION_LOGITS,
    Shortlist,
    context_features,
    load_heads,
    log_softmax,
    promotion_rows,
    promotions_of,
    run_head,
)
from .mate_term import MATE_WEIGHTS, favour_mates
from .mates import quickest_mates
from .transformer import HumanTrunk, TrunkOutput


class HumanModel:
    """A MoveModel made of a transformer, called the trunk, which small heads and a search for mates correct.

    `weights` is a folder that `boardcast train human` wrote. Ratings are clamped to 600 to 2800.
    """

    name = "human"

    def __init__(self, weights: Path | None = None) -> None:
        folder = weights or WEIGHTS
        self._heads = load_heads(folder / HEADS_FILE)
        self._trunk = HumanTrunk(folder, self._heads["nudges"])

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        pairs = rating_pairs(ratings, opponent, pace)
        features = TacticalFeatures(board)
        mates = quickest_mates(board) if MATE_WEIGHTS in self._heads else None
        result = final_chances(board)

        predictions: list[Prediction] = []
        for pair, output in zip(pairs, self._trunk.run_each(board, pairs, pace), strict=True):
            moves = self._move_probabilities(features, output, context_features(features, pair, pace))
            if mates is not None:
                moves = favour_mates(self._heads[MATE_WEIGHTS], board, mates, moves, pair[0], pace)
            chances = chances_from(board, output.result) if result is None else result
            predictions.append(Prediction(_ranked(moves), chances))
        return predictions

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        """Return each player's likeliest move in turn."""
        board = board.copy()
        if opponent is None:
            opponent = rating

        line: list[chess.Move] = []
        while len(line) < LINE_PLIES and not board.is_game_over():
            likeliest = next(iter(self.probabilities(board, rating, opponent=opponent, pace=pace)))
            line.append(likeliest)
            board.push(likeliest)
            rating, opponent = opponent, rating
        return line

    def probabilities(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> dict[chess.Move, float]:
        """Return every legal move's probability, the likeliest first."""
        return self.ladder(board, [rating], opponent=opponent, pace=pace)[0]

    def ladder(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[dict[chess.Move, float]]:
        """Return `probabilities` at each of several ratings."""
        return [prediction.moves for prediction in self.predict(board, ratings, opponent=opponent, pace=pace)]

    def _move_probabilities(
        self, features: TacticalFeatures, output: TrunkOutput, context: list[float]
    ) -> dict[chess.Move, float]:
        if not features.moves:
            return {}

        shortlist = Shortlist.of(features, output, context)
        corrections = run_head(self._heads, "choice", shortlist.rows)
        logits = log_softmax(shortlist.logits + corrections[shortlist.places])
        probabilities = dict(zip(features.moves, np.exp(logits).tolist(), strict=True))

        # Divide each promotion's probability among the four pieces.
        for move in features.moves:
            if move.promotion:
                rows = promotion_rows(features, move, context)
                piece_logits = PROMOTION_LOGITS + run_head(self._heads, "promotion", rows)
                by_piece = probabilities[move] * np.exp(log_softmax(piece_logits))
                probabilities.update(zip(promotions_of(move), by_piece.tolist(), strict=True))

        return probabilities


def _ranked(probabilities: dict[chess.Move, float]) -> dict[chess.Move, float]:
    """Sort moves with the likeliest first, and scale their probabilities to add up to 1."""
    total = sum(probabilities.values())
    ranked = sorted(probabilities, key=lambda move: -probabilities[move])
    return {move: probabilities[move] / total for move in ranked}
