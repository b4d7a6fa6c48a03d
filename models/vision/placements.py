"""What placements to expect before looking, and the search for those that best explain a photo."""

from pathlib import Path
from typing import Protocol

import numpy as np

from ...game.placement import END_RANKS, FULL_SET, KINDS, PAWNS
from ...game.reading import CLASSES, Cells, Floats
from ..runtime import WEIGHTS

BEAM = 256
MARGIN = 20.0
"""Placements that trail the best by more than this, in nats, are dropped."""
KINGS = [CLASSES.index("K"), CLASSES.index("k")]


class Prior(Protocol):
    """A distribution over placements, told square by square from a8. A state is a row that sums up those so far."""

    def start(self) -> Floats: ...

    def expect(self, states: Floats, square: int) -> Floats:
        """For each state, the log probability of each class on the square."""
        ...

    def advance(self, states: Floats, square: int, classes: Cells) -> Floats: ...


class Played:
    """Positions from real games, as `training.placement_prior` learnt them."""

    def __init__(self, path: Path = WEIGHTS / "placements.npz") -> None:
        with np.load(path) as weights:
            self._start, self._inputs, self._outputs, self._biases = (
                weights[name].astype(np.float32) for name in ("start", "inputs", "outputs", "biases")
            )

    def start(self) -> Floats:
        return self._start

    def expect(self, states: Floats, square: int) -> Floats:
        return normalised(np.maximum(states, 0) @ self._outputs[square] + self._biases[square])

    def advance(self, states: Floats, square: int, classes: Cells) -> Floats:
        return states + self._inputs[square, classes]


class Scattered:
    """Any number of pieces from one box, put down anywhere: a problem, a lesson, or a board half cleared."""

    SPARE = 0.05
    """How many more of each piece than a set holds may be expected."""

    def start(self) -> Floats:
        return np.zeros(KINDS)

    def expect(self, states: Floats, square: int) -> Floats:
        in_box = np.maximum(FULL_SET[1:] - states[:, 1:], 0) + self.SPARE
        empty = (states[:, :1] + 3) / (square + 4)  # Laplace's rule, from a quarter full
        return np.log(np.c_[empty, (1 - empty) * in_box / in_box.sum(1, keepdims=True)])

    def advance(self, states: Floats, square: int, classes: Cells) -> Floats:
        return states + np.eye(KINDS)[classes]


def search(prior: Prior, scores: Floats, *, lawful: bool) -> tuple[Cells, Floats]:
    """The likeliest placements, a8 first, and the log of each one's prior times its evidence.

    `scores` is 64 x 13 log-likelihoods. A `lawful` placement has one king each and no pawn on an end rank.
    """
    scores = scores.copy()
    if lawful:
        scores[np.ix_(END_RANKS, PAWNS)] = -np.inf
    # What a king not yet placed will cost at the least, or placements that put it off would crowd out the rest.
    regret = scores[:, KINGS] - scores.max(1, keepdims=True)
    later = np.r_[np.maximum.accumulate(regret[::-1])[-2::-1], [[-np.inf, -np.inf]]] if lawful else np.zeros((64, 2))
    states, totals = prior.start()[None], np.zeros(1)
    cells, kings = np.zeros((1, 64), np.int8), np.zeros((1, 1, 2), int)
    for square in range(64):
        extended = totals[:, None] + prior.expect(states, square) + scores[square]
        kings = kings + np.eye(KINDS, dtype=int)[:, KINGS] * lawful
        promise = (extended + np.where(kings == 0, later[square], np.where(kings == 1, 0, -np.inf)).sum(2)).ravel()
        kept = np.argpartition(-promise, min(BEAM, len(promise) - 1))[:BEAM]
        parents, classes = np.divmod(kept[promise[kept] > promise.max() - MARGIN], KINDS)
        states, totals = prior.advance(states[parents], square, classes), extended[parents, classes]
        cells, kings = cells[parents], kings[parents, classes, None]
        cells[:, square] = classes
    return cells, totals


def normalised(logits: Floats) -> Floats:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))
