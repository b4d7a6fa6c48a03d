"""Reading a position as a person typed or pasted it."""

import chess

from .errors import BoardcastError

LONGEST_FEN = 200


def parse_fen(text: str) -> chess.Board:
    """A valid position, Chess960 if its castling rights need that. Raises BoardcastError otherwise.

    Fields left out take their usual values, and castling is then allowed where king and rook stand at home.
    """
    if len(text) > LONGEST_FEN:
        raise BoardcastError(f"bad FEN: longer than {LONGEST_FEN} characters")
    fields = text.strip().strip("\"'").replace("_", " ").split()
    try:
        board = chess.Board(" ".join(fields))
    except ValueError as error:
        raise BoardcastError(f"bad FEN: {error}") from error
    if len(fields) < 3:
        grant_castling(board)
    elif board.status() & chess.Status.INVALID_CASTLING_RIGHTS:
        board = chess.Board(" ".join(fields), chess960=True)
    if faults := board.status():
        named = ", ".join(str(fault.name).lower().replace("_", " ") for fault in chess.Status if fault & faults)
        raise BoardcastError(f"bad FEN: not a possible position ({named})")
    return board


def grant_castling(board: chess.Board, at_most: chess.Bitboard = chess.BB_CORNERS) -> None:
    """Allow castling with those of the rooks in `at_most` that stand at home beside an unmoved king."""
    board.castling_rights = at_most
    board.castling_rights = board.clean_castling_rights()
