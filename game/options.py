"""A position's legal moves as arrays, so that one reading scores them all at once."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import chess
import numpy as np

from .reading import EMPTY, Cells, Floats, cells_of

UNDER_PROMOTION_COSTS = {chess.KNIGHT: 2.5, chess.BISHOP: 4.2, chess.ROOK: 4.2}
"""One look at its kind can make a knight. A queen is often misread as a bishop, or is an upturned rook."""
HALF_CASTLING_COST = 2.5
"""For a king or rook that steps along its rank when it could castle: more often that is castling, half seen."""
REMEMBERED_POSITIONS = 1024


class Options(NamedTuple):
    """For each move, the four (square, class) pairs that it ends and begins, as square * 13 + class.

    For a plain move the first two are its source and its target. Unused pairs are the same before and after.
    """

    moves: list[chess.Move]
    before: Cells
    after: Cells
    costs: Floats


NO_OPTIONS = Options([], np.zeros((0, 4), int), np.zeros((0, 4), int), np.zeros(0))


@dataclass(frozen=True)
class _Position:
    key: Hashable
    board: chess.Board = field(compare=False)
    cells: Cells = field(compare=False)


def options_of(key: Hashable, board: chess.Board, cells: Cells) -> Options:
    """`key` must differ wherever the legal moves do."""
    return _options(_Position(key, board, cells))


@lru_cache(REMEMBERED_POSITIONS)
def _options(position: _Position) -> Options:
    board, cells = position.board, position.cells
    # After an ignored check the king could be taken, which nobody does.
    moves = list(board.generate_legal_moves(to_mask=chess.BB_ALL & ~board.kings))
    if not moves:
        return NO_OPTIONS
    source, target, promotion = np.array([(m.from_square ^ 56, m.to_square ^ 56, m.promotion or 1) for m in moves]).T
    squares = np.stack([source, target, source, source], 1)
    new = cells[squares].astype(int)
    new[:, 0], new[:, 1] = EMPTY, cells[source] + promotion - 1
    costs = np.array([UNDER_PROMOTION_COSTS.get(kind, 0.0) for kind in promotion.tolist()])
    en_passant = -1 if board.ep_square is None else board.ep_square ^ 56
    for index in np.flatnonzero((target == en_passant) | ((cells[source] % 6 == 0) & (source // 8 == target // 8))):
        if board.is_castling(move := moves[index]) or board.is_en_passant(move):
            played = board.copy(stack=False)
            played.push(move)
            after = cells_of(played)
            touched = np.flatnonzero(after != cells)
            spare = np.flatnonzero(after == cells)[: 4 - len(touched)]
            squares[index] = np.r_[touched, spare]
            new[index] = after[squares[index]]
            if board.is_castling(move):
                costs += HALF_CASTLING_COST * (np.isin(source, touched) & (source // 8 == target // 8))
                costs[index] = -np.inf
    return Options(moves, squares * 13 + cells[squares], squares * 13 + new, np.maximum(costs, 0))
