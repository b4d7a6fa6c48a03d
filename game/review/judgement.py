"""Judges a move by the winning chances that it loses, with the curve and the thresholds of Lichess's analysis.

Lichess counts chances from -1 to 1. Here they run from 0 to 1, so its thresholds are halved.
"""

import math
from typing import Literal

import chess

from ..advice import Evaluation

Judgement = Literal["inaccuracy", "mistake", "blunder"]

CHANCES_PER_CENTIPAWN = 0.00368208
"""The slope of the logistic curve, which Lichess fitted to its players' results."""
INACCURACY_LOSS = 0.05
MISTAKE_LOSS = 0.10
BLUNDER_LOSS = 0.15
# A mate that is allowed or missed counts for less when the game is decided by more than these centipawns anyway.
DECIDED_CENTIPAWNS = 999
NEARLY_DECIDED_CENTIPAWNS = 700


def chances_of_centipawns(centipawns: float) -> float:
    """Return the winning chances, from 0 to 1, of the side that leads by `centipawns`."""
    return (1 + math.tanh(CHANCES_PER_CENTIPAWN * centipawns / 2)) / 2


def winning_chances(evaluation: Evaluation, colour: chess.Color) -> float:
    """Return one side's winning chances, from 0 to 1."""
    white = evaluation.score if evaluation.centipawns is None else chances_of_centipawns(evaluation.centipawns)
    return white if colour == chess.WHITE else 1 - white


def lost_chances(before: Evaluation, after: Evaluation, mover: chess.Color) -> float:
    """Return how much of the mover's winning chances a move lost. It is negative if they rose."""
    return winning_chances(before, mover) - winning_chances(after, mover)


def mating_side(evaluation: Evaluation) -> chess.Color | None:
    """Return the side that has mated or can force mate, if either."""
    if evaluation.mate is None:
        return None
    return evaluation.score > 0.5


def judge(before: Evaluation, after: Evaluation, mover: chess.Color) -> Judgement | None:
    """Judge a move by the evaluations of the positions before and after it. Returns None for a good move."""
    mates_before = mating_side(before)
    mates_after = mating_side(after)
    if mates_before is None and mates_after is None:
        return _judge_loss(lost_chances(before, after, mover))
    if mates_before == mover and mates_after != mover:
        return _judge_mate(winning_chances(after, mover))
    if mates_before is None and mates_after != mover:
        return _judge_mate(winning_chances(before, not mover))
    return None


def _judge_loss(loss: float) -> Judgement | None:
    if loss >= BLUNDER_LOSS:
        return "blunder"
    if loss >= MISTAKE_LOSS:
        return "mistake"
    if loss >= INACCURACY_LOSS:
        return "inaccuracy"
    return None


def _judge_mate(chances_without_mate: float) -> Judgement:
    """Judge a move that missed or allowed a forced mate, by the chances that the mating side has without it."""
    if chances_without_mate > chances_of_centipawns(DECIDED_CENTIPAWNS):
        return "inaccuracy"
    if chances_without_mate > chances_of_centipawns(NEARLY_DECIDED_CENTIPAWNS):
        return "mistake"
    return "blunder"
