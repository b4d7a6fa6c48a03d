"""The value of a position for the player to move, from -1 (mated) to 1, and what it means.

It nears 1 far more slowly than the chance of winning does. So a search that is a queen up still sees the gain in
taking a rook, and finishes its games.
"""

import math

HALFWAY_CENTIPAWNS = 300
HIGHEST_CENTIPAWNS = 6_000
DRAWN_WITHIN, SPREAD = 0.12, 0.25
"""An ordered logistic curve from value to result, fitted to the training games."""


def value_of(centipawns: float) -> float:
    return centipawns / (abs(centipawns) + HALFWAY_CENTIPAWNS)


def centipawns_of(value: float) -> int:
    size = min(abs(value), value_of(HIGHEST_CENTIPAWNS))
    return round(math.copysign(HALFWAY_CENTIPAWNS * size / (1 - size), value))


def chance_of_winning(value: float) -> float:
    return 1 / (1 + math.exp((DRAWN_WITHIN - value) / SPREAD))
