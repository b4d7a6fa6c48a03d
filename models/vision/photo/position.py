"""Estimates the position in one photo, and the board's orientation, from evidence about each square."""

from dataclasses import dataclass
from math import log
from typing import NamedTuple

import numpy as np

from ....game.placement import placement_log_odds
from ....game.reading import ORIENTATIONS, Cells, Floats
from .augmentation import SquareEvidence
from .confidence import square_confidence
from .prior import GamePrior, PlacementPrior, ScatteredPrior, log_softmax, search_placements

READER_PRIOR = np.log(np.r_[0.7, np.tile([0.06, 0.02, 0.02, 0.02, 0.015, 0.015], 2)])
"""About how often each class occurred in the reader's training. Subtracting it leaves a likelihood."""

# Prior log odds, relative to a position from a game, on a board set up correctly, not mirrored.
ILLEGAL_POSITION = log(1 / 100)
DARK_CORNER = log(1 / 20)
MIRRORED = log(1 / 500)

CONFIDENCE_TEMPERATURE = 3.0
"""Softens confidences, because the readers are overconfident on chess sets that they were not trained on."""
NOT_A_GAME = -1


@dataclass(frozen=True)
class PositionEstimate:
    """The likeliest placement and orientation, with confidences."""

    cells: Cells
    """The class on each square, a8 first."""
    confidence: Floats
    """For each square, a8 first: roughly the chance that it is right, given the orientation."""
    orientation: int
    """An index into ORIENTATIONS."""
    orientation_confidence: float


class _Explanation(NamedTuple):
    """One way in which the pieces may have come to stand as they do."""

    prior: PlacementPrior
    legal: bool
    orientation: int
    log_odds: float
    is_game: bool


@dataclass(frozen=True)
class _Candidates:
    """The placements that the searches found. One placement may occur several times."""

    cells: Cells
    """N x 64, in the picture's order."""
    weights: Floats
    """Log posteriors, not normalised."""
    orientations: Cells
    """The orientation in which each is a position from a game, or NOT_A_GAME."""

    def best(self) -> tuple[Cells, Floats]:
        """Return the likeliest placement, and each candidate's share of its probability."""
        placement_ids = np.unique(self.cells, axis=0, return_inverse=True)[1]
        probabilities = np.exp(log_softmax(self.weights))
        best_id = np.bincount(placement_ids, probabilities).argmax()
        shares = probabilities * (placement_ids == best_id)
        return self.cells[shares.argmax()], shares / shares.sum()


class PositionEstimator:
    """Combines a photo's evidence with priors over placements."""

    def __init__(self) -> None:
        self._game_prior = GamePrior()
        self._scattered_prior = ScatteredPrior()

    def estimate(self, evidence: SquareEvidence, far_left_light: float) -> PositionEstimate:
        """Weigh a game in each orientation against a composed position, and against an illegal one."""
        priors = np.array([_orientation_prior(orientation, far_left_light) for orientation in range(8)])
        candidates = self._search(evidence.log_probabilities, priors)
        cells, shares = candidates.best()

        # Index 0 is NOT_A_GAME. Its share goes to the orientations in which the pieces look natural.
        by_orientation = np.bincount(candidates.orientations + 1, shares, minlength=9)
        natural = [placement_log_odds(cells[order]) / 4 for order in ORIENTATIONS[:4]]
        if_composed = np.exp(log_softmax(priors[:4] + natural))
        probabilities = by_orientation[1:] + by_orientation[0] * np.r_[if_composed, np.zeros(4)]
        orientation = int(probabilities.argmax())

        softened = np.exp(log_softmax(candidates.weights / CONFIDENCE_TEMPERATURE))
        confidence = square_confidence(cells, softened @ (candidates.cells == cells), evidence.hidden)

        order = ORIENTATIONS[orientation]
        return PositionEstimate(cells[order], confidence[order], orientation, float(probabilities.max()))

    def _explanations(self, priors: Floats) -> list[_Explanation]:
        explanations = []
        for orientation in range(8):
            # A mirrored picture is considered only if mirroring makes the square colours right.
            if orientation < 4 or priors[orientation] > MIRRORED + DARK_CORNER / 2:
                log_odds = priors[orientation] + log(1 / 2)
                explanations.append(_Explanation(self._game_prior, True, orientation, log_odds, is_game=True))

        scattered = self._scattered_prior
        for orientation in (0, 1):
            explanations.append(_Explanation(scattered, True, orientation, priors[orientation], is_game=False))
        explanations.append(_Explanation(scattered, False, 0, ILLEGAL_POSITION, is_game=False))
        return explanations

    def _search(self, log_probabilities: Floats, priors: Floats) -> _Candidates:
        likelihoods = log_probabilities - READER_PRIOR
        all_cells = []
        weights = []
        orientations = []
        for explanation in self._explanations(priors):
            order = ORIENTATIONS[explanation.orientation]
            cells, totals = search_placements(explanation.prior, likelihoods[order], legal=explanation.legal)
            all_cells.append(cells[:, np.argsort(order)])
            weights.append(totals + explanation.log_odds)
            orientations.append(np.full(len(cells), explanation.orientation if explanation.is_game else NOT_A_GAME))
        return _Candidates(np.concatenate(all_cells), np.concatenate(weights), np.concatenate(orientations))


def a8_is_light(orientation: int, far_left_light: float) -> bool:
    """Return whether the square colours are right when the board is taken in this orientation."""
    row, column = divmod(ORIENTATIONS[orientation][0], 8)
    matches_far_left = (row + column) % 2 == 0
    return matches_far_left == (far_left_light >= 0)


def _orientation_prior(orientation: int, far_left_light: float) -> float:
    log_odds = 0.0
    if not a8_is_light(orientation, far_left_light):
        log_odds += DARK_CORNER
    if orientation >= 4:
        log_odds += MIRRORED
    return log_odds
