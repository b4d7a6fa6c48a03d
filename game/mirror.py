"""A mirrored game is a legal game too, until a king or a queen makes a move that the other could not."""

import chess

from .history import Step

FURTHEST = 60
"""Plies. No game goes longer without such a move."""


def mirrored(tip: Step) -> Step | None:
    """The history that the same pictures show in a mirror, if it is legal."""
    root = tip.root
    if root.kind != "start" or root.board.chess960 or tip.depth > FURTHEST:
        return None
    other = Step(None, "start", root.board, root.moment, cells=root.cells).like(root)
    other.looks = None
    for step in tip.since(0):
        if step.move is None:
            return None
        move = chess.Move(step.move.from_square ^ 7, step.move.to_square ^ 7, step.move.promotion)
        if move not in other.options.moves or step.touched.sum() == 4:  # castling has no mirror image
            return None
        other = other.play(move, step.moment).like(step)
    return other
