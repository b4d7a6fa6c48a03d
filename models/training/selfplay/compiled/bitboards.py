"""Bit operations and attack tables for compiled code.

A bitboard is a signed 64-bit integer, because Numba turns a mix of signed and unsigned integers into a float.
"""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar, cast

import chess
import numba
import numpy as np
from numba.core import cgutils
from numba.extending import intrinsic
from numpy.typing import NDArray

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile a function on its first call. It releases the GIL, so that threads can play side by side."""
    return cast(Function, numba.njit(nogil=True, error_model="numpy")(function))


def signed(bitboards: Iterable[int]) -> NDArray[np.int64]:
    """Convert python-chess's bitboards."""
    return np.array(list(bitboards), np.uint64).view(np.int64)


def _instruction(emit: Callable[[Any, Any], Any]) -> Callable[[int], int]:
    """Wrap an LLVM instruction on one integer, for compiled code only."""

    def define(typing_context: object, bits: object) -> tuple[object, Callable[..., Any]]:
        return numba.int64(numba.int64), lambda context, builder, signature, arguments: emit(builder, arguments[0])

    return cast(Any, intrinsic(define))


lowest_square = _instruction(lambda builder, bits: builder.cttz(bits, cgutils.false_bit))
_leading_zeros = _instruction(lambda builder, bits: builder.ctlz(bits, cgutils.false_bit))
flip_vertical = _instruction(lambda builder, bits: builder.bswap(bits))
count_squares = _instruction(lambda builder, bits: builder.ctpop(bits))


def _ray(origin: chess.Square, file_step: int, rank_step: int) -> int:
    steps = [(origin % 8 + file_step * count, origin // 8 + rank_step * count) for count in range(1, 8)]
    return sum(1 << chess.square(file, rank) for file, rank in steps if 0 <= file < 8 and 0 <= rank < 8)


FILE_A, FILE_H, RANK_8 = signed([chess.BB_FILE_A, chess.BB_FILE_H, chess.BB_RANK_8]).tolist()
KNIGHT_ATTACKS = signed(chess.BB_KNIGHT_ATTACKS)
KING_ATTACKS = signed(chess.BB_KING_ATTACKS)
PAWN_ATTACKS = signed(chess.BB_PAWN_ATTACKS[chess.WHITE])
ENEMY_PAWN_ATTACKS = signed(chess.BB_PAWN_ATTACKS[chess.BLACK])
_LINES = ((1, 0), (0, 1), (1, 1), (-1, 1))
_RAYS_UP = np.array([signed(_ray(square, file, rank) for square in chess.SQUARES) for file, rank in _LINES])
_RAYS_DOWN = np.array([signed(_ray(square, -file, -rank) for square in chess.SQUARES) for file, rank in _LINES])


@compiled
def highest_square(bits: int) -> int:
    return 63 - _leading_zeros(bits)


@compiled
def _line_attacks(line: int, square: int, occupied: int) -> int:
    up = _RAYS_UP[line, square]
    down = _RAYS_DOWN[line, square]
    # No ray goes on past h8 or a1, so those squares stand in for a missing blocker.
    beyond_up = _RAYS_UP[line, lowest_square(up & occupied | 1 << 63)]
    beyond_down = _RAYS_DOWN[line, highest_square(down & occupied | 1)]
    return up ^ beyond_up | down ^ beyond_down


@compiled
def straight_attacks(square: int, occupied: int) -> int:
    return _line_attacks(0, square, occupied) | _line_attacks(1, square, occupied)


@compiled
def diagonal_attacks(square: int, occupied: int) -> int:
    return _line_attacks(2, square, occupied) | _line_attacks(3, square, occupied)
