"""Which games to learn from, when there are more than there is time for."""

import heapq
import random
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import chess

from ...moves.encoding import HISTORY
from .games import RatedGame

PLIES_PER_MOMENT = 12
BAND_EDGES = (1000, 1400, 1800, 2200)
SHARES = {
    "rapid": (2.0, 3.0, 3.0, 3.0, 2.0),
    "otb": (0.1, 0.4, 0.5, 0.5, 0.5),
    "blitz": (0.1,) * 5,
    "bullet": (0.03,) * 5,
}
"""By pace and band. Files are rich in the middle ratings, but the slider is used from end to end."""


class Reservoir:
    """An even sample of a stream of games of unknown length."""

    def __init__(self, size: int, seed: int) -> None:
        self.kept: list[RatedGame] = []
        self.seen = 0
        self._size, self._rng = size, random.Random(seed)

    def offer(self, game: RatedGame) -> None:
        self.seen += 1
        if len(self.kept) < self._size:
            self.kept.append(game)
        elif (place := self._rng.randrange(self.seen)) < self._size:
            self.kept[place] = game


def balanced(games: Iterable[RatedGame], count: int, seed: int) -> list[RatedGame]:
    """So many at random, by SHARES as far as the games allow. A smaller count gives the start of a larger one's."""
    rng, drawn = random.Random(seed), defaultdict[tuple[str, int], list[tuple[float, int, RatedGame]]](list)
    for number, game in enumerate(games):
        kept = drawn[game.pace, bisect(BAND_EDGES, (game.white + game.black) / 2)]
        (heapq.heappush if len(kept) < count else heapq.heappushpop)(kept, (rng.random(), number, game))
    turns = [
        ((rank + 0.5) / SHARES[pace][band], number, game)
        for (pace, band), kept in drawn.items()
        for rank, (_, number, game) in enumerate(sorted(kept, reverse=True))
    ]
    return [game for _, _, game in heapq.nsmallest(count, turns)]


class Moment(NamedTuple):
    game: RatedGame
    board: chess.Board
    played: chess.Move

    @property
    def ratings(self) -> tuple[int, int]:
        return self.game.ratings(self.board.turn)


def moments(games: Iterable[RatedGame], rng: random.Random) -> Iterator[Moment]:
    """A few positions of each game, every ply as likely as any other."""
    for game in games:
        board = chess.Board()
        for move in game.moves():
            if rng.random() < 1 / PLIES_PER_MOMENT:
                yield Moment(game, board.copy(stack=max(board.halfmove_clock, HISTORY)), move)
            board.push(move)
