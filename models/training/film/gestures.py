"""How a hand makes, and unmakes, one move."""

from dataclasses import dataclass
from typing import Literal

import chess

from ....game.reading import class_of
from .table import Table


@dataclass(frozen=True)
class Style:
    other_first: bool = False
    """The captured piece leaves first; in castling, the rook moves first."""
    pause: float = 0.0
    """Seconds with the hand away, between the halves of a capture, castling or a promotion."""
    slide: float | None = None
    """Slide the piece, and stop for this long on a square half-way."""
    let_go: bool = False
    """Take the hand away during that stop."""
    promote_with: Literal["piece", "pawn", "upturned rook"] = "piece"


def make(table: Table, board: chess.Board, move: chess.Move, style: Style) -> None:
    """Make a move from `board`'s position. The hand is still over the board afterwards."""
    if board.is_castling(move):
        _castle(table, _castling_steps(board, move)[:: -1 if style.other_first else 1], style.pause)
        return
    victim = _victim(board, move)
    if victim is not None and style.other_first:
        _remove(table, victim)
        _pause(table, style.pause)
    table.take(move.from_square)
    passed = list(chess.SquareSet.between(move.from_square, move.to_square))
    if style.slide is not None and passed:
        _stop_on(table, passed[len(passed) // 2], style.slide, style.let_go)
    table.put(move.to_square, lift=0.9 if style.slide is None else 0)
    if table.holding:
        table.put_aside()
    elif victim is not None and not style.other_first:  # en passant
        _pause(table, style.pause)
        _remove(table, victim)
    if move.promotion and style.promote_with != "pawn":
        _pause(table, style.pause)
        upturned = style.promote_with == "upturned rook"
        table.fetch(class_of(chess.Piece(chess.ROOK if upturned else move.promotion, board.turn)), upturned)
        table.put(move.to_square)
        table.put_aside()


def unmake(table: Table, board: chess.Board, move: chess.Move) -> None:
    """Put the pieces back as they are on `board`, from which the move was made."""
    if board.is_castling(move):
        _castle(table, [(end, start) for start, end in _castling_steps(board, move)], 0)
        return
    table.take(move.to_square)
    if move.promotion:
        table.put_aside()
        table.fetch(class_of(board.piece_at(move.from_square)))
    table.put(move.from_square)
    if (victim := _victim(board, move)) is not None:
        table.fetch(class_of(board.piece_at(victim)))
        table.put(victim)


def _victim(board: chess.Board, move: chess.Move) -> chess.Square | None:
    if board.is_en_passant(move):
        return chess.square(chess.square_file(move.to_square), chess.square_rank(move.from_square))
    return move.to_square if board.piece_at(move.to_square) else None


def _castling_steps(board: chess.Board, move: chess.Move) -> list[tuple[chess.Square, chess.Square]]:
    """The king's and then the rook's, leaving out one that stays where it is, as in Chess960."""
    rank, short = chess.square_rank(move.from_square), board.is_kingside_castling(move)
    rook = move.to_square if board.chess960 else chess.square(7 if short else 0, rank)
    steps = [(move.from_square, chess.square(6 if short else 2, rank)), (rook, chess.square(5 if short else 3, rank))]
    return [(start, end) for start, end in steps if start != end]


def _castle(table: Table, steps: list[tuple[chess.Square, chess.Square]], pause: float) -> None:
    for index, (start, end) in enumerate(steps):
        if not table.holding:  # in Chess960 the first may land on the second
            _pause(table, pause * index)
            table.take(start)
        table.put(end)


def _stop_on(table: Table, square: chess.Square, seconds: float, let_go: bool) -> None:
    if let_go:
        table.put(square, lift=0)
        _pause(table, seconds)
        table.take(square)
    else:
        table.drag(square)
        table.wait(seconds)


def _remove(table: Table, square: chess.Square) -> None:
    table.take(square)
    table.put_aside()


def _pause(table: Table, seconds: float) -> None:
    if seconds:
        table.leave()
        table.wait(seconds)
