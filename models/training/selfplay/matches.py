"""Plays many games side by side, so that the network evaluates the leaves of all of them in one batch."""

import math
import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import chess

from ...moves.mcts.batch_search import BatchSearch
from ...moves.mcts.planes import encode
from ...moves.mcts.rules import FIFTY_MOVES
from ...moves.mcts.tree import MctsTree

PARALLEL_GAMES = 50
OPENING_PLIES = 8
DECISIVE_VALUE = 0.65
DECISIVE_PLIES = 6
"""With adjudication, a game is over once both sides' searches have found DECISIVE_VALUE for this many plies."""
MAX_ADJUDICATED_PLIES = 200
"""With adjudication, a game of this many plies is drawn."""


@dataclass(eq=False)
class MatchGame:
    """One game of a match, in progress or finished."""

    board: chess.Board
    white: "MatchPlayer"
    black: "MatchPlayer"
    values: list[float] = field(default_factory=list)
    """The value that each search found, for White."""
    score: float | None = None
    """White's score, once the game is over."""

    def mover(self) -> "MatchPlayer":
        return self.white if self.board.turn == chess.WHITE else self.black


class MatchPlayer(Protocol):
    """Anything that can choose moves in many games at once."""

    def choose(self, games: Sequence[MatchGame]) -> list[chess.Move]:
        """Return a move for each game. It is given all the running games in which it is to move."""
        ...


class SearchPlayer:
    """Plays by tree search, and keeps each game's tree from move to move. `simulations` includes those kept."""

    def __init__(self, searcher: BatchSearch, simulations: int) -> None:
        self._searcher = searcher
        self._simulations = simulations
        self._trees: dict[MatchGame, tuple[MctsTree, int]] = {}

    def choose(self, games: Sequence[MatchGame]) -> list[chess.Move]:
        self._trees = {game: kept for game, kept in self._trees.items() if game.score is None}
        trees = [self._tree(game) for game in games]
        self._searcher.grow(trees, self._simulations, at_once=1)
        for game, tree in zip(games, trees, strict=True):
            game.values.append(tree.value() if game.board.turn == chess.WHITE else -tree.value())
        return [tree.best() for tree in trees]

    def _tree(self, game: MatchGame) -> MctsTree:
        """Return the game's tree, advanced to its current position."""
        history = game.board.move_stack
        if game in self._trees:
            tree, known_plies = self._trees[game]
        else:
            tree = MctsTree(game.board)
            known_plies = len(history)

        for move in history[known_plies:]:
            tree.advance(move)

        self._trees[game] = tree, len(history)
        return tree


class MatchScore(NamedTuple):
    """One player's wins, draws and losses in a match."""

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


def openings(searcher: BatchSearch, count: int, rng: random.Random, plies: int = OPENING_PLIES) -> list[chess.Board]:
    """Return varied openings, each move drawn from the network's priors. A move that ends the game is taken back."""
    boards = [chess.Board() for _ in range(count)]
    for _ in range(plies):
        legal = [list(board.legal_moves) for board in boards]
        evaluations = searcher.evaluate_batch(
            [encode(board, moves) for board, moves in zip(boards, legal, strict=True)]
        )
        for board, moves, (priors, _) in zip(boards, legal, evaluations, strict=True):
            board.push(rng.choices(moves, priors.tolist())[0])
            if _score_by_rules(board) is not None:
                board.pop()

    return boards


def play(games: Sequence[MatchGame], *, adjudicate: bool) -> None:
    """Play games to their end.

    A threefold repetition or fifty moves is a draw at once. With `adjudicate`, decided and very long games
    are adjudicated.
    """
    waiting = list(games)
    running: list[MatchGame] = []
    while waiting or running:
        while waiting and len(running) < PARALLEL_GAMES:
            running.append(waiting.pop(0))
        player = running[0].mover()
        to_move = [game for game in running if game.mover() is player]
        for game, move in zip(to_move, player.choose(to_move), strict=True):
            game.board.push(move)
            game.score = _score_by_rules(game.board)
            if adjudicate and game.score is None:
                game.score = _adjudicated_score(game)
        running = [game for game in running if game.score is None]


def match(player: MatchPlayer, opponent: MatchPlayer, starts: Sequence[chess.Board], *, adjudicate: bool) -> MatchScore:
    """Play two games from each start, one with each colour, and return the first player's score."""
    games = [MatchGame(start.copy(), *sides) for start in starts for sides in ((player, opponent), (opponent, player))]
    play(games, adjudicate=adjudicate)
    draws = sum(game.score == 0.5 for game in games)
    wins = sum(game.score == (1 if game.white is player else 0) for game in games)
    return MatchScore(wins, draws, len(games) - wins - draws)


def _score_by_rules(board: chess.Board) -> float | None:
    """Return White's score if the game is over, and otherwise None."""
    if board.is_checkmate():
        return float(board.turn == chess.BLACK)
    drawn = board.halfmove_clock >= FIFTY_MOVES or board.is_repetition() or board.is_game_over()
    return 0.5 if drawn else None


def _adjudicated_score(game: MatchGame) -> float | None:
    """Return White's score if the game can be adjudicated, and otherwise None."""
    recent = game.values[-DECISIVE_PLIES:]
    if len(recent) == DECISIVE_PLIES and (min(recent) > DECISIVE_VALUE or max(recent) < -DECISIVE_VALUE):
        return float(recent[0] > 0)
    return 0.5 if game.board.ply() >= MAX_ADJUDICATED_PLIES else None
