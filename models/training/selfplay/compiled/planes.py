"""Encodes a position exactly as `moves/mcts/planes.py` does, which describes the planes."""

import numpy as np
from chess import KNIGHT, QUEEN
from numpy.typing import NDArray

from ....moves.mcts.planes import CASTLING_PLANE, SIDE_PLANES, SQUARE_PAIRS
from .bitboards import (
    FILE_A,
    FILE_H,
    KNIGHT_ATTACKS,
    compiled,
    diagonal_attacks,
    flip_vertical,
    highest_square,
    lowest_square,
    straight_attacks,
)
from .rules import Bitboards, occupied_squares, other_side, piece_attacks

# Where each group starts among one side's planes.
ATTACKS = 6
ATTACKED_ONCE = 12
ATTACKED_TWICE = 13
IN_DANGER = 14
PASSED_PAWNS = 15
KING_LINES = 16
QUEEN_LINES = 19

NO_MOVE = -1
"""Pads a row of move indices."""


@compiled
def encode_position(
    position: Bitboards, moves: NDArray[np.int16], planes: NDArray[np.int64], indices: NDArray[np.int16]
) -> None:
    """Write a position's bitboards into `planes`, and the logit index of each of its legal `moves` into `indices`."""
    ours = planes[:SIDE_PLANES]
    theirs = planes[SIDE_PLANES:CASTLING_PLANE]
    _encode_side(position, ours)
    _encode_side(other_side(position), theirs)
    for plane in range(SIDE_PLANES):
        theirs[plane] = flip_vertical(theirs[plane])
    ours[IN_DANGER] = _in_danger(ours, theirs)
    theirs[IN_DANGER] = _in_danger(theirs, ours)

    en_passant = 0
    origins = 0
    targets = 0
    for number in range(len(moves)):
        move = moves[number]
        origin = 1 << (move >> 6 & 63)
        target = 1 << (move & 63)
        origins |= origin
        targets |= target
        if origin & position.pawns:
            en_passant |= target & position.en_passant
        promotion = move >> 12
        if KNIGHT <= promotion < QUEEN:
            indices[number] = SQUARE_PAIRS + (promotion - KNIGHT) * 8 + (move & 7)
        else:
            indices[number] = move % SQUARE_PAIRS
    for number in range(len(moves), len(indices)):
        indices[number] = NO_MOVE

    planes[CASTLING_PLANE] = position.castling
    planes[CASTLING_PLANE + 1] = en_passant
    planes[CASTLING_PLANE + 2] = origins
    planes[CASTLING_PLANE + 3] = targets


@compiled
def _encode_side(position: Bitboards, planes: NDArray[np.int64]) -> None:
    """Write the mover's planes, except for the pieces in danger."""
    once = 0
    twice = 0
    for kind in range(6):
        pieces = position[kind] & position.own
        planes[kind] = pieces
        by_this_kind = 0
        while pieces:
            attacks = piece_attacks(position, lowest_square(pieces))
            pieces &= pieces - 1
            twice |= once & attacks
            once |= attacks
            by_this_kind |= attacks
        planes[ATTACKS + kind] = by_this_kind
    planes[ATTACKED_ONCE] = once
    planes[ATTACKED_TWICE] = twice

    enemy_pawns = position.pawns & ~position.own
    span = enemy_pawns | (enemy_pawns & ~FILE_A) >> 1 | (enemy_pawns & ~FILE_H) << 1
    for shift in (8, 16, 32):
        span |= span >> shift
    planes[PASSED_PAWNS] = position.pawns & position.own & ~(span >> 8)

    occupied = occupied_squares(position)
    for first, kind_of_piece in ((KING_LINES, position.kings), (QUEEN_LINES, position.queens)):
        pieces = kind_of_piece & position.own
        square = highest_square(pieces)
        planes[first] = KNIGHT_ATTACKS[square] if pieces else 0
        planes[first + 1] = diagonal_attacks(square, occupied) if pieces else 0
        planes[first + 2] = straight_attacks(square, occupied) if pieces else 0


@compiled
def _in_danger(own: NDArray[np.int64], enemy: NDArray[np.int64]) -> int:
    """Return the pieces that are attacked and undefended, or attacked by a cheaper piece."""
    minors = own[1] | own[2]
    rooks = own[3]
    queens = own[4]
    king = own[5]
    by_pawn = enemy[ATTACKS] & (minors | rooks | queens)
    by_minor = (enemy[ATTACKS + 1] | enemy[ATTACKS + 2]) & (rooks | queens)
    by_rook = enemy[ATTACKS + 3] & queens
    undefended = (own[0] | minors | rooks | queens) & ~own[ATTACKED_ONCE]
    return by_pawn | by_minor | by_rook | enemy[ATTACKED_ONCE] & (undefended | king)
