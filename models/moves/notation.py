"""Moves as advice names them."""

from collections.abc import Iterable, Mapping

import chess

from ...game.advice import LikelyMove, NamedMove

DIGITS = 6


def named_line(board: chess.Board, moves: Iterable[chess.Move]) -> tuple[NamedMove, ...]:
    """As far as the moves are legal."""
    board, line = board.copy(stack=False), list[NamedMove]()
    for move in moves:
        if not board.is_legal(move):
            break
        line.append(NamedMove(uci=board.uci(move), san=board.san_and_push(move)))
    return tuple(line)


def likely_moves(names: Mapping[chess.Move, NamedMove], shares: Mapping[chess.Move, float]) -> tuple[LikelyMove, ...]:
    """Those of the moves that have a name, in the order of `shares`."""
    return tuple(
        LikelyMove(uci=names[move].uci, san=names[move].san, probability=round(share, DIGITS))
        for move, share in shares.items()
        if move in names
    )


def names_of(board: chess.Board, moves: Iterable[chess.Move]) -> dict[chess.Move, NamedMove]:
    return {move: NamedMove(uci=board.uci(move), san=board.san(move)) for move in moves}
