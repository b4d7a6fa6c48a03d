"""The rules of standard chess, compiled. The player to move always plays up the board, as White does.

A move is the integer `promotion << 12 | origin << 6 | target`, with python-chess's squares and piece types.
"""

from typing import NamedTuple

import chess
import numpy as np
from chess import A1, B1, BISHOP, C1, D1, E1, F1, G1, H1, KNIGHT, QUEEN, ROOK
from numpy.typing import NDArray

from .bitboards import (
    ENEMY_PAWN_ATTACKS,
    KING_ATTACKS,
    KNIGHT_ATTACKS,
    PAWN_ATTACKS,
    RANK_8,
    compiled,
    count_squares,
    diagonal_attacks,
    flip_vertical,
    lowest_square,
    signed,
    straight_attacks,
)

MAX_MOVES = 96
"""Further legal moves are left out. It takes several queens to have so many."""


class Bitboards(NamedTuple):
    """A position, from the side of the player to move. Each kind of piece holds both colours."""

    pawns: int
    knights: int
    bishops: int
    rooks: int
    queens: int
    kings: int
    own: int
    castling: int
    """The rooks that may still castle."""
    en_passant: int
    """The square that a pawn has just passed over."""


def bitboards_of(board: chess.Board) -> NDArray[np.int64]:
    """Return a board's position as an array, in the order of `Bitboards`."""
    if board.turn == chess.BLACK:
        board = board.mirror()
    pieces = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
    en_passant = 0 if board.ep_square is None else 1 << board.ep_square
    return signed([*pieces, board.occupied_co[chess.WHITE], board.clean_castling_rights(), en_passant])


@compiled
def load_position(row: NDArray[np.int64]) -> Bitboards:
    return Bitboards(row[0], row[1], row[2], row[3], row[4], row[5], row[6], row[7], row[8])


@compiled
def store_position(position: Bitboards, row: NDArray[np.int64]) -> None:
    for index in range(len(position)):
        row[index] = position[index]


@compiled
def occupied_squares(position: Bitboards) -> int:
    return position.pawns | position.knights | position.bishops | position.rooks | position.queens | position.kings


@compiled
def other_side(position: Bitboards) -> Bitboards:
    """Return the position as the opponent sees it."""
    return Bitboards(
        flip_vertical(position.pawns),
        flip_vertical(position.knights),
        flip_vertical(position.bishops),
        flip_vertical(position.rooks),
        flip_vertical(position.queens),
        flip_vertical(position.kings),
        flip_vertical(occupied_squares(position) & ~position.own),
        flip_vertical(position.castling),
        flip_vertical(position.en_passant),
    )


@compiled
def piece_attacks(position: Bitboards, square: int) -> int:
    """Return the squares that the mover's piece on `square` attacks."""
    piece = 1 << square
    if piece & position.pawns:
        return PAWN_ATTACKS[square]
    if piece & position.knights:
        return KNIGHT_ATTACKS[square]
    if piece & position.kings:
        return KING_ATTACKS[square]

    attacks = 0
    if piece & (position.bishops | position.queens):
        attacks |= diagonal_attacks(square, occupied_squares(position))
    if piece & (position.rooks | position.queens):
        attacks |= straight_attacks(square, occupied_squares(position))
    return attacks


@compiled
def _attackers(position: Bitboards, square: int, pawn_squares: int) -> int:
    """Return the pieces of both colours that attack a square. Only the pawns on `pawn_squares` do."""
    occupied = occupied_squares(position)
    return (
        pawn_squares & position.pawns
        | KNIGHT_ATTACKS[square] & position.knights
        | KING_ATTACKS[square] & position.kings
        | diagonal_attacks(square, occupied) & (position.bishops | position.queens)
        | straight_attacks(square, occupied) & (position.rooks | position.queens)
    )


@compiled
def _is_attacked(position: Bitboards, square: int) -> bool:
    return _attackers(position, square, PAWN_ATTACKS[square]) & ~position.own != 0


@compiled
def is_check(position: Bitboards) -> bool:
    return _is_attacked(position, lowest_square(position.kings & position.own))


@compiled
def attacks_enemy_king(position: Bitboards) -> bool:
    king = lowest_square(position.kings & ~position.own)
    return _attackers(position, king, ENEMY_PAWN_ATTACKS[king]) & position.own != 0


@compiled
def is_insufficient_material(position: Bitboards) -> bool:
    """Return whether the kings have at most one minor piece with them."""
    if position.pawns | position.rooks | position.queens:
        return False
    return count_squares(position.knights | position.bishops) <= 1


@compiled
def _move_piece(position: Bitboards, move: int) -> Bitboards:
    """Return the position after a move, still from the mover's side."""
    origin = 1 << (move >> 6 & 63)
    target = 1 << (move & 63)
    promotion = move >> 12
    kept = ~(origin | target)
    pawns = position.pawns & kept | (target if position.pawns & origin and not promotion else 0)
    knights = position.knights & kept | (target if position.knights & origin or promotion == KNIGHT else 0)
    bishops = position.bishops & kept | (target if position.bishops & origin or promotion == BISHOP else 0)
    rooks = position.rooks & kept | (target if position.rooks & origin or promotion == ROOK else 0)
    queens = position.queens & kept | (target if position.queens & origin or promotion == QUEEN else 0)
    kings = position.kings & kept | (target if position.kings & origin else 0)
    own = position.own & kept | target
    castling = position.castling & kept
    en_passant = 0

    if position.pawns & origin:
        if target == position.en_passant:
            pawns ^= target >> 8
        elif target == origin << 16:
            en_passant = origin << 8
    elif position.kings & origin:
        castling &= RANK_8
        if move == E1 << 6 | G1 or move == E1 << 6 | C1:
            rook_move = 1 << H1 | 1 << F1 if target == 1 << G1 else 1 << A1 | 1 << D1
            rooks ^= rook_move
            own ^= rook_move
    return Bitboards(pawns, knights, bishops, rooks, queens, kings, own, castling, en_passant)


@compiled
def after_move(position: Bitboards, move: int) -> Bitboards:
    """Return the position after a move, from the side of the next player."""
    return other_side(_move_piece(position, move))


@compiled
def _targets(position: Bitboards, origin: int) -> int:
    """Return where a piece may go, ignoring whether its king is then in check."""
    piece = 1 << origin
    occupied = occupied_squares(position)
    targets = piece_attacks(position, origin) & ~position.own
    if piece & position.pawns:
        step = piece << 8 & ~occupied
        double_step = step << 8 & ~occupied & chess.BB_RANK_4
        return targets & (occupied | position.en_passant) | step | double_step

    if piece & position.kings and position.castling & position.own and not is_check(position):
        if position.castling & 1 << H1 and not occupied & (1 << F1 | 1 << G1) and not _is_attacked(position, F1):
            targets |= 1 << G1
        between = 1 << B1 | 1 << C1 | 1 << D1
        if position.castling & 1 << A1 and not occupied & between and not _is_attacked(position, D1):
            targets |= 1 << C1
    return targets


@compiled
def list_moves(position: Bitboards, moves: NDArray[np.int16]) -> int:
    """Write the legal moves into `moves`, until it is full, and return their number."""
    king = lowest_square(position.kings & position.own)
    occupied = occupied_squares(position)
    # Only the moves of these pieces, and en passant, can leave the king in check.
    may_expose_king = 1 << king | diagonal_attacks(king, occupied) | straight_attacks(king, occupied)
    if is_check(position) or position.en_passant:
        may_expose_king = position.own

    count = 0
    pieces = position.own
    while pieces:
        origin = lowest_square(pieces)
        pieces &= pieces - 1
        promotes = position.pawns & chess.BB_RANK_7 & 1 << origin
        targets = _targets(position, origin)
        while targets:
            move = origin << 6 | lowest_square(targets)
            targets &= targets - 1
            if may_expose_king & 1 << origin and is_check(_move_piece(position, move)):
                continue
            for promotion in range(KNIGHT, QUEEN + 1) if promotes else range(1):
                moves[count] = promotion << 12 | move
                count += 1
                if count == len(moves):
                    return count
    return count


@compiled
def gives_checkmate(position: Bitboards, move: int, scratch: NDArray[np.int16]) -> bool:
    """Return whether a legal move mates. `scratch` has room for one move."""
    moved = _move_piece(position, move)
    return attacks_enemy_king(moved) and list_moves(other_side(moved), scratch) == 0


@compiled
def position_hash(position: Bitboards) -> int:
    """Return a number that is equal for a position and its repetition."""
    mixed = 0
    for index in range(len(position) - 1):
        mixed = flip_vertical((mixed ^ position[index]) * 0x2545F4914F6CDD1D) * 0x2545F4914F6CDD1D
    return mixed
