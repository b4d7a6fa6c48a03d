"""Extends hypotheses by the legal moves that fit a reading, several plies deep if moves were missed."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..reading import Floats
from . import costs
from .beam import BEAM_WIDTH, FAMILY_PRUNE_MARGIN, Beam
from .history import Node, shared_depth
from .hypothesis import Hypothesis

MAX_UNSEEN_PLIES = 6
"""The most plies that are inferred between two sights of the board."""
SHORT_RUN_PLIES = 4
SHORT_ANALYSIS_PLIES = 6
"""A line of analysis costs no more than play until it is this long."""
SEARCH_MARGIN = 9.0
"""Nats. A move is tried if it may come this close to the best hypothesis of its family."""
WIDE_SEARCH_WIDTH = 120
"""How many moves a wide search keeps at each ply. A normal search keeps BEAM_WIDTH."""


class _ScoredMove(NamedTuple):
    """A move that is worth trying. Only the best few are made into nodes, since that is slow."""

    score: float
    parent: Hypothesis
    move_index: int
    plies_since_seen: int


def extend_by_legal_moves(beam: Beam, parents: Iterable[Hypothesis], *, wide: bool = False) -> None:
    """Add to the beam the continuations that fit. A wide search also tries moves that leave no trace of their own."""
    families: defaultdict[Hashable, list[Hypothesis]] = defaultdict(list)
    for parent in parents:
        if parent.follows_tip:
            families[parent.family].append(parent)
    ranked = beam.ranked()
    best_score = ranked[0].score

    for family, frontier in families.items():
        family_score = next((other.score for other in ranked if other.family == family), -np.inf)
        for _ in range(MAX_UNSEEN_PLIES):
            min_score = max(family_score - SEARCH_MARGIN, best_score - FAMILY_PRUNE_MARGIN)
            moves = [move for parent in frontier for move in _promising_moves(beam, parent, min_score, wide)]
            moves.sort(key=lambda move: -move.score)
            frontier = beam.add(_play(beam, move) for move in moves[: WIDE_SEARCH_WIDTH if wide else BEAM_WIDTH])
            if not frontier:
                break
            family_score = max(family_score, frontier[0].score)
        best_score = max(best_score, family_score)


def charge_for_misfits(beam: Beam) -> None:
    """Make the long runs that were claimed at this reading pay for each changed square that they leave unexplained."""
    suspicious = beam.evidence.changed_since_move & ~beam.evidence.near_hidden
    for hypothesis in beam.ranked():
        tip = hypothesis.tip
        if hypothesis.follows_tip and tip.moment is beam.moment and tip.plies_since_seen >= SHORT_RUN_PLIES:
            cost = costs.MISFIT_AFTER_RUN * int((beam.mismatches(hypothesis) & suspicious).sum())
            beam.swap(hypothesis, replace(hypothesis, score=hypothesis.score - cost))


def _promising_moves(beam: Beam, parent: Hypothesis, min_score: float, wide: bool) -> Iterator[_ScoredMove]:
    """Yield the moves that reach `min_score`, or that further plies could still take there."""
    tip = parent.tip
    # No continuation can gain more than what the parent leaves unexplained, and each ply mends only two squares.
    gains = beam.square_gains(parent)
    gains = gains[gains > 1]
    if not len(gains):
        return
    headroom = float(np.maximum(gains - costs.MOVE / 2, 0).sum())
    if parent.score + headroom < min_score:
        return

    has_just_moved = tip.moment is beam.moment and tip.move is not None
    cost = costs.MOVE + costs.FURTHER_PLY * has_just_moved
    if has_just_moved and tip.plies_since_seen >= SHORT_RUN_PLIES:
        cost += costs.LONG_RUN
    if tip.takeback is not None and tip.takeback.moment is beam.moment:
        cost += costs.MOVE_AFTER_TAKEBACK
    if parent.end is not None:
        shared = shared_depth(tip, parent.end)
        cost += costs.LONG_ANALYSIS * (beam.takebacks and tip.depth - shared >= SHORT_ANALYSIS_PLIES)
        cost += costs.BEYOND_THE_END * (shared == parent.end.depth)

    table = beam.score_table(parent).ravel()
    moves = tip.move_table
    move_gains = table[moves.after] - table[moves.before]
    scores = parent.score + move_gains.sum(1) - cost - _extra_costs(tip)
    second_ply_may_pay = parent.score + gains.sum() - 2 * cost - costs.FURTHER_PLY > min_score + SEARCH_MARGIN / 3
    is_promising = (scores > min_score) | second_ply_may_pay
    if not wide:
        is_promising &= move_gains.max(1, initial=0) > 0.5

    # A move on squares that have not just changed only catches up with an earlier picture.
    is_late = ~parent.to_board_order(beam.evidence.changed)[moves.before // 13].any(1)
    starts_afresh = tip.position_seen or tip.move is None
    plies_since_seen = np.where(starts_afresh, 1, tip.plies_since_seen + (is_late | has_just_moved))
    for index in np.flatnonzero(is_promising & (plies_since_seen <= MAX_UNSEEN_PLIES)).tolist():
        yield _ScoredMove(float(scores[index]), parent, index, int(plies_since_seen[index]))


def _extra_costs(tip: Node) -> Floats:
    """The cost of each legal move, on top of the cost that all of them have."""
    moves = tip.move_table
    previous = tip.parent  # The last move by the player who is to move now.
    if previous is None or previous.move is None or previous.landed:
        return moves.costs

    sources = moves.before[:, 0] // 13
    targets = moves.before[:, 1] // 13
    goes_back = (sources == previous.move.to_square ^ 56) & (targets == previous.move.from_square ^ 56)
    return moves.costs + costs.THERE_AND_BACK * goes_back


def _play(beam: Beam, scored: _ScoredMove) -> Hypothesis:
    parent = scored.parent
    move = parent.tip.move_table.moves[scored.move_index]
    tip = parent.tip.play(move, beam.moment, plies_since_seen=scored.plies_since_seen)
    return replace(parent, score=scored.score, tip=tip, cells=parent.to_picture_order(tip.cells))
