"""Second thoughts about pieces whose kinds came from a picture, given how they have looked and moved since."""

from collections.abc import Sequence
from itertools import islice, takewhile

import chess
import numpy as np

from . import starts
from .history import READ_FROM_PICTURE, Step, replayed
from .reading import EMPTY, SIDES, SQUARES, Floats, Mask
from .starts import EVIDENCE_WEIGHT, Placer

FURTHEST = 160
"""Plies back to a position read from the picture."""
FURTHEST_FROM_START = 24
"""By then a Chess960 array taken for another has shown itself."""
FORBIDDEN = -200.0
STANDING_BONUS = 1.0
"""For a piece to stay as it was read, when a move forces some other piece to change."""


def is_due(tip: Step) -> bool:
    """Whether enough has been seen since the last time to reconsider a position that was read from the picture."""
    if tip.kinds_known:
        return False
    since = next((plies for plies, step in enumerate(islice(tip.back(), FURTHEST)) if step.move is None), -1)
    return since >= 0 and (since < 4 or since % 4 == 0)


def reconsidered(tip: Step, placer: Placer | None = None) -> tuple[Step, float] | None:
    """The same moves from the likeliest other first position, and how much worse that looks; None if there is none.

    An illegal last move counts as proof of what its piece is, so the other history is one in which it is legal.
    """
    origin = next((each for each in islice(tip.back(), FURTHEST) if each.kind in (*READ_FROM_PICTURE, "start")), None)
    if origin is None:
        return None
    usual_start = origin.kind == "start" and not origin.board.chess960
    if usual_start and (tip.kind != "illegal" or tip.depth > FURTHEST_FROM_START):
        return None
    steps = tip.since(origin.depth)
    if any(step.move is None for step in steps):
        return None
    scores, allowed = _identities(origin, steps)
    possible = scores + FORBIDDEN * ~allowed
    if origin.kind == "start":
        board = starts.likeliest_array(possible * (1 if usual_start else EVIDENCE_WEIGHT))[0]
        rarity = starts.CHESS960_COST * (board.chess960 - origin.board.chess960)
    else:
        possible[SQUARES, origin.cells] += 0 if placer else STANDING_BONUS
        earlier = origin.parent.board if origin.kind == "gap" and origin.parent else None
        board = starts.position_seen(possible, earlier, placer)
        mover = origin.board.color_at(steps[0].move.from_square) if steps and steps[0].move else origin.board.turn
        board.turn, board.fullmove_number, rarity = bool(mover), origin.board.fullmove_number, 0.0
    first = Step(origin.parent, origin.kind, board, origin.moment).like(origin)
    unchanged = (first.cells == origin.cells).all() and board.turn == origin.board.turn
    if unchanged or board.was_into_check() or not (other := replayed(first, steps)):
        return None
    return other, float((scores[SQUARES, origin.cells] - scores[SQUARES, first.cells]).sum()) + rarity


def array_lead(tip: Step) -> float:
    """By how much a history's starting array beats any other that its moves allow; negative if it does not."""
    steps = list(takewhile(lambda step: step.move, tip.since(0)))
    scores, allowed = _identities(tip.root, steps)
    board, lead = starts.likeliest_array(EVIDENCE_WEIGHT * scores + FORBIDDEN * ~allowed)
    return lead if board.board_fen() == tip.root.board.board_fen() else -lead


def repromoted(tip: Step) -> Step | None:
    """The same moves with another promotion, if that makes the illegal last move a legal one."""
    square = tip.move.to_square if tip.move else None
    for step in islice(tip.back(), FURTHEST):
        if step.move is None or step.parent is None:
            break
        if step.move.to_square == square and step.move.promotion and step is not tip:
            for kind in (chess.QUEEN, chess.KNIGHT, chess.ROOK):
                first = step.parent.play(chess.Move(step.move.from_square, step.move.to_square, kind), step.moment)
                if other := replayed(first.like(step), tip.since(step.depth)):
                    return other
            break
        square = step.move.from_square if step.move.to_square == square else square
    return None


def _identities(origin: Step, steps: Sequence[Step]) -> tuple[Floats, Mask]:
    """For each square of the origin: the evidence about what stood there, and the classes that its moves allow."""
    whose = SQUARES.copy()  # the origin square of what stands on each square now; -1 once that is no longer its own
    banked, summed, counts = np.zeros((64, 13)), np.zeros((64, 13)), np.zeros(64)
    allowed = np.ones((64, 13), bool)

    def bank(pieces: np.ndarray) -> None:
        # Many looks at a piece that has not moved are worth little more than one.
        seen = np.maximum(counts[pieces], 1)
        banked[pieces] += summed[pieces] * (np.minimum(1 + np.log(seen) / 3, 2) / seen)[:, None]
        summed[pieces] = counts[pieces] = 0

    for step in (origin, *steps):
        if step is not origin and step.parent and step.move:
            move, before = step.move, step.parent.cells
            source, target = move.from_square ^ 56, move.to_square ^ 56
            for square, classes in _proofs(step, binding=step.kind == "move" or step is steps[-1]):
                if whose[square] >= 0:
                    allowed[whose[square]] &= classes
            involved, mover = step.touched | (source == SQUARES), whose[source]
            bank(whose[involved & (whose >= 0)])
            whose[involved] = -1
            if step.touched.sum() == 2 and step.cells[target] == before[source]:
                whose[target] = mover
        if step.looks:
            own = whose >= 0
            summed[whose[own]] += step.looks.scores[own]
            counts[whose[own]] += step.looks.counts[own]
    bank(SQUARES)
    banked[SQUARES, origin.cells] += 0.1  # with nothing to go on, keep to it
    return banked, allowed


def _proofs(step: Step, *, binding: bool) -> list[tuple[int, Mask]]:
    """What a move shows about the pieces on the squares of the position before it."""
    assert step.parent and step.move
    move, board, before = step.move, step.parent.board, step.parent.cells
    source, exactly = move.from_square ^ 56, np.eye(13, dtype=bool)
    if step.touched.sum() != 2 or move.promotion or before[move.to_square ^ 56] == before[source]:
        return [(int(square), exactly[before[square]]) for square in np.flatnonzero(step.touched)]
    proofs = [(int(square), SIDES[before[square]] == SIDES) for square in np.flatnonzero(step.touched)]
    if binding:
        capture = before[move.to_square ^ 56] != EMPTY
        proofs.append((source, _able(move.from_square, move.to_square, capture)))
        passed = chess.SquareSet.between(move.from_square, move.to_square)
        proofs += [(square ^ 56, exactly[EMPTY]) for square in passed]
    if binding and step.kind == "illegal" and board.is_pseudo_legal(move):
        king = step.board.king(not step.board.turn) or 0
        proofs += [(each ^ 56, ~_able(each, king, True)) for each in step.board.attackers(step.board.turn, king)]
    return proofs


def _able(source: chess.Square, target: chess.Square, capture: bool) -> Mask:
    """The classes that could go from one square to the other over an empty board."""
    (from_rank, from_file), (to_rank, to_file) = divmod(source, 8), divmod(target, 8)
    across, up = abs(to_file - from_file), to_rank - from_rank
    straight, diagonal = across * up == 0, across == abs(up)
    pieces = [across * abs(up) == 2, diagonal, straight, straight or diagonal, max(across, abs(up)) == 1]

    def pawn(forward: int, home: int) -> bool:
        return across == capture and (up == forward or (not capture and up == 2 * forward and from_rank == home))

    return np.array([False, pawn(1, 1), *pieces, pawn(-1, 6), *pieces])
