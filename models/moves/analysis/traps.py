"""Finds traps: moves that are popular at a rating, and lose."""

from collections.abc import Callable, Collection, Iterable

import chess

from ....game.advice import Evaluation, LikelyMove
from ....game.review.judgement import BLUNDER_LOSS, winning_chances

POPULAR_PROBABILITY = 0.1
LOSING_SCORE = 0.33
"""The mover's expected score when about two pawns down."""
MAX_CANDIDATES = 8


def losing_moves(
    board: chess.Board,
    best: Evaluation,
    moves: Iterable[LikelyMove],
    evaluate: Callable[[chess.Board], Evaluation],
) -> set[str]:
    """Return the UCI of the popular moves that leave the mover lost, and a blunder worse off than `best` does."""
    threshold = min(LOSING_SCORE, winning_chances(best, board.turn) - BLUNDER_LOSS)
    if threshold < 0:
        return set()

    popular = [move for move in moves if move.probability >= POPULAR_PROBABILITY]
    popular.sort(key=lambda move: -move.probability)
    best_move = best.line[0].uci if best.line else None
    candidates = list(dict.fromkeys(move.uci for move in popular if move.uci != best_move))

    losing: set[str] = set()
    for uci in candidates[:MAX_CANDIDATES]:
        after = board.copy()
        after.push_uci(uci)
        if winning_chances(evaluate(after), board.turn) <= threshold:
            losing.add(uci)
    return losing


def mark_traps(moves: Iterable[LikelyMove], losing: Collection[str]) -> tuple[LikelyMove, ...]:
    """Set `trap` on the moves that lose and are popular at this rating."""
    return tuple(
        move.model_copy(update={"trap": move.uci in losing and move.probability >= POPULAR_PROBABILITY})
        for move in moves
    )
