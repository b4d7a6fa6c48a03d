"""Solves king and queen, and king and rook, against a bare king. The mate lies too deep for the tree search.

Each table is worked out backwards from the checkmates when it is first needed. It is indexed by three squares:
the attacker's king, its piece, and the bare king.
"""

from functools import cache

import chess
import numpy as np
from numpy.typing import NDArray

from .planes import diagonal_attacks, straight_attacks
from .rules import FIFTY_MOVES

NO_MATE = 127
"""A table's entry for a draw or an impossible position."""


def basic_mate(board: chess.Board) -> list[chess.Move]:
    """Return the quickest mate against the longest defence, whichever side is to move.

    The line is empty in any other ending, and if the position is drawn or a rule may draw it first.
    """
    plies = _plies_to_mate(board)
    if plies == NO_MATE or board.halfmove_clock + plies > FIFTY_MOVES or _may_repeat(board, plies):
        return []

    board = board.copy(stack=False)
    for plies_left in reversed(range(plies)):
        for move in list(board.legal_moves):
            board.push(move)
            if _plies_to_mate(board) == plies_left:
                break
            board.pop()
    return board.move_stack


def _may_repeat(board: chess.Board, plies: int) -> bool:
    """Return whether a position nearer to mate has stood twice, so that passing through it again would draw."""
    past = board.copy(stack=board.halfmove_clock)
    while past.move_stack:
        past.pop()
        if _plies_to_mate(past) < plies and past.is_repetition(2):
            return True
    return False


def _plies_to_mate(board: chess.Board) -> int:
    pieces = board.queens | board.rooks
    if board.occupied.bit_count() != 3 or not pieces:
        return NO_MATE

    piece = chess.msb(pieces)
    attacker = bool(pieces & board.occupied_co[chess.WHITE])
    king = board.king(attacker)
    bare_king = board.king(not attacker)
    if king is None or bare_king is None:
        return NO_MATE

    attacker_to_move, defender_to_move = _solve(chess.QUEEN if board.queens else chess.ROOK)
    table = attacker_to_move if board.turn == attacker else defender_to_move
    return int(table[king, piece, bare_king])


@cache
def _solve(piece_type: chess.PieceType) -> tuple[NDArray[np.int8], NDArray[np.int8]]:
    """Return the plies to mate with the attacker to move, and with the defender to move."""
    king_steps = _unpack(chess.BB_KING_ATTACKS)
    piece_steps = _unpack([_attacks(piece_type, piece, king) for king in chess.SQUARES for piece in chess.SQUARES])
    piece_steps = piece_steps.reshape(64, 64, 64)

    king, piece, bare_king = np.ogrid[:64, :64, :64]
    beside_king = king_steps[king, bare_king] > 0
    in_check = piece_steps > 0
    is_safe = ~beside_king & ~in_check
    is_valid = (king != piece) & (king != bare_king) & (piece != bare_king) & ~beside_king
    is_stalemate = ~in_check & (is_safe @ king_steps == 0)

    # A product with a matrix of steps counts the moves that lead into a set of positions.
    attacker_to_move = np.full((64, 64, 64), NO_MATE, np.int8)
    defender_to_move = attacker_to_move.copy()
    for plies in range(0, FIFTY_MOVES, 2):
        escapes = (is_safe & (attacker_to_move == NO_MATE)) @ king_steps
        newly_lost = is_valid & ~is_stalemate & (escapes == 0) & (defender_to_move == NO_MATE)
        if not newly_lost.any():
            break
        defender_to_move[newly_lost] = plies

        wins = np.tensordot(king_steps, newly_lost, 1) + piece_steps @ newly_lost
        attacker_to_move[is_valid & ~in_check & (wins > 0) & (attacker_to_move == NO_MATE)] = plies + 1
    return attacker_to_move, defender_to_move


def _attacks(piece_type: chess.PieceType, square: chess.Square, own_king: chess.Square) -> int:
    """Return the squares that a queen or a rook attacks. Only its own king blocks it, since the other must flee."""
    occupied = chess.BB_SQUARES[own_king]
    diagonals = diagonal_attacks(square, occupied) if piece_type == chess.QUEEN else 0
    return straight_attacks(square, occupied) | diagonals


def _unpack(bitboards: list[int]) -> NDArray[np.float32]:
    """Return a row of 64 zeros and ones for each bitboard."""
    bits = np.unpackbits(np.array(bitboards, "<u8").view(np.uint8), bitorder="little")
    return bits.reshape(-1, 64).astype(np.float32)
