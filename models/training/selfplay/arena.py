"""Many games played side by side, so that the network judges the leaves of all of them in one run."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import chess

from ...moves.search.planes import encode
from ...moves.search.searcher import Searcher
from ...moves.search.tree import FIFTY_MOVES, Tree

GAMES_AT_ONCE = 50
OPENING_PLIES = 8
HOPELESS, HOPELESS_PLIES = 0.65, 6
"""Where games are called early, one is over when both sides have found so large a value for so long."""
LONGEST_CALLED_GAME = 200


@dataclass(eq=False)
class Game:
    board: chess.Board
    white: "Player"
    black: "Player"
    values: list[float] = field(default_factory=list)
    """For White, as each search found."""
    score: float | None = None
    """White's, once it is over."""

    def mover(self) -> "Player":
        return self.white if self.board.turn == chess.WHITE else self.black


class Player(Protocol):
    def choose(self, games: Sequence[Game]) -> list[chess.Move]:
        """A move for each. It is given all the running games in which it is to move."""
        ...


class SearchPlayer:
    """Keeps each game's tree from move to move. `simulations` counts those that were kept."""

    def __init__(self, searcher: Searcher, simulations: int) -> None:
        self._searcher, self._simulations = searcher, simulations
        self._trees = dict[Game, tuple[Tree, int]]()

    def choose(self, games: Sequence[Game]) -> list[chess.Move]:
        self._trees = {game: kept for game, kept in self._trees.items() if game.score is None}
        trees = [self._tree(game) for game in games]
        self._searcher.grow(trees, self._simulations, at_once=1)
        for game, tree in zip(games, trees, strict=True):
            game.values.append(tree.value() if game.board.turn == chess.WHITE else -tree.value())
        return [self._pick(game, tree) for game, tree in zip(games, trees, strict=True)]

    def _pick(self, game: Game, tree: Tree) -> chess.Move:
        return tree.best()

    def _tree(self, game: Game) -> Tree:
        history = game.board.move_stack
        tree, seen = self._trees.get(game) or (Tree(game.board), len(history))
        for move in history[seen:]:
            tree.advance(move)
        self._trees[game] = tree, len(history)
        return tree


class Tally(NamedTuple):
    wins: int
    draws: int
    losses: int

    @property
    def score(self) -> float:
        return (self.wins + self.draws / 2) / sum(self)

    @property
    def error(self) -> float:
        """The standard error of the score."""
        return math.sqrt(max((self.wins + self.draws / 4) / sum(self) - self.score**2, 0) / sum(self))

    def __str__(self) -> str:
        return f"+{self.wins} ={self.draws} -{self.losses}"


def openings(searcher: Searcher, count: int, chance: random.Random) -> list[chess.Board]:
    """Varied, since each move is drawn from the network's priors. A move that ends the game is taken back."""
    boards = [chess.Board() for _ in range(count)]
    for _ in range(OPENING_PLIES):
        legal = [list(board.legal_moves) for board in boards]
        verdicts = searcher.judge([encode(board, moves) for board, moves in zip(boards, legal, strict=True)])
        for board, moves, (priors, _) in zip(boards, legal, verdicts, strict=True):
            board.push(chance.choices(moves, priors.tolist())[0])
            if _score_by_the_rules(board) is not None:
                board.pop()
    return boards


def play(games: Sequence[Game], *, call_early: bool) -> None:
    """To the end. A threefold repetition or fifty moves is a draw at once."""
    waiting, running = list(games), list[Game]()
    while waiting or running:
        while waiting and len(running) < GAMES_AT_ONCE:
            running.append(waiting.pop(0))
        player = running[0].mover()
        turn = [game for game in running if game.mover() is player]
        for game, move in zip(turn, player.choose(turn), strict=True):
            game.board.push(move)
            game.score = _score_by_the_rules(game.board)
            if call_early and game.score is None:
                game.score = _score_as_called(game)
        running = [game for game in running if game.score is None]


def match(player: Player, opponent: Player, starts: Sequence[chess.Board], *, call_early: bool) -> Tally:
    """Two games from each start, one with either colour. The tally is the first player's."""
    games = [Game(start.copy(), *sides) for start in starts for sides in ((player, opponent), (opponent, player))]
    play(games, call_early=call_early)
    draws = sum(game.score == 0.5 for game in games)
    wins = sum(game.score == (1 if game.white is player else 0) for game in games)
    return Tally(wins, draws, len(games) - wins - draws)


def _score_by_the_rules(board: chess.Board) -> float | None:
    if board.is_checkmate():
        return float(board.turn == chess.BLACK)
    drawn = board.halfmove_clock >= FIFTY_MOVES or board.is_repetition() or board.is_game_over()
    return 0.5 if drawn else None


def _score_as_called(game: Game) -> float | None:
    recent = game.values[-HOPELESS_PLIES:]
    if len(recent) == HOPELESS_PLIES and (min(recent) > HOPELESS or max(recent) < -HOPELESS):
        return float(recent[0] > 0)
    return 0.5 if game.board.ply() >= LONGEST_CALLED_GAME else None
