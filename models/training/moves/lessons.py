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
    log_shares,
    promotion_rows,
    result_row,
    setting,
)
from ...moves.trunk import Floats, Glance, Trunk, is_bare
from .games import RatedGame
from .sampling import Moment, Reservoir, moments

BARE_SHARE = 0.3
"""Of the positions, how many are also shown with no history."""
UNCOUNTED_SHARE = 0.25
"""Of those, how many also lose their move counters, as a position from an editor does."""

Lesson = tuple[str, Floats, Floats, Floats]
"""A head, its rows, the logits that it corrects, and the shares that should come out, times the lesson's weight."""


def move_lessons(trunk: Trunk, games: Iterable[RatedGame], rng: random.Random) -> Iterator[Lesson]:
    for moment in moments(games, rng):
        game, board, played = moment
        facts, glance, scene, shortlist = _view(trunk, board, moment)
        listed = chess.Move(played.from_square, played.to_square, played.promotion and chess.QUEEN)
        place = shortlist.places[facts.moves.index(listed)]
        yield "choice", shortlist.rows, shortlist.by_place(shortlist.logits), _certain(place, SHORTLIST + 1)
        yield "result", result_row(glance, scene), glance.result, _certain(int(2 * game.score_of(board.turn)), 3)
        if rng.random() < BARE_SHARE and is_bare(bare := board.copy(stack=False)):
            if rng.random() < UNCOUNTED_SHARE:
                bare.halfmove_clock, bare.fullmove_number = 0, 1
            *_, shortlist = _view(trunk, bare, moment)
            taught = log_shares(glance.moves[facts.indices])
            yield "bare", shortlist.rows, shortlist.by_place(shortlist.logits), np.exp(shortlist.by_place(taught))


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


def _view(trunk: Trunk, board: chess.Board, moment: Moment) -> tuple[Facts, Glance, list[float], Shortlist]:
    facts, pace = Facts(board), moment.game.pace
    (glance,), scene = trunk.glances(board, [moment.ratings], pace), setting(facts, moment.ratings, pace)
    return facts, glance, scene, Shortlist.of(facts, glance, scene)


def _certain(place: int, places: int) -> Floats:
    return np.eye(places, dtype=np.float32)[place]
