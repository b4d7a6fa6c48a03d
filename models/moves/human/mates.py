"""Finds the moves that force mate in one or two."""

from collections.abc import Iterable
from typing import NamedTuple

import chess


class ForcedMates(NamedTuple):
    """The first moves of a position's quickest mates."""

    moves: list[chess.Move]
    length: int
    """How many moves they take: 1 or 2."""


def quickest_mates(board: chess.Board) -> ForcedMates | None:
    """Return the mover's mates in one, or else those in two, or None if there are neither."""
    board = board.copy(stack=False)
    moves = list(board.legal_moves)
    if can_mate(board):
        return ForcedMates([move for move in moves if board.gives_checkmate(move)], 1)

    mates = []
    refutations: list[chess.Move] = []
    for move in moves:
        board.push(move)
        if _every_reply_allows_mate(board, refutations):
            mates.append(move)
        board.pop()
    return ForcedMates(mates, 2) if mates else None


def can_mate(board: chess.Board) -> bool:
    """Return whether the mover has a mate in one."""
    return any(board.gives_checkmate(move) for move in _possible_checks(board))


def _every_reply_allows_mate(board: chess.Board, refutations: list[chess.Move]) -> bool:
    """`refutations` holds the last reply that avoided mate, which is tried first and usually works again."""
    if refutations and board.is_legal(refutations[0]) and not _allows_mate(board, refutations[0]):
        return False

    has_reply = False
    for reply in board.legal_moves:
        if not _allows_mate(board, reply):
            refutations[:] = [reply]
            return False
        has_reply = True
    return has_reply


def _allows_mate(board: chess.Board, move: chess.Move) -> bool:
    board.push(move)
    is_mate = can_mate(board)
    board.pop()
    return is_mate


def _possible_checks(board: chess.Board) -> Iterable[chess.Move]:
    """Yield every legal check, and few other moves. That is much quicker than trying all moves."""
    king = board.king(not board.turn)
    if king is None:
        return

    own = board.occupied_co[board.turn]
    diagonal = chess.BB_DIAG_ATTACKS[king][chess.BB_DIAG_MASKS[king] & board.occupied]
    straight = chess.BB_RANK_ATTACKS[king][chess.BB_RANK_MASKS[king] & board.occupied]
    straight |= chess.BB_FILE_ATTACKS[king][chess.BB_FILE_MASKS[king] & board.occupied]

    # Any move of these pieces may check: by discovery, promotion, en passant or castling.
    special = board.pawns & (chess.BB_RANK_7 if board.turn == chess.WHITE else chess.BB_RANK_2)
    aligned = chess.BB_DIAG_ATTACKS[king][0] & (board.bishops | board.queens)
    aligned |= (chess.BB_RANK_ATTACKS[king][0] | chess.BB_FILE_ATTACKS[king][0]) & (board.rooks | board.queens)
    for slider in chess.scan_reversed(aligned & own):
        blockers = chess.between(king, slider) & board.occupied
        if blockers.bit_count() == 1:
            special |= blockers
    if board.ep_square is not None:
        special |= board.pawns & chess.BB_PAWN_ATTACKS[not board.turn][board.ep_square]
    if board.castling_rights & own and straight & _home_rank(board.turn):
        special |= board.kings
    if special & own:
        yield from list(board.generate_legal_moves(special & own))

    for pieces, targets in (
        (board.queens, diagonal | straight),
        (board.rooks, straight),
        (board.bishops, diagonal),
        (board.knights, chess.BB_KNIGHT_ATTACKS[king]),
    ):
        for square in chess.scan_reversed(pieces & own & ~special):
            if board.attacks_mask(square) & targets & ~own:
                yield from list(board.generate_legal_moves(chess.BB_SQUARES[square], targets))

    pawns = board.pawns & own & ~special
    pawn_targets = chess.BB_PAWN_ATTACKS[not board.turn][king]
    if any(chess.square_distance(pawn, king) <= 3 for pawn in chess.scan_reversed(pawns)):
        yield from list(board.generate_legal_moves(pawns, pawn_targets))


def _home_rank(colour: chess.Color) -> chess.Bitboard:
    return chess.BB_RANK_1 if colour == chess.WHITE else chess.BB_RANK_8
