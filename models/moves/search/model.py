"""The best line and the winning chances, with no engine installed."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import chess

from ....game.advice import Chances, Evaluation
from ..encoding import Pace
from ..model import LINE_PLIES, Prediction, final_chances
from ..notation import named_line
from .searcher import Searcher
from .tree import Tree
from .values import centipawns_of, chance_of_winning

SIMULATIONS = 256
LINE_SIMULATIONS = 32
"""Each later move of a line rests on at least so many."""
REMEMBERED_POSITIONS = 64
"""Advice asks three things of one position, and one search answers them all."""


class Findings(NamedTuple):
    moves: dict[chess.Move, float]
    line: list[chess.Move]
    chances: Chances
    centipawns: int | None
    mate: int | None


class SearchModel:
    """A MoveModel that looks for the best move, and so ignores ratings and pace.

    A move's probability is its share of the search. `weights` is an ONNX file, or the folder that training wrote.
    """

    name = "search"

    def __init__(self, weights: Path | None = None) -> None:
        self._searcher = Searcher(weights)
        self._remembered = lru_cache(REMEMBERED_POSITIONS)(self._search)

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        found = self._findings(board)
        return [Prediction(dict(found.moves), found.chances) for _ in ratings]

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        return self._findings(board).line[:LINE_PLIES]

    def evaluate(self, board: chess.Board) -> Evaluation:
        """A mate that it reports is forced, and its line runs to the end, but there may be a quicker one."""
        found = self._findings(board)
        return Evaluation(
            score=round(found.chances.white + found.chances.draw / 2, 4),
            centipawns=found.centipawns,
            mate=found.mate,
            line=named_line(board, found.line),
            source=self.name,
        )

    def _findings(self, board: chess.Board) -> Findings:
        board = board.copy(stack=board.halfmove_clock)  # as far back as a repetition can reach
        found = self._remembered(board.root().fen(), tuple(board.move_stack), board.chess960)
        if chances := final_chances(board):
            mated = board.is_checkmate()
            return Findings(found.moves, [], chances, None if mated else 0, 0 if mated else None)
        return found

    def _search(self, fen: str, history: tuple[chess.Move, ...], chess960: bool) -> Findings:
        board = chess.Board(fen, chess960=chess960)
        for move in history:
            board.push(move)
        tree = Tree(board)
        self._searcher.grow([tree], SIMULATIONS)
        root, side = tree.root, 1 if board.turn == chess.WHITE else -1
        moves, value = tree.effort() if root.moves else {}, side * tree.value()
        mate = side * root.proof * ((root.mate + 1) // 2) if root.proof else None
        if root.proof is None:
            white, black = chance_of_winning(value), chance_of_winning(-value)
        else:
            white, black = float(value > 0), float(value < 0)
        chances = Chances(white=white, draw=1 - white - black, black=black)
        line = self._play_on(tree, board, max(LINE_PLIES, root.mate))
        return Findings(moves, line, chances, None if root.proof else centipawns_of(value), mate)

    def _play_on(self, tree: Tree, board: chess.Board, plies: int) -> list[chess.Move]:
        line = list[chess.Move]()
        while len(line) < plies and not board.is_game_over():
            self._searcher.grow([tree], LINE_SIMULATIONS)
            line.append(move := tree.best())
            tree.advance(move)
            board.push(move)
        return line
