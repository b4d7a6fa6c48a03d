"""The value of a position for the player to move, from -1 (mated) to 1, and what it means.

It nears 1 far more slowly than the chance of winning does. So a search that is a queen up still sees the gain in
taking a rook, and finishes its games.
"""

HALFWAY_CENTIPAWNS = 300


def value_of(centipawns: float) -> float:
    return centipawns / (abs(centipawns) + HALFWAY_CENTIPAWNS)
