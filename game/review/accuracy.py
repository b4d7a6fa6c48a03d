"""A player's accuracy over a game, from 0 to 100, by the formulas that Lichess uses."""

import math
import statistics
from collections.abc import Sequence

import chess

from ..advice import Evaluation
from .judgement import chances_of_centipawns, winning_chances

HIGHEST_CHANCES = chances_of_centipawns(1000)
"""A larger lead, or a forced mate, counts as this."""
PLIES_PER_WINDOW_POSITION = 10
SMALLEST_WINDOW = 2
LARGEST_WINDOW = 8
LOWEST_WEIGHT = 0.5
HIGHEST_WEIGHT = 12.0


def move_accuracy(lost_percent: float) -> float:
    """Return the accuracy of a move that lost so many percentage points of winning chances."""
    fitted = 103.1668100711649 * math.exp(-0.04354415386753951 * max(lost_percent, 0)) - 3.166924740191411
    return min(max(fitted + 1, 0), 100)  # The extra point allows for errors in the analysis.


def game_accuracy(evaluations: Sequence[Evaluation | None], plies: Sequence[int], colour: chess.Color) -> float | None:
    """Return a player's accuracy over their plies, given by index, or None if there are none.

    It is halfway between the harmonic mean of the moves' accuracies, which one blunder pulls down, and a mean that
    gives more weight to moves in sharp parts of the game.
    """
    if not plies:
        return None

    percents = _win_percents(evaluations, colour)
    window = min(max((len(percents) - 1) // PLIES_PER_WINDOW_POSITION, SMALLEST_WINDOW), LARGEST_WINDOW)
    accuracies: list[float] = []
    weights: list[float] = []
    for index in plies:
        accuracies.append(move_accuracy(percents[index] - percents[index + 1]))
        first = max(index + 2 - window, 0)
        volatility = statistics.pstdev(percents[first : first + window])
        weights.append(min(max(volatility, LOWEST_WEIGHT), HIGHEST_WEIGHT))

    harmonic_mean = statistics.harmonic_mean([max(accuracy, 1) for accuracy in accuracies])
    return (statistics.fmean(accuracies, weights) + harmonic_mean) / 2


def _win_percents(evaluations: Sequence[Evaluation | None], colour: chess.Color) -> list[float]:
    """Return one side's chances in each position. A position with no evaluation repeats the one before it."""
    percents: list[float] = []
    chances = 0.5
    for evaluation in evaluations:
        if evaluation is not None:
            chances = min(max(winning_chances(evaluation, colour), 1 - HIGHEST_CHANCES), HIGHEST_CHANCES)
        percents.append(100 * chances)
    return percents
