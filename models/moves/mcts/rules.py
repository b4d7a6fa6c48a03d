"""Fast tests for repetition, checks and mate in one, for use inside the search."""

from collections.abc import Iterator

import chess

from .planes import diagonal_attacks, straight_attacks

FIFTY_MOVES = 100
"""The fifty-move rule's limit, in plies."""

RepetitionKey = tuple[int | None, ...]


def repetition_key(board: chess.Board) -> RepetitionKey:
    """Return a key that is equal for positions that count as a repetition."""
    en_passant = board.ep_square if board.ep_square and board.has_legal_en_passant() else None
    pieces = (board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings)
    return (*pieces, board.occupied_co[chess.WHITE], board.turn, board.castling_rights, en_passant)


def earlier_keys(board: chess.Board) -> list[RepetitionKey]:
    """Return the keys of the earlier positions that could still occur again."""
    past = board.copy(stack=board.halfmove_clock)
    keys: list[RepetitionKey] = []
    while past.move_stack:
        past.pop()
        keys.append(repetition_key(past))
    return keys


def mating_move(board: chess.Board, moves: list[chess.Move]) -> chess.Move | None:
    """Return one of the legal `moves` that mates, if any does."""
    return next(filter(board.gives_checkmate, possible_checks(board, moves)), None)


def possible_checks(board: chess.Board, moves: list[chess.Move]) -> Iterator[chess.Move]:
    """Yield those of the legal `moves` that give check, and a few that only might."""
    king = board.king(not board.turn)
    if king is None:
        return

    own = board.occupied_co[board.turn]
    diagonal = diagonal_attacks(king, board.occupied)
    straight = straight_attacks(king, board.occupied)

    # A move from between one of our sliders and the king may discover check.
    behind_diagonal = diagonal_attacks(king, board.occupied & ~(diagonal & own)) & (board.bishops | board.queens)
    behind_straight = straight_attacks(king, board.occupied & ~(straight & own)) & (board.rooks | board.queens)
    discovering = 0
    for slider in chess.scan_forward((behind_diagonal | behind_straight) & own):
        discovering |= chess.between(king, slider)

    # For each kind of piece, the targets that may give check. These include promotions, en passant and castling.
    special_pawn_targets = chess.BB_BACKRANKS | (1 << board.ep_square if board.ep_square else 0)
    checking_squares = (
        (board.pawns, chess.BB_PAWN_ATTACKS[not board.turn][king] | special_pawn_targets),
        (board.knights, chess.BB_KNIGHT_ATTACKS[king]),
        (board.bishops | board.queens, diagonal),
        (board.rooks | board.queens, straight),
        (board.kings if board.castling_rights & own else 0, chess.BB_BACKRANKS),
    )

    for move in moves:
        origin = 1 << move.from_square
        target = 1 << move.to_square
        may_check = origin & discovering != 0
        for pieces, squares in checking_squares:
            if pieces & origin and squares & target:
                may_check = True
                break
        if may_check:
            yield move
