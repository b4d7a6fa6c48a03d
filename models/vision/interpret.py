"""From evidence about each square of one photo to the position that it shows, and which way round it stands."""

from dataclasses import dataclass
from math import log

import numpy as np

from ...game.placement import naturalness
from ...game.reading import ORIENTATIONS, Cells, Floats
from .placements import Played, Scattered, normalised, search
from .views import Pooled

READER_PRIOR = np.log(np.r_[0.7, np.tile([0.06, 0.02, 0.02, 0.02, 0.015, 0.015], 2)])
"""About how often the reader met each class in training. Taking this out leaves a likelihood."""

# Log odds before looking, against a position from a game in a true picture of a board set up rightly.
LAWLESS = log(1 / 100)
DARK_CORNER = log(1 / 20)
MIRRORED = log(1 / 500)

CAUTION = 3.0
"""Confidences are taken at this temperature: on sets that they have not met, the readers are too sure."""


@dataclass(frozen=True)
class Interpretation:
    cells: Cells
    """a8 first."""
    confidence: Floats
    """For each square, a8 first: roughly how often such a square is right, given the orientation."""
    orientation: int
    """An index into ORIENTATIONS."""
    orientation_confidence: float


@dataclass(frozen=True)
class _Candidates:
    cells: Cells
    """N x 64, in the picture's order."""
    weights: Floats
    """Log posteriors, not normalised."""
    orientations: Cells
    """Which way round each makes sense as a game, or -1 if it is not taken for one."""

    def best(self) -> tuple[Cells, Floats]:
        """The likeliest placement, and each candidate's share in it."""
        same = np.unique(self.cells, axis=0, return_inverse=True)[1]
        odds = np.exp(normalised(self.weights))
        shares = odds * (same == np.bincount(same, odds).argmax())
        return self.cells[shares.argmax()], shares / shares.sum()


class Interpreter:
    def __init__(self) -> None:
        self._played, self._scattered = Played(), Scattered()

    def interpret(self, seen: Pooled, far_left_light: float) -> Interpretation:
        """Weigh a game in each orientation against a composed position, and against pieces that obey no rule."""
        priors = np.array([_orientation_prior(orientation, far_left_light) for orientation in range(8)])
        candidates = self._candidates(seen.log_probabilities, priors)
        cells, shares = candidates.best()

        as_game = np.bincount(candidates.orientations + 1, shares, minlength=9)
        as_composed = np.exp(normalised(priors[:4] + [naturalness(cells[order]) / 4 for order in ORIENTATIONS[:4]]))
        odds = as_game[1:] + as_game[0] * np.r_[as_composed, np.zeros(4)]
        order = ORIENTATIONS[odds.argmax()]

        confidence = np.exp(normalised(candidates.weights / CAUTION)) @ (candidates.cells == cells)
        confidence *= 1 - seen.hidden / 2
        return Interpretation(cells[order], confidence[order], int(odds.argmax()), float(odds.max()))

    def _candidates(self, log_probabilities: Floats, priors: Floats) -> _Candidates:
        scores = log_probabilities - READER_PRIOR
        # A mirror is only supposed where it would put the square colours right.
        games = [turn for turn in range(8) if turn < 4 or priors[turn] > MIRRORED + DARK_CORNER / 2]
        searches = [(self._played, True, turn, priors[turn] + log(1 / 2), turn) for turn in games]
        searches += [(self._scattered, True, turn, priors[turn], -1) for turn in (0, 1)]
        searches += [(self._scattered, False, 0, LAWLESS, -1)]
        parts = []
        for prior, lawful, turn, weight, orientation in searches:
            cells, totals = search(prior, scores[ORIENTATIONS[turn]], lawful=lawful)
            parts.append((cells[:, np.argsort(ORIENTATIONS[turn])], totals + weight, np.full(len(cells), orientation)))
        return _Candidates(*map(np.concatenate, zip(*parts, strict=True)))


def a8_is_light(orientation: int, far_left_light: float) -> bool:
    """Whether the board, taken that way round, has its colours right."""
    return (sum(divmod(ORIENTATIONS[orientation][0], 8)) % 2 == 0) == (far_left_light >= 0)


def _orientation_prior(orientation: int, far_left_light: float) -> float:
    return DARK_CORNER * (not a8_is_light(orientation, far_left_light)) + MIRRORED * (orientation >= 4)
