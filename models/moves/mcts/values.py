"""Converts the search network's value, from -1 (the mover is mated) to 1, to centipawns and to chances.

The value nears 1 far more slowly than the chance of winning does. So a search that is a queen up
still sees the gain in taking a rook, and finishes its games.
"""

import math
from typing import Any

HALFWAY_CENTIPAWNS = 300
"""The advantage whose value is 0.5."""
HIGHEST_CENTIPAWNS = 6_000
DISCOUNT = 0.99
"""A result counts for this much less with each ply before it, so that a won position's value tells how near mate is."""

# An ordered logistic curve from the value's inverse tanh to the result, fitted to training games.
DRAW_THRESHOLD = 0.2
SPREAD = 0.38

# The network learnt from shallow searches, and understates a lead. These are fitted to Stockfish 15.1 at depth 16.
LEAD_FACTOR = 1.5
MAX_ADDED_CENTIPAWNS = 170


def value_of(centipawns: float) -> float:
    return centipawns / (abs(centipawns) + HALFWAY_CENTIPAWNS)


def centipawns_of(value: float) -> int:
    value = _clamp(value)
    return round(HALFWAY_CENTIPAWNS * value / (1 - abs(value)))


def calibrated(centipawns: int) -> int:
    """Return the lead that a deep engine typically sees where the network sees this one."""
    added = min(abs(centipawns) * (LEAD_FACTOR - 1), MAX_ADDED_CENTIPAWNS)
    return centipawns + round(math.copysign(added, centipawns))


def chance_of_winning(value: float) -> float:
    return 1 / (1 + math.exp((DRAW_THRESHOLD - math.atanh(_clamp(value))) / SPREAD))


def value_scale(value: Any) -> Any:  # noqa: ANN401 (a float or an array)
    """Return the factor for terms that are compared with values, which crowd together as they near 1 or -1."""
    return 1 - 0.8 * abs(value)


def _clamp(value: float) -> float:
    """Limit a value to HIGHEST_CENTIPAWNS for either side."""
    return math.copysign(min(abs(value), value_of(HIGHEST_CENTIPAWNS)), value)
