"""Makes the heads' training examples: the trunk's outputs and a position's features, with what the person played."""

import random
from collections.abc import Iterable, Iterator

import chess
import numpy as np

from ...moves.human.features import TacticalFeatures
from ...moves.human.heads import (
    PROMOTION_LOGITS,
    PROMOTIONS,
    SHORTLIST_SIZE,
    Shortlist,
    context_features,
    promotion_rows,
)
from ...moves.human.mate_term import MATE_WEIGHTS, MIN_PROBABILITY, mate_features
from ...moves.human.model import HumanModel
from ...moves.human.transformer import Floats, HumanTrunk
from .rated_games import RatedGame
from .sampling import GameReservoir, mate_positions, sample_positions

HeadExample = tuple[str, Floats, Floats, Floats]
"""A head's name, its feature rows, the logits that it corrects, and the target shares times the example's weight."""


def choice_examples(trunk: HumanTrunk, games: Iterable[RatedGame], rng: random.Random) -> Iterator[HeadExample]:
    """Yield examples for the head that chooses a move, from a few positions of each game."""
    for sample in sample_positions(games, rng):
        game, board, played = sample
        facts = TacticalFeatures(board)
        (output,) = trunk.run_each(board, [sample.ratings], game.pace)
        shortlist = Shortlist.of(facts, output, context_features(facts, sample.ratings, game.pace))
        # The shortlist has every promotion as one to a queen.
        promotion = chess.QUEEN if played.promotion else None
        listed = chess.Move(played.from_square, played.to_square, promotion)
        index = shortlist.places[facts.moves.index(listed)]
        yield "choice", shortlist.rows, shortlist.by_place(), _one_hot(index, SHORTLIST_SIZE + 1)


def mate_examples(model: HumanModel, games: Iterable[RatedGame]) -> Iterator[HeadExample]:
    """Yield examples for the mate term, which `model` must not have yet. The choice is a mate or any other move."""
    for position, mates in mate_positions(games):
        game, board, played = position
        rating, opponent = position.ratings
        probabilities = model.probabilities(board, rating, opponent=opponent, pace=game.pace)
        probability = sum(probabilities[move] for move in mates.moves)
        features = mate_features(board, mates, probability, rating, game.pace)
        rows = np.stack([features, np.zeros_like(features)])
        logits = np.log(np.maximum([probability, 1 - probability], MIN_PROBABILITY), dtype=np.float32)
        yield MATE_WEIGHTS, rows, logits, _one_hot(0 if played in mates.moves else 1, 2)


class PromotionSampler:
    """Samples games with promotions from a stream.

    Under-promotions are so rare that they get a reservoir of their own.
    """

    def __init__(self, max_games: int, seed: int) -> None:
        self._queens = GameReservoir(max_games, seed)
        self._under_promotions = GameReservoir(max_games, seed)

    def watch(self, games: Iterable[RatedGame]) -> Iterator[RatedGame]:
        """Yield the games unchanged, sampling them on the way."""
        for game in games:
            promotions = game.san.count("=")
            if promotions > game.san.count("=Q"):
                self._under_promotions.offer(game)
            elif promotions:
                self._queens.offer(game)
            yield game

    def examples(self) -> Iterator[HeadExample]:
        """Yield examples for the promotion head, each weighted by the number of games that it stands for."""
        for reservoir in (self._queens, self._under_promotions):
            for game in reservoir.kept:
                board = chess.Board()
                for move in game.moves():
                    if move.promotion:
                        facts = TacticalFeatures(board)
                        rows = promotion_rows(facts, move, context_features(facts, game.ratings(board.turn), game.pace))
                        chosen = _one_hot(PROMOTIONS.index(move.promotion), len(PROMOTIONS))
                        weight = np.float32(reservoir.seen / len(reservoir.kept))
                        yield "promotion", rows, PROMOTION_LOGITS, chosen * weight
                    board.push(move)


def _one_hot(index: int, size: int) -> Floats:
    return np.eye(size, dtype=np.float32)[index]
