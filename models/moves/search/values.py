"""The value of a position for the player to move, from -1 (mated) to 1, and what it means.

It nears 1 far more slowly than the chance of winning does. So a search that is a queen up still sees the gain in
taking a rook, and finishes its games.
"""

import math

HALFWAY_CENTIPAWNS = 300
HIGHEST_CENTIPAWNS = 6_000
DRAWN_WITHIN, SPREAD = 0.2, 0.38
"""An ordered logistic curve from the value's inverse tanh to the result, fitted to training games."""


def value_of(centipawns: float) -> float:
    return centipawns / (abs(centipawns) + HALFWAY_CENTIPAWNS)


def centipawns_of(value: float) -> int:
    value = _short_of_mate(value)
    return round(HALFWAY_CENTIPAWNS * value / (1 - abs(value)))


def chance_of_winning(value: float) -> float:
    return 1 / (1 + math.exp((DRAWN_WITHIN - math.atanh(_short_of_mate(value))) / SPREAD))


def _short_of_mate(value: float) -> float:
    return math.copysign(min(abs(value), value_of(HIGHEST_CENTIPAWNS)), value)
