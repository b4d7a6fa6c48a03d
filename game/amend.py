"""Second thoughts about a piece whose kind came from a picture: promoted, or in a position read from the board."""

import chess

from .fen import grant_castling
from .history import READ_FROM_PICTURE, Step
from .reading import CLASSES, EMPTY, SIDES

FURTHEST = 80
"""Plies back."""


def amended(tip: Step, index: int, wanted: int) -> Step | None:
    """The same history, had the piece now on that square (a8 is 0) been of another class all along; None if illegal."""
    square = index ^ 56
    recast = wanted != EMPTY and SIDES[wanted] == SIDES[tip.cells[index]]
    for step in tip.back():
        if tip.depth - step.depth > FURTHEST:
            break
        if step.kind in READ_FROM_PICTURE:
            return _replay(_edited(step, square, wanted), tip)
        if step.move is None or step.parent is None or not step.touched[square ^ 56]:
            continue
        if not recast or step.move.to_square != square:
            break
        if step.move.promotion:
            move = chess.Move(step.move.from_square, square, (wanted - 1) % 6 + 1)
            legal = move in step.parent.options.moves
            return _replay(step.parent.play(move, step.moment).like(step) if legal else None, tip)
        square = step.move.from_square
    return None


def _edited(origin: Step, square: chess.Square, wanted: int) -> Step | None:
    board = origin.board.copy()
    old, new = board.piece_at(square), chess.Piece.from_symbol(CLASSES[wanted]) if wanted else None
    if new and new.piece_type == chess.KING and (king := board.king(new.color)) is not None:
        board.set_piece_at(king, old if old and old.color == new.color else chess.Piece(chess.QUEEN, new.color))
    elif old and new and old.piece_type == chess.KING and (queens := board.pieces(chess.QUEEN, old.color)):
        board.set_piece_at(queens.pop(), old)
    board.set_piece_at(square, new)
    grant_castling(board, origin.parent.board.castling_rights if origin.parent else chess.BB_CORNERS)
    return Step(origin.parent, origin.kind, board, origin.moment).like(origin) if board.is_valid() else None


def _replay(first: Step | None, tip: Step) -> Step | None:
    if first is None:
        return None
    for step in tip.since(first.depth):
        if step.move is None or first.board.piece_at(step.move.from_square) is None:
            return None
        legal = step.move in first.options.moves
        if not legal and step.kind == "move":
            return None
        first = first.play(step.move, step.moment, "move" if legal else "illegal").like(step)
    return first
