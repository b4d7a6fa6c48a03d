"""A position as the move network takes it: always from the side of the player to move."""

from typing import Literal

import chess
import numpy as np
from numpy.typing import NDArray

from ...game.advice import Scale
from ...game.errors import BoardcastError

Pace = Literal["bullet", "blitz", "rapid", "otb"]
"""The first three go with Lichess ratings; `otb`, over the board, goes with FIDE ratings."""
PACES: tuple[Pace, ...] = ("bullet", "blitz", "rapid", "otb")

HISTORY = 5
"""How many positions the network sees: the present one and those before it."""
CODES = 15
"""0 is empty, 1 to 6 the mover's pawn to king, 7 a rook that may castle, and 8 to 14 the same for the opponent."""
CASTLING_ROOK = 7


def pace_of_scale(scale: Scale) -> Pace:
    if scale not in ("online", "fide"):
        raise BoardcastError("the scale must be online or fide")
    return "otb" if scale == "fide" else "rapid"


def encode_history(board: chess.Board) -> NDArray[np.int64]:
    """HISTORY x 64 codes, newest first, with the mover's first rank first. The oldest known position repeats."""
    past = board.copy(stack=HISTORY - 1)
    positions = [encode(past, board.turn)]
    while past.move_stack:
        past.pop()
        positions.append(encode(past, board.turn))
    if len(positions) == 1 and _undo_double_step(past):
        positions.append(encode(past, board.turn))
    return np.array(positions + positions[-1:] * (HISTORY - len(positions)), np.int64)


def encode(board: chess.Board, mover: chess.Color) -> bytearray:
    """One position's 64 codes."""
    codes, flip = bytearray(64), _seen_by(mover, chess.A1)
    castling = board.clean_castling_rights() & board.rooks
    kinds = board.pawns, board.knights, board.bishops, board.rooks & ~castling, board.queens, board.kings, castling
    for first_code, colour in ((1, mover), (1 + CASTLING_ROOK, not mover)):
        for code, pieces in enumerate(kinds, first_code):
            for square in chess.scan_reversed(pieces & board.occupied_co[colour]):
                codes[square ^ flip] = code
    return codes


def move_index(board: chess.Board, move: chess.Move) -> int:
    """A legal move's place among the 64 x 64 logits. A pawn's four promotions share one."""
    source, target = move.from_square, move.to_square
    if board.is_castling(move):  # the network knows only the usual two steps, so Chess960's castlings borrow them
        home = chess.square_rank(source)
        source, target = chess.square(4, home), chess.square(6 if board.is_kingside_castling(move) else 2, home)
    return _seen_by(board.turn, source) * 64 + _seen_by(board.turn, target)


def _seen_by(mover: chess.Color, square: chess.Square) -> chess.Square:
    return square if mover == chess.WHITE else chess.square_mirror(square)


def _undo_double_step(board: chess.Board) -> bool:
    """The network sees en passant only in the history, and a FEN's en passant square tells the last move."""
    if board.ep_square is None or not board.has_legal_en_passant():
        return False
    forward = 8 if board.turn == chess.WHITE else -8
    board.set_piece_at(board.ep_square + forward, board.remove_piece_at(board.ep_square - forward))
    return True
