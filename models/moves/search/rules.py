"""What the rules say of a position in a search, found quickly."""

import chess

from .planes import diagonal_reach, straight_reach

Key = tuple[int | None, ...]


def key_of(board: chess.Board) -> Key:
    """Equal for positions that count as a repetition."""
    passant = board.ep_square if board.ep_square and board.has_legal_en_passant() else None
    pieces = board.pawns, board.knights, board.bishops, board.rooks, board.queens, board.kings
    return (*pieces, board.occupied_co[chess.WHITE], board.turn, board.castling_rights, passant)


def earlier_keys(board: chess.Board) -> list[Key]:
    """The positions before this one that could still come again."""
    past, keys = board.copy(stack=board.halfmove_clock), list[Key]()
    while past.move_stack:
        past.pop()
        keys.append(key_of(past))
    return keys


def mating_move(board: chess.Board, moves: list[chess.Move]) -> chess.Move | None:
    """One of the legal `moves` that mates. Only those that might check are tried."""
    king = board.king(not board.turn)
    if king is None:
        return None
    own, occupied = board.occupied_co[board.turn], board.occupied
    diagonal, straight = diagonal_reach(king, occupied), straight_reach(king, occupied)
    uncovering = 0
    for reach, lines, sliders in ((diagonal_reach, diagonal, board.bishops), (straight_reach, straight, board.rooks)):
        for slider in chess.scan_forward(reach(king, occupied & ~(lines & own)) & (sliders | board.queens) & own):
            uncovering |= chess.between(king, slider)
    last_ranks_or_passant = chess.BB_BACKRANKS | (1 << board.ep_square if board.ep_square else 0)
    checks = (
        (board.pawns, chess.BB_PAWN_ATTACKS[not board.turn][king] | last_ranks_or_passant),
        (board.knights, chess.BB_KNIGHT_ATTACKS[king]),
        (board.bishops | board.queens, diagonal),
        (board.rooks | board.queens, straight),
        (board.kings if board.castling_rights & own else 0, chess.BB_BACKRANKS),
    )
    for move in moves:
        origin, target = 1 << move.from_square, 1 << move.to_square
        for pieces, squares in checks:
            if pieces & origin and squares & target:
                break
        else:
            if not origin & uncovering:
                continue
        if board.gives_checkmate(move):
            return move
    return None
