"""A position's legal moves as arrays, so that a reading can score all of them at once."""

from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import chess
import numpy as np

from ..reading import EMPTY, Cells, Floats, cells_of
from . import costs

CACHED_POSITIONS = 1024
"""How many positions' tables are cached, for all boards together."""


class MoveTable(NamedTuple):
    """What each legal move does to the squares.

    `before` and `after` have four entries for each move. An entry is `square * 13 + class`, in board order, which is
    an index into a flat score table. For a simple move, the first two are its source and its target. Entries that a
    move does not need are the same before and after.
    """

    moves: list[chess.Move]
    before: Cells
    after: Cells
    costs: Floats
    """Nats for each move, on top of the cost that all moves have."""


NO_MOVES = MoveTable([], np.zeros((0, 4), int), np.zeros((0, 4), int), np.zeros(0))


@dataclass(frozen=True)
class _KeyedPosition:
    """A position that the cache compares by its key alone."""

    key: Hashable
    board: chess.Board = field(compare=False)
    cells: Cells = field(compare=False)


def move_table_of(key: Hashable, board: chess.Board, cells: Cells) -> MoveTable:
    """A position's table, cached by `key`, which must differ between positions whose legal moves differ."""
    return _build_table(_KeyedPosition(key, board, cells))


@lru_cache(CACHED_POSITIONS)
def _build_table(position: _KeyedPosition) -> MoveTable:
    board = position.board
    cells = position.cells
    # After an ignored check the king could be captured, which nobody does.
    moves = list(board.generate_legal_moves(to_mask=chess.BB_ALL & ~board.kings))
    if not moves:
        return NO_MOVES

    rows = [(move.from_square ^ 56, move.to_square ^ 56, move.promotion or chess.PAWN) for move in moves]
    sources, targets, promotions = np.array(rows).T
    squares = np.stack([sources, targets, sources, sources], 1)
    new_classes = cells[squares].astype(int)
    new_classes[:, 0] = EMPTY
    new_classes[:, 1] = cells[sources] + promotions - chess.PAWN
    extra_costs = costs.KNIGHT_PROMOTION * (promotions == chess.KNIGHT)
    extra_costs += costs.OTHER_UNDERPROMOTION * ((promotions == chess.BISHOP) | (promotions == chess.ROOK))

    # Castling and en passant change more than two squares, so those moves are played out.
    en_passant = -1 if board.ep_square is None else board.ep_square ^ 56
    is_along_rank = sources // 8 == targets // 8
    is_king_move = cells[sources] % 6 == 0
    for index in np.flatnonzero((targets == en_passant) | (is_king_move & is_along_rank)):
        move = moves[index]
        if not (board.is_castling(move) or board.is_en_passant(move)):
            continue
        played = board.copy(stack=False)
        played.push(move)
        cells_after = cells_of(played)
        touched = np.flatnonzero(cells_after != cells)
        padding = np.flatnonzero(cells_after == cells)[: 4 - len(touched)]
        squares[index] = np.r_[touched, padding]
        new_classes[index] = cells_after[squares[index]]
        if board.is_castling(move):
            extra_costs += costs.HALF_CASTLING * (np.isin(sources, touched) & is_along_rank)
            extra_costs[index] = -np.inf  # Castling itself ends up at 0, even after the other castling adds to it.

    return MoveTable(moves, squares * 13 + cells[squares], squares * 13 + new_classes, np.maximum(extra_costs, 0))
