"""Games of a network against itself, as examples to learn from."""

import random
from collections import defaultdict

import chess

from ...moves.search.planes import Encoded, encode
from ...moves.search.searcher import Searcher
from ...moves.search.tree import Tree
from .arena import Game, SearchPlayer, openings, play
from .examples import Example, Examples

EXPLORING_PLIES = 30
"""Until then a move is drawn from the improved policy, so that games differ. Afterwards the best is played."""
HINDSIGHT = 0.6
"""The lambda of TD(lambda): how much of a position's value comes from what followed, rather than its own search."""


class _Pupil(SearchPlayer):
    def __init__(self, searcher: Searcher, simulations: int, chance: random.Random) -> None:
        super().__init__(searcher, simulations)
        self._chance = chance
        self.notes = defaultdict[Game, list[tuple[Encoded, list[float]]]](list)

    def _pick(self, game: Game, tree: Tree) -> chess.Move:
        policy = tree.policy()
        moves, shares = list(policy), list(policy.values())
        self.notes[game].append((encode(game.board, moves), shares))
        return self._chance.choices(moves, shares)[0] if game.board.ply() < EXPLORING_PLIES else tree.best()


def practise(searcher: Searcher, count: int, simulations: int, chance: random.Random) -> Examples:
    pupil = _Pupil(searcher, simulations, chance)
    games = [Game(board, pupil, pupil) for board in openings(searcher, count, chance)]
    play(games, call_early=True)
    examples = list[Example]()
    for game in games:
        # A game that was called has no better verdict than its last search.
        value = game.values[-1] if game.score != 0.5 else 0.0
        for (position, shares), found in zip(reversed(pupil.notes[game]), reversed(game.values), strict=True):
            game.board.pop()
            value = HINDSIGHT * value + (1 - HINDSIGHT) * found
            examples.append(Example(position, shares, value if game.board.turn == chess.WHITE else -value))
    return Examples.of(examples)
