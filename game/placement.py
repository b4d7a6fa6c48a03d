"""From evidence about each square to a placement that chess allows."""

import numpy as np
from numpy.typing import NDArray

from .reading import CLASSES, Cells, Floats

Counts = NDArray[np.integer]
"""How many squares hold each of CLASSES, along the last axis."""

KINDS = len(CLASSES)
FULL_SET = np.array([32, 8, 2, 2, 2, 1, 1, 8, 2, 2, 2, 1, 1])
PAWNS = [CLASSES.index("P"), CLASSES.index("p")]
END_RANKS = np.r_[0:8, 56:64]
IMPOSSIBLE = 1e6
"""The cost of each breach of the rules: far above any evidence, yet finite, so that fewer breaches cost less."""
LEAST_SCORE = -1e3
PROMOTION_COST = 3.0


def likeliest_placement(scores: Floats, most: Counts | None = None) -> Cells:
    """The placement with the highest total score that has one king each, no pawn on an end rank and possible counts.

    `scores` is 64 x 13 log-likelihoods, a8 first. `most` counts the classes in an earlier position of the same game.
    """
    costs = -np.maximum(np.nan_to_num(np.asarray(scores, np.float64), nan=LEAST_SCORE), LEAST_SCORE)
    costs[np.ix_(END_RANKS, PAWNS)] = IMPOSSIBLE * 64
    limit = FULL_SET if most is None else np.asarray(most)
    cells = costs.argmin(1)
    swaps = np.eye(KINDS, dtype=int)[None] - np.eye(KINDS, dtype=int)[:, None]
    while True:
        change = costs - costs[np.arange(64), cells, None]
        by_class = np.where((cells == np.arange(KINDS)[:, None])[:, :, None], change, np.inf)
        square, chain = by_class.argmin(1), by_class.min(1)
        following = np.tile(np.arange(KINDS), (KINDS, 1))
        for via in range(KINDS):
            through = chain[:, via, None] + chain[via]
            shorter = through < chain - 1e-6
            chain, following = np.where(shorter, through, chain), np.where(shorter, following[:, via, None], following)
        counts = np.bincount(cells, minlength=KINDS)
        total = chain + _count_cost(counts + swaps, limit) - _count_cost(counts, limit)
        source, target = np.unravel_index(total.argmin(), total.shape)
        if total[source, target] > -1e-4:
            return cells.astype(np.int8)
        while source != target:
            step = following[source, target]
            cells[square[source, step]], source = step, step


def _count_cost(counts: Counts, most: Counts) -> Floats:
    sides, limits = counts[..., 1:].reshape(*counts.shape[:-1], 2, 6), most[1:].reshape(2, 6)
    promoted = np.maximum(sides[..., 1:5] - limits[:, 1:5], 0).sum(-1)
    breaches = np.abs(sides[..., 5] - 1) + np.maximum(sides[..., 0] + promoted - limits[:, 0], 0)
    return (breaches * IMPOSSIBLE + promoted * PROMOTION_COST).sum(-1)


def naturalness(cells: Cells) -> float:
    """The log prior of a placement, a8 first: higher where it looks more like a position from a game."""
    rows = np.arange(64) // 8 - 3.5
    return float(rows[(cells > 0) & (cells < 7)].sum() - rows[cells > 6].sum())
