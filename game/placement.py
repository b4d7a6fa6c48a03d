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
MOST_ROUNDS = 256

# Where White's pawns, knights, bishops, rooks, queen and king stand in rated games, in per cent, and at least 1.
_ON_RANK = np.array(
    [
        [1, 56, 22, 17, 5, 1, 1, 1],
        [29, 10, 41, 9, 7, 2, 1, 1],
        [42, 23, 15, 10, 6, 2, 1, 1],
        [84, 4, 3, 2, 2, 2, 2, 1],
        [50, 18, 13, 8, 5, 3, 3, 2],
        [74, 14, 6, 3, 2, 1, 1, 1],
    ]
)
_ON_FILE = np.array(
    [
        [14, 13, 11, 9, 10, 13, 15, 15],
        [3, 19, 18, 10, 9, 24, 15, 2],
        [2, 8, 31, 10, 11, 23, 12, 2],
        [34, 4, 6, 9, 8, 15, 2, 22],
        [4, 6, 10, 57, 10, 6, 4, 3],
        [1, 3, 5, 4, 33, 7, 40, 7],
    ]
)
_WHITE = np.log(_ON_RANK[:, ::-1, None] / 12.5) + np.log(_ON_FILE[:, None] / 12.5)
_LOG_ODDS = np.concatenate([np.zeros((1, 8, 8)), _WHITE, _WHITE[:, ::-1]]).reshape(KINDS, 64)


def likeliest_placement(scores: Floats, most: Counts | None = None) -> Cells:
    """The placement with the highest total score that has one king each, no pawn on an end rank and possible counts.

    `scores` is 64 x 13 log-likelihoods, a8 first. `most` counts the classes in an earlier position of the same game.
    A piece beyond those counts needs a missing pawn, and costs PROMOTION_COST.
    """
    costs = -np.maximum(np.nan_to_num(np.asarray(scores, np.float64), nan=LEAST_SCORE), LEAST_SCORE)
    costs[np.ix_(END_RANKS, PAWNS)] = IMPOSSIBLE * 64
    limit = FULL_SET if most is None else np.asarray(most)
    cells = costs.argmin(1)
    # Each round turns one piece of some class into one of another, by the cheapest chain of changes, until none pays.
    exchanges = np.eye(KINDS, dtype=int)[None] - np.eye(KINDS, dtype=int)[:, None]
    for _ in range(MOST_ROUNDS):
        change = costs - costs[np.arange(64), cells, None]
        by_class = np.where((cells == np.arange(KINDS)[:, None])[:, :, None], change, np.inf)
        square, (chain, following) = by_class.argmin(1), _cheapest_chains(by_class.min(1))
        counts = np.bincount(cells, minlength=KINDS)
        total = chain + _count_cost(counts + exchanges, limit) - _count_cost(counts, limit)
        source, target = np.unravel_index(total.argmin(), total.shape)
        if total[source, target] > -1e-4:
            break
        for _ in range(KINDS):
            if source != target:
                step = following[source, target]
                cells[square[source, step]], source = step, step
    return cells.astype(np.int8)


def _cheapest_chains(costs: Floats) -> tuple[Floats, Counts]:
    """Floyd-Warshall: the least cost from each class to each other, and the first step on that way."""
    following = np.tile(np.arange(KINDS), (KINDS, 1))
    for via in range(KINDS):
        through = costs[:, via, None] + costs[via]
        shorter = through < costs - 1e-6
        costs, following = np.where(shorter, through, costs), np.where(shorter, following[:, via, None], following)
    return costs, following


def _count_cost(counts: Counts, most: Counts) -> Floats:
    sides, limits = counts[..., 1:].reshape(*counts.shape[:-1], 2, 6), most[1:].reshape(2, 6)
    promoted = np.maximum(sides[..., 1:5] - limits[:, 1:5], 0).sum(-1)
    breaches = np.abs(sides[..., 5] - 1) + np.maximum(sides[..., 0] + promoted - limits[:, 0], 0)
    return (breaches * IMPOSSIBLE + promoted * PROMOTION_COST).sum(-1)


def naturalness(cells: Cells) -> float:
    """How much likelier a game is than chance to put these pieces where they stand (a8 first), as a logarithm."""
    return float(_LOG_ODDS[cells, np.arange(64)].sum())
