"""Tables of how the pieces move, and the change of sides, for boards of `encoding.py`'s codes held in tensors."""

from functools import cache

import chess
import torch
from torch import Tensor

from ...moves.encoding import CASTLING_ROOK, CODES

MIRROR_RANKS = 56 * 64 + 56
"""XOR with this turns a move's index into the same move as the other side sees it."""
MIRROR_FILES = 7 * 64 + 7


@cache
def attack_table() -> Tensor:
    """Return codes x sources x targets: whether a piece attacks a square on an empty board."""
    table = torch.zeros(CODES, 64, 64, dtype=torch.bool)
    for code, kind in enumerate([*chess.PIECE_TYPES, chess.ROOK] * 2, 1):
        for square in chess.SQUARES:
            board = chess.BaseBoard(None)
            board.set_piece_at(square, chess.Piece(kind, code <= CASTLING_ROOK))
            table[code, square] = torch.tensor(board.attacks(square).tolist())
    return table


@cache
def between_table() -> Tensor:
    """Return sources x targets x squares: whether a square lies between two others on a line."""
    rows = [chess.SquareSet(chess.between(a, b)).tolist() for a in chess.SQUARES for b in chess.SQUARES]
    return torch.tensor(rows).view(64, 64, 64)


def change_sides(boards: Tensor) -> Tensor:
    """Return boards, with their 64 squares last, as the other player sees them."""
    swapped = torch.where(boards > CASTLING_ROOK, boards - CASTLING_ROOK, boards + CASTLING_ROOK)
    return (swapped * (boards > 0)).unflatten(-1, (8, 8)).flip(-2).flatten(-2)
