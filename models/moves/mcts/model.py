"""The model `search`, which gives the best line and the winning chances with no engine installed."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import chess

from ....game.advice import Chances, Evaluation
from ..encoding import Pace
from ..model import LINE_PLIES, Prediction, final_chances
from ..notation import named_line
from .batch_search import BatchSearch
from .tree import MctsTree
from .values import calibrated, centipawns_of, chance_of_winning

SIMULATIONS = 256
LINE_DIVISOR = 8
"""Each later move of a line is chosen after the first move's simulations divided by this, at the least."""
CACHED_POSITIONS = 64
"""Advice asks three things about one position, and the cache lets one search answer them all."""


class _SearchResult(NamedTuple):
    moves: dict[chess.Move, float]
    line: list[chess.Move]
    chances: Chances
    centipawns: int | None
    mate: int | None


class SearchModel:
    """A MoveModel that looks for the best move, and so ignores ratings and pace.

    A move's probability is its share of the simulations. `weights` is an ONNX file, or the folder
    that training wrote.
    """

    name = "search"

    def __init__(self, weights: Path | None = None) -> None:
        self._searcher = BatchSearch(weights)
        self._cached_search = lru_cache(CACHED_POSITIONS)(self._search)

    def predict(
        self, board: chess.Board, ratings: Sequence[float], *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[Prediction]:
        result = self._result(board)
        return [Prediction(dict(result.moves), result.chances) for _ in ratings]

    def line(
        self, board: chess.Board, rating: float, *, opponent: float | None = None, pace: Pace = "rapid"
    ) -> list[chess.Move]:
        return self._result(board).line[:LINE_PLIES]

    def evaluate(self, board: chess.Board, simulations: int = SIMULATIONS) -> Evaluation:
        """Evaluate a position. A reported mate is forced, and its line runs to the end, but a quicker may exist."""
        result = self._result(board, simulations)
        return Evaluation(
            score=round(result.chances.white + result.chances.draw / 2, 4),
            centipawns=result.centipawns,
            mate=result.mate,
            line=named_line(board, result.line),
            source=self.name,
        )

    def _result(self, board: chess.Board, simulations: int = SIMULATIONS) -> _SearchResult:
        board = board.copy(stack=board.halfmove_clock)  # A repetition cannot reach further back.
        result = self._cached_search(board.root().fen(), tuple(board.move_stack), board.chess960, simulations)

        final = final_chances(board)
        if final is None:
            return result
        if board.is_checkmate():
            return _SearchResult(result.moves, [], final, centipawns=None, mate=0)
        return _SearchResult(result.moves, [], final, centipawns=0, mate=None)

    def _search(self, fen: str, history: tuple[chess.Move, ...], chess960: bool, simulations: int) -> _SearchResult:
        board = chess.Board(fen, chess960=chess960)
        for move in history:
            board.push(move)
        tree = MctsTree(board)
        self._searcher.grow([tree], simulations)

        root = tree.root
        moves = tree.visit_shares() if root.moves else {}
        sign = 1 if board.turn == chess.WHITE else -1
        white_value = sign * tree.value()

        if root.proof is None:
            white = chance_of_winning(white_value)
            black = chance_of_winning(-white_value)
        else:
            white = float(white_value > 0)
            black = float(white_value < 0)
        chances = Chances(white=white, draw=1 - white - black, black=black)

        if root.proof:  # A forced mate, for either side.
            centipawns = None
            mate = sign * root.proof * ((root.plies_to_mate + 1) // 2)
        else:
            centipawns = calibrated(centipawns_of(white_value))
            mate = None

        plies = max(LINE_PLIES, root.plies_to_mate)
        line = self._principal_variation(tree, board, plies, max(1, simulations // LINE_DIVISOR))
        return _SearchResult(moves, line, chances, centipawns, mate)

    def _principal_variation(
        self, tree: MctsTree, board: chess.Board, plies: int, simulations: int
    ) -> list[chess.Move]:
        """Play the best moves on the tree and the board, and return them."""
        line: list[chess.Move] = []
        while len(line) < plies and not board.is_game_over():
            self._searcher.grow([tree], simulations)
            move = tree.best()
            line.append(move)
            tree.advance(move)
            board.push(move)
        return line
