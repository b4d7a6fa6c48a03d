"""Picks the moves of a game that are worth studying at a player's rating."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import chess
import numpy as np

from ..advice import HIGHEST_RATING, LOWEST_RATING, Evaluation
from ..record import Record
from .analysis import SHARE_RATINGS, CandidateMove, GameAnalysis, mover_of
from .judgement import BLUNDER_LOSS, INACCURACY_LOSS, MISTAKE_LOSS, lost_chances, mating_side, winning_chances

TURNING_POINTS = 3
"""For each player. A praised move takes the place of the third error."""
MAX_PRAISED = 2
REACH = 200
"""A player can learn what those who are rated this much higher see."""
LEARNABLE_SHARE = 0.15
"""An error is a lesson only if at least this share of those stronger players find a good move."""
RARE_SHARE = 0.3
"""A good move earns praise if at most this share of the player's equals find a good move."""
GOING_WRONG_SHARE = 0.4
"""Praise also needs this share of them to make a mistake or a blunder, so that the move mattered."""
SAME_LESSON_PLIES = 6
"""Errors that miss the same chance within this many plies are one lesson."""
DECIDED_CHANCES = 0.85
"""An error is no turning point if the same side has these winning chances both before and after it."""
SHORT_MATE = 3
"""Missing a mate in so many moves is a lesson even if the game stays won."""


@dataclass(frozen=True)
class Decision:
    """A position in which a player chose a move, with the alternatives."""

    record: Record
    index: int
    before: Evaluation
    after: Evaluation
    candidates: Sequence[CandidateMove]

    @property
    def mover(self) -> chess.Color:
        return mover_of(self.record, self.index)

    @property
    def cost(self) -> float:
        return error_cost(self.before, self.after, self.mover)

    @property
    def played(self) -> CandidateMove:
        uci = self.record.plies[self.index].uci
        return next(move for move in self.candidates if move.uci == uci)

    @property
    def good_moves(self) -> list[CandidateMove]:
        """The moves that are not even inaccuracies, the best first."""
        return [move for move in self.candidates if move.judgement is None]

    @property
    def bad_moves(self) -> list[CandidateMove]:
        """The mistakes and the blunders."""
        return [move for move in self.candidates if move.judgement in ("mistake", "blunder")]

    def learnable_share(self, rating: int) -> float:
        """Return the share of slightly stronger players who find a good move."""
        return share_of(self.good_moves, rating + REACH)

    def majority_rating(self) -> int | None:
        """Return the rating, in hundreds, from which most players find a good move, or None if they never do."""
        lowest = None
        for rating in range(HIGHEST_RATING, LOWEST_RATING - 1, -100):
            if share_of(self.good_moves, rating) <= 0.5:
                break
            lowest = rating
        return lowest


def share_of(moves: Iterable[CandidateMove], rating: int) -> float:
    """Return the share of players of a rating who choose one of these moves."""
    return float(sum(np.interp(rating, SHARE_RATINGS, move.shares) for move in moves))


def error_cost(before: Evaluation, after: Evaluation, mover: chess.Color) -> float:
    """Return the chances that an error cost, or 0 if it is no turning point because the game was decided anyway."""
    loss = lost_chances(before, after, mover)
    if mating_side(before) == mover and abs(before.mate or 0) <= SHORT_MATE:
        return max(loss, INACCURACY_LOSS)
    if winning_chances(after, mover) >= DECIDED_CHANCES or winning_chances(before, not mover) >= DECIDED_CHANCES:
        return 0.0
    return loss if loss >= INACCURACY_LOSS else 0.0


def pick_turning_points(record: Record, analysis: GameAnalysis, colour: chess.Color, rating: int) -> list[Decision]:
    """Return a player's most instructive errors and rarest good moves, in the order played."""
    decisions = _trusted_decisions(record, analysis, colour)
    errors = _instructive_errors(decisions, rating)
    room = min(max(TURNING_POINTS - len(errors), 1), MAX_PRAISED)
    praised = _rare_good_moves(decisions, rating)[:room]
    picked = [*praised, *errors][:TURNING_POINTS]
    return sorted(picked, key=lambda decision: decision.index)


def hard_error(record: Record, analysis: GameAnalysis, colour: chess.Color, rating: int) -> Decision | None:
    """Return a player's costliest error, if it is a blunder and too hard to be a lesson at their rating."""
    errors = [decision for decision in _trusted_decisions(record, analysis, colour) if decision.played.judgement]
    costliest = max(errors, key=lambda decision: decision.cost, default=None)
    if costliest is None or costliest.cost < BLUNDER_LOSS or costliest.learnable_share(rating) >= LEARNABLE_SHARE:
        return None
    return costliest


def _trusted_decisions(record: Record, analysis: GameAnalysis, colour: chess.Color) -> list[Decision]:
    """Leave out doubted moves: the player may never have made them."""
    decisions: list[Decision] = []
    for index, candidates in analysis.candidates.items():
        before = analysis.evaluations[index]
        after = analysis.evaluations[index + 1]
        is_trusted = record.signed or not record.plies[index].doubt
        if is_trusted and mover_of(record, index) == colour and before is not None and after is not None:
            decisions.append(Decision(record, index, before, after, candidates))
    return decisions


def _instructive_errors(decisions: Sequence[Decision], rating: int) -> list[Decision]:
    """Rank errors by the chances that the player could expect to save by seeing what slightly stronger players see."""
    errors = [each for each in decisions if each.played.judgement and each.learnable_share(rating) >= LEARNABLE_SHARE]
    distinct: list[Decision] = []
    for error in sorted(errors, key=lambda error: error.cost * error.learnable_share(rating), reverse=True):
        if error.cost > 0 and not any(_is_same_lesson(error, other) for other in distinct):
            distinct.append(error)
    return distinct


def _is_same_lesson(first: Decision, second: Decision) -> bool:
    is_near = abs(first.index - second.index) <= SAME_LESSON_PLIES
    difference = winning_chances(first.before, first.mover) - winning_chances(second.before, second.mover)
    return is_near and abs(difference) < MISTAKE_LOSS and first.candidates[0].uci == second.candidates[0].uci


def _rare_good_moves(decisions: Sequence[Decision], rating: int) -> list[Decision]:
    rare = [
        decision
        for decision in decisions
        if decision.played.judgement is None
        and share_of(decision.good_moves, rating) <= RARE_SHARE
        and share_of(decision.bad_moves, rating) >= GOING_WRONG_SHARE
    ]
    return sorted(rare, key=lambda decision: share_of(decision.good_moves, rating))
