"""What the heads learn from: the trunk's answers and the counted facts, beside what people really did."""

import random
from collections.abc import Iterable, Iterator

import chess
import numpy as np

from ...moves.facts import Facts
from ...moves.heads import (
    PROMOTION_LOGITS,
    PROMOTIONS,
    SHORTLIST,
    Shortlist,
    promotion_rows,
    setting,
)
from ...moves.trunk import Floats, Trunk
from .games import RatedGame
from .sampling import Reservoir, moments

Lesson = tuple[str, Floats, Floats, Floats]
"""A head, its rows, the logits that it corrects, and the shares that should come out, times the lesson's weight."""


def move_lessons(trunk: Trunk, games: Iterable[RatedGame], rng: random.Random) -> Iterator[Lesson]:
    for moment in moments(games, rng):
        game, board, played = moment
        facts, (glance,) = Facts(board), trunk.glances(board, [moment.ratings], game.pace)
        shortlist = Shortlist.of(facts, glance, setting(facts, moment.ratings, game.pace))
        listed = chess.Move(played.from_square, played.to_square, played.promotion and chess.QUEEN)
        place = shortlist.places[facts.moves.index(listed)]
        yield "choice", shortlist.rows, shortlist.by_place(), _certain(place, SHORTLIST + 1)


class Promotions:
    """Picks games with promotions out of a stream. So few are to less than a queen that those need a larger share."""

    def __init__(self, most: int, seed: int) -> None:
        self._queens, self._lesser = Reservoir(most, seed), Reservoir(most, seed)

    def watch(self, games: Iterable[RatedGame]) -> Iterator[RatedGame]:
        for game in games:
            if promotions := game.san.count("="):
                (self._lesser if promotions > game.san.count("=Q") else self._queens).offer(game)
            yield game

    def lessons(self) -> Iterator[Lesson]:
        """Each weighs as much as the games that it stands for."""
        for drawn in (self._queens, self._lesser):
            for game in drawn.kept:
                board = chess.Board()
                for move in game.moves():
                    if move.promotion:
                        facts = Facts(board)
                        rows = promotion_rows(facts, move, setting(facts, game.ratings(board.turn), game.pace))
                        chosen = _certain(PROMOTIONS.index(move.promotion), len(PROMOTIONS))
                        yield "promotion", rows, PROMOTION_LOGITS, chosen * np.float32(drawn.seen / len(drawn.kept))
                    board.push(move)


def _certain(place: int, places: int) -> Floats:
    return np.eye(places, dtype=np.float32)[place]
