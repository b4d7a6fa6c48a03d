"""Makes a game's review for its players' ratings. This is quick, since the analysis has been done already."""

from typing import Literal

import chess

from ..advice import DEFAULT_RATING, HIGHEST_RATING, LOWEST_RATING, Evaluation, Scale
from ..record import Frozen, Record
from .accuracy import game_accuracy
from .analysis import CandidateMove, GameAnalysis, legal_ply_indexes, mover_of
from .judgement import Judgement, judge
from .sentences import describe_hard_error, describe_lesson, describe_played_move
from .turning_points import Decision, hard_error, pick_turning_points, share_of

MoveMark = Judgement | Literal["strong"]
"""A judgement of an error, or `strong` for a good move that few players of the rating find."""

MARK_SYMBOLS: dict[MoveMark, str] = {"strong": "!", "inaccuracy": "?!", "mistake": "?", "blunder": "??"}
MARK_NAMES: dict[MoveMark, str] = {
    "strong": "Strong move",
    "inaccuracy": "Inaccuracy",
    "mistake": "Mistake",
    "blunder": "Blunder",
}


class TurningPoint(Frozen):
    """A move that is worth studying at its player's rating."""

    ply: int
    """The move's index in the record's plies."""
    mark: MoveMark
    summary: str
    """What was played, and what it did."""
    lesson: str
    """What was better, and who finds it."""
    share: float
    """The share of players of this rating who find a good move."""
    majority_rating: int | None
    """The rating from which most players find one, if any."""
    candidates: tuple[CandidateMove, ...]
    """The moves that were examined, the best first."""


class PlayerReview(Frozen):
    """How one side played."""

    rating: int
    """The rating that the turning points were chosen for."""
    accuracy: float | None
    """From 0 to 100. Null if the player made no move."""
    inaccuracies: int
    mistakes: int
    blunders: int
    turning_points: tuple[TurningPoint, ...]
    remark: str | None
    """Says so if the player's costliest blunder is no turning point, because the better move was too hard to see."""


class Review(Frozen):
    """A game's evaluations, the marks of its moves, and each player's accuracy and turning points."""

    engine: str | None
    """The engine's name, or null if the `search` model evaluated the game."""
    scale: Scale
    evaluations: tuple[Evaluation | None, ...]
    """One for the start, and one after each ply, each with the best line. Null for an illegal position."""
    marks: tuple[MoveMark | None, ...]
    """One for each ply. Null for an ordinary move, a gap or an illegal move."""
    white: PlayerReview
    black: PlayerReview


def make_review(record: Record, analysis: GameAnalysis, white: int | None, black: int | None) -> Review:
    """Review a game for two ratings. A player with none counts as the opponent's equal, or else as DEFAULT_RATING."""
    evaluations = analysis.evaluations
    judgements: dict[int, Judgement | None] = {}
    for index in legal_ply_indexes(record):
        before = evaluations[index]
        after = evaluations[index + 1]
        if before is not None and after is not None:
            judgements[index] = judge(before, after, mover_of(record, index))

    white_review = _player_review(record, analysis, judgements, chess.WHITE, white or black or DEFAULT_RATING)
    black_review = _player_review(record, analysis, judgements, chess.BLACK, black or white or DEFAULT_RATING)
    marks: list[MoveMark | None] = [judgements.get(index) for index in range(len(record.plies))]
    for point in (*white_review.turning_points, *black_review.turning_points):
        marks[point.ply] = point.mark

    # An engine may have failed, or may not know Chess960.
    sources = [evaluation.source for evaluation in evaluations if evaluation is not None]
    is_engines_work = sources.count(analysis.engine or "") >= sources.count("search")
    return Review(
        engine=analysis.engine if is_engines_work else None,
        scale=analysis.scale,
        evaluations=evaluations,
        marks=tuple(marks),
        white=white_review,
        black=black_review,
    )


def _player_review(
    record: Record, analysis: GameAnalysis, judgements: dict[int, Judgement | None], colour: chess.Color, rating: int
) -> PlayerReview:
    rating = min(max(rating, LOWEST_RATING), HIGHEST_RATING)
    plies = [index for index in judgements if mover_of(record, index) == colour]
    own_judgements = [judgements[index] for index in plies]
    accuracy = game_accuracy(analysis.evaluations, plies, colour)
    decisions = pick_turning_points(record, analysis, colour, rating)
    too_hard = hard_error(record, analysis, colour, rating)
    return PlayerReview(
        rating=rating,
        accuracy=None if accuracy is None else round(accuracy, 1),
        inaccuracies=own_judgements.count("inaccuracy"),
        mistakes=own_judgements.count("mistake"),
        blunders=own_judgements.count("blunder"),
        turning_points=tuple(_turning_point(decision, rating) for decision in decisions),
        remark=None if too_hard is None else describe_hard_error(too_hard, rating),
    )


def _turning_point(decision: Decision, rating: int) -> TurningPoint:
    return TurningPoint(
        ply=decision.index,
        mark=decision.played.judgement or "strong",
        summary=describe_played_move(decision),
        lesson=describe_lesson(decision, rating),
        share=round(share_of(decision.good_moves, rating), 3),
        majority_rating=decision.majority_rating(),
        candidates=tuple(decision.candidates),
    )
