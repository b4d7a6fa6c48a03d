"""Moves that are popular at a rating, and lose."""

from collections.abc import Callable, Collection, Iterable

import chess

from ...game.advice import Evaluation, LikelyMove

POPULAR = 0.1
LOSING_SCORE = 0.33
"""The mover's share of the point when about two pawns down."""
THROWN_AWAY = 0.15
"""In a position that was lost anyway no move is a trap: it must cost this much of the point."""
MOST_CANDIDATES = 8


def losing_moves(
    board: chess.Board,
    best: Evaluation,
    moves: Iterable[LikelyMove],
    judge: Callable[[chess.Board], Evaluation | None],
) -> set[str]:
    """The UCI of those popular moves after which `judge` finds the mover lost, and much worse off than at `best`."""

    def for_mover(evaluation: Evaluation) -> float:
        return evaluation.score if board.turn == chess.WHITE else 1 - evaluation.score

    limit = min(LOSING_SCORE, for_mover(best) - THROWN_AWAY)
    if limit < 0:
        return set()
    popular = sorted((move for move in moves if move.probability >= POPULAR), key=lambda move: -move.probability)
    chosen = [move.uci for move in best.line[:1]]
    losing = set[str]()
    for uci in list(dict.fromkeys(move.uci for move in popular if move.uci not in chosen))[:MOST_CANDIDATES]:
        after = board.copy()
        after.push_uci(uci)
        if (verdict := judge(after)) and for_mover(verdict) <= limit:
            losing.add(uci)
    return losing


def marked(moves: Iterable[LikelyMove], losing: Collection[str]) -> tuple[LikelyMove, ...]:
    return tuple(move.model_copy(update={"trap": move.uci in losing and move.probability >= POPULAR}) for move in moves)
