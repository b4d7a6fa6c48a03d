"""A stand-in for the reader, fitted to its errors on real games: benchmarks/misreadings.py compares the two.

Every wrong class starts some way behind the true one, in log odds. What narrows that margin decides how an error
lives: a bias of the set lasts all game, a piece's pose until it is touched, and its backdrop until a neighbour moves.
"""

import numpy as np
from numpy.random import Generator

from ....game.reading import CLASSES, Floats
from .sketch import Sketch
from .timeline import Man

FLOOR = -8.3
"""The real reader never rules a class out further than this."""
MARGIN_AT_WORST, MARGIN_AT_BEST = 5.0, 16.0
SET_SPREAD, POSE_SPREAD, BACKDROP_SPREAD, FLICKER = 2.6, 2.8, 1.8, 0.25
STIRRED = 0.15
OTHER_COLOUR, MISSED, CONJURED = 2.3, 5.5, 11.8
"""The further margin for a piece of the other colour and for an empty square; the whole one on an empty square."""

_KINDS = np.array(  # how much further than the commonest confusion each kind lies from each other
    [
        [0.0, 4.0, 2.5, 3.2, 3.8, 4.5],
        [2.0, 0.0, 1.4, 2.2, 2.2, 3.0],
        [1.0, 1.8, 0.0, 1.6, 1.6, 2.8],
        [2.4, 1.8, 0.8, 0.0, 2.6, 3.2],
        [3.5, 3.2, 2.2, 2.8, 0.0, 0.0],
        [2.8, 2.6, 2.8, 2.8, 0.0, 0.0],
    ]
)
_APART = np.full((13, 13), MISSED)
_APART[1:, 1:] = np.block([[_KINDS, _KINDS + OTHER_COLOUR], [_KINDS + OTHER_COLOUR, _KINDS]])


def random_difficulty(rng: Generator) -> float:
    """A quarter of real sets are read almost without fault, and a few very badly."""
    draw = rng.random()
    return float(np.interp(draw, [0, 0.25, 0.35, 0.9, 1], [0, 0.55, 0.82, 0.93, 1.2]))


class Misreader:
    """Reads one set. `difficulty` runs from 0, faultless, through 0.85, typical, to 1.2, the worst real set."""

    def __init__(self, rng: Generator, difficulty: float) -> None:
        self._rng = rng
        self._margins = _APART + MARGIN_AT_BEST + (MARGIN_AT_WORST - MARGIN_AT_BEST) * difficulty
        self._margins[0] = CONJURED + 4 * (1 - difficulty)
        self._margins += rng.normal(0, SET_SPREAD, (13, 13)) * _spreads()
        self._poses: dict[Man, Floats] = {}
        self._backdrops = self._draw(64, BACKDROP_SPREAD)
        self._obscured = np.zeros(64)

    def look_afresh(self) -> None:
        """The light or the camera has changed, so errors are partly drawn again."""
        self._backdrops = self._draw(64, BACKDROP_SPREAD)
        self._poses = {man: pose * 0.8 + self._draw(1, POSE_SPREAD)[0] * 0.6 for man, pose in self._poses.items()}

    def log_odds(self, sketch: Sketch) -> Floats:
        """64 x 13, for a clear view."""
        # Shadows and reflections shift when any piece moves, so a few other backdrops change as well.
        changed = (np.abs(sketch.obscured - self._obscured) > 0.03) | (self._rng.random(64) < STIRRED)
        self._backdrops[changed], self._obscured = self._draw(int(changed.sum()), BACKDROP_SPREAD), sketch.obscured
        men = sketch.standing
        self._poses = {
            man: self._poses[man] if man in self._poses else self._draw(1, POSE_SPREAD)[0] for man in men.values()
        }
        cells, noise = np.zeros(64, int), self._backdrops.copy()
        for square, man in men.items():
            cells[square] = man.cell
            noise[square] += self._poses[man] * (1.8 if man.upturned else 1)
        odds = noise * np.where(cells[:, None], _spreads()[cells], 1.3) - self._margins[cells]
        behind = np.clip((sketch.obscured - 0.25) / 0.5, 0, 1)
        odds += behind[:, None] * np.where(cells, 2.0, 4.0)[:, None]
        odds[:, 0] += behind * 11.0
        odds[np.arange(64), cells] = 0
        return odds

    def probabilities(self, log_odds: Floats) -> Floats:
        """One reading of them: no two frames are quite alike."""
        odds = log_odds + self._draw(64, FLICKER)
        chances = np.exp(odds - odds.max(1, keepdims=True)) + np.exp(FLOOR)
        return (chances / chances.sum(1, keepdims=True)).astype(np.float32)

    def _draw(self, count: int, spread: float) -> Floats:
        """Much of it is shared by all classes: a puzzling piece has several rivals at once."""
        noise = self._rng.standard_normal((count, len(CLASSES) + 1)) * spread
        return noise[:, 1:] * 0.65 + noise[:, :1] * 0.9


def _spreads() -> Floats:
    """Colour and occupancy waver less than kind does."""
    spreads = np.full((13, 13), 0.6)
    spreads[1:7, 1:7] = spreads[7:, 7:] = 1
    return spreads
