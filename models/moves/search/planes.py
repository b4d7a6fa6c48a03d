"""A position as the search network takes it: bitboards from the side of the player to move.

The network is small, so it is told what a larger one would work out: who attacks what, and from where a check comes.
"""

import struct
from collections.abc import Sequence
from typing import NamedTuple

import chess
import numpy as np
from numpy.typing import NDArray

SIDE_PLANES = 22
"""The mover's come first and then the opponent's, each starting with the pawns to the king. See `_side`."""
PLANES = 2 * SIDE_PLANES + 4
CASTLING_PLANE = 2 * SIDE_PLANES
SQUARE_PAIRS = 64 * 64
MOVES = SQUARE_PAIRS + 3 * 8
"""A move is its origin and target, but an under-promotion is its piece and its file."""

# A rank is a byte, so packing Black's bitboards big-endian turns the board over.
_PACKINGS = {chess.WHITE: struct.Struct(f"<{PLANES}Q"), chess.BLACK: struct.Struct(f">{PLANES}Q")}
_TURNED_OVER = chess.A8 * 64 + chess.A8


class Encoded(NamedTuple):
    bitboards: bytes
    moves: list[int]
    """Each legal move's place among the MOVES logits."""


def encode(board: chess.Board, moves: Sequence[chess.Move]) -> Encoded:
    """`moves` are the board's legal moves."""
    flip = 0 if board.turn == chess.WHITE else _TURNED_OVER
    places, origins, targets = list[int](), 0, 0
    for move in moves:
        origin, target, piece = move.from_square, move.to_square, move.promotion
        origins |= 1 << origin
        targets |= 1 << target
        if piece and piece != chess.QUEEN:
            places.append(SQUARE_PAIRS + (piece - chess.KNIGHT) * 8 + target % 8)
        else:
            places.append((origin * 64 + target) ^ flip)
    ours, theirs = _attacks(board, board.turn), _attacks(board, not board.turn)
    bitboards = _PACKINGS[board.turn].pack(
        *_side(board, board.turn, ours, theirs),
        *_side(board, not board.turn, theirs, ours),
        board.clean_castling_rights(),
        1 << board.ep_square if board.ep_square and board.has_legal_en_passant() else 0,
        origins,
        targets,
    )
    return Encoded(bitboards, places)


def unpacked(bitboards: bytes) -> NDArray[np.float32]:
    """Any number of positions' bitboards, joined, as positions x PLANES x ranks x files."""
    bits = np.unpackbits(np.frombuffer(bitboards, np.uint8), bitorder="little")
    return bits.reshape(-1, PLANES, 8, 8).astype(np.float32)


def diagonal_reach(square: chess.Square, occupied: int) -> int:
    return chess.BB_DIAG_ATTACKS[square][chess.BB_DIAG_MASKS[square] & occupied]


def straight_reach(square: chess.Square, occupied: int) -> int:
    along_rank = chess.BB_RANK_ATTACKS[square][chess.BB_RANK_MASKS[square] & occupied]
    return along_rank | chess.BB_FILE_ATTACKS[square][chess.BB_FILE_MASKS[square] & occupied]


def _attacks(board: chess.Board, color: chess.Color) -> list[int]:
    """The squares attacked by each kind of piece, by any, and by two or more."""
    own = board.occupied_co[color]
    pawns = board.pawns & own
    ahead = pawns << 8 & chess.BB_ALL if color == chess.WHITE else pawns >> 8
    left, right = (ahead & ~chess.BB_FILE_A) >> 1, (ahead & ~chess.BB_FILE_H) << 1
    once, twice = left | right, left & right
    attacks = [once]
    for pieces in (board.knights, board.bishops, board.rooks, board.queens, board.kings):
        pieces &= own
        of_kind = 0
        while pieces:
            square = pieces.bit_length() - 1
            pieces ^= 1 << square
            reach = board.attacks_mask(square)
            twice |= once & reach
            once |= reach
            of_kind |= reach
        attacks.append(of_kind)
    return [*attacks, once, twice]


def _side(board: chess.Board, color: chess.Color, attacks: list[int], against: list[int]) -> list[int]:
    """Pieces (6), attacks (8), pieces in danger, passed pawns, and whence the king (3) and queen (3) can be hit."""
    own, occupied = board.occupied_co[color], board.occupied
    pawns, rooks, queens, king = board.pawns & own, board.rooks & own, board.queens & own, board.kings & own
    by_minor = against[1] | against[2]
    by_lesser = against[0] & ~pawns | by_minor & (rooks | queens) | against[3] & queens
    in_danger = own & (by_lesser | against[6] & (~attacks[6] | king))
    planes = [pawns, board.knights & own, board.bishops & own, rooks, queens, king, *attacks, in_danger]
    planes.append(pawns & ~_barred(board.pawns & ~own, not color))
    for piece in (king, queens):
        if piece:
            square = (piece if color == chess.WHITE else chess.flip_vertical(piece)).bit_length() - 1
            square = square if color == chess.WHITE else chess.square_mirror(square)
            planes += (
                chess.BB_KNIGHT_ATTACKS[square],
                diagonal_reach(square, occupied),
                straight_reach(square, occupied),
            )
        else:
            planes += 0, 0, 0
    return planes


def _barred(pawns: int, color: chess.Color) -> int:
    """The squares ahead of these pawns, on their own files and the next ones."""
    span = pawns | (pawns & ~chess.BB_FILE_A) >> 1 | (pawns & ~chess.BB_FILE_H) << 1
    for step in (8, 16, 32):
        span |= span << step if color == chess.WHITE else span >> step
    return span << 8 if color == chess.WHITE else span >> 8
