"""Chooses which games and positions to train on, when there are more than there is time for."""

import heapq
import random
import zlib
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import chess

from ...moves.encoding import HISTORY
from ...moves.human.mates import ForcedMates, quickest_mates
from .rated_games import RatedGame

PLIES_PER_SAMPLE = 4
HOLD_OUT_ONE_IN = 32
RATING_BAND_EDGES = (1000, 1400, 1800, 2200)
SHARES = {
    "rapid": (2.0, 3.0, 3.0, 3.0, 2.0),
    "otb": (0.1, 0.4, 0.5, 0.5, 0.5),
    "blitz": (0.1,) * 5,
    "bullet": (0.03,) * 5,
}
"""The weight of each pace and rating band. Files are rich in middle ratings, but users ask for all of them."""


def is_held_out(game: RatedGame) -> bool:
    """Return whether a game is kept from the trunk, so that what corrects the trunk sees it as it is on new games."""
    return zlib.crc32(game.san.encode()) % HOLD_OUT_ONE_IN == 0


class GameReservoir:
    """A uniform sample of a stream of games of unknown length, by reservoir sampling."""

    def __init__(self, size: int, seed: int) -> None:
        self.kept: list[RatedGame] = []
        self.seen = 0
        self._size = size
        self._rng = random.Random(seed)

    def offer(self, game: RatedGame) -> None:
        self.seen += 1
        if len(self.kept) < self._size:
            self.kept.append(game)
        else:
            index = self._rng.randrange(self.seen)
            if index < self._size:
                self.kept[index] = game


def balanced_sample(games: Iterable[RatedGame], count: int, seed: int) -> list[RatedGame]:
    """Return `count` random games, in the proportions of SHARES as far as the games allow.

    A smaller count gives a prefix of what a larger one gives.
    """
    rng = random.Random(seed)
    heaps = defaultdict[tuple[str, int], list[tuple[float, int, RatedGame]]](list)
    for number, game in enumerate(games):
        kept = heaps[game.pace, bisect(RATING_BAND_EDGES, (game.white + game.black) / 2)]
        entry = (rng.random(), number, game)
        if len(kept) < count:
            heapq.heappush(kept, entry)
        else:
            heapq.heappushpop(kept, entry)

    ranked = [
        ((rank + 0.5) / SHARES[pace][band], number, game)
        for (pace, band), kept in heaps.items()
        for rank, (_, number, game) in enumerate(sorted(kept, reverse=True))
    ]
    return [game for _, _, game in heapq.nsmallest(count, ranked)]


def uniform_sample(games: Iterable[RatedGame], count: int, seed: int) -> list[RatedGame]:
    """Return `count` random games, or all of them in their order if there are no more."""
    reservoir = GameReservoir(count, seed)
    for game in games:
        reservoir.offer(game)
    return reservoir.kept


class PlayedPosition(NamedTuple):
    """A position of a rated game, and the move that was played in it."""

    game: RatedGame
    board: chess.Board
    played: chess.Move

    @property
    def ratings(self) -> tuple[int, int]:
        return self.game.ratings(self.board.turn)


def sample_positions(games: Iterable[RatedGame], rng: random.Random) -> Iterator[PlayedPosition]:
    """Yield a few positions of each game. Every ply is as likely as any other."""
    for game in games:
        board = chess.Board()
        for move in game.moves():
            if rng.random() < 1 / PLIES_PER_SAMPLE:
                yield PlayedPosition(game, board.copy(stack=max(board.halfmove_clock, HISTORY)), move)
            board.push(move)


def mate_positions(games: Iterable[RatedGame]) -> Iterator[tuple[PlayedPosition, ForcedMates]]:
    """Yield every position in which the mover can force mate in one or two, with the quickest mates."""
    for game in games:
        board = chess.Board()
        for move in game.moves():
            mates = quickest_mates(board)
            if mates is not None:
                yield PlayedPosition(game, board.copy(), move), mates
            board.push(move)
