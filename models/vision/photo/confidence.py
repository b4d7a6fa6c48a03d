"""Turns the search's agreement on each square of a photo into the chance that the square is right."""

import numpy as np

from ....game.reading import EMPTY, Cells, Floats

MIN_DOUBT = 1e-3
# A logistic regression for a piece being misread, fitted on photos of sets that the readers were not trained on.
SQUARE_DOUBT_WEIGHT = 0.7
PHOTO_DOUBT_WEIGHT = 0.39
INTERCEPT = 1.03


def square_confidence(cells: Cells, agreement: Floats, hidden: Floats) -> Floats:
    """Return the chance that each square is right.

    `agreement` is the weighted share of the likely placements that have the same class on the square.
    """
    doubt = np.clip(1 - agreement, MIN_DOUBT, 1 - MIN_DOUBT)
    is_piece = cells != EMPTY
    confidence = 1 - doubt**2  # Readers seldom miss a piece, so most doubts about an empty square are idle.
    if is_piece.any():
        # Where many pieces are in doubt the set is unfamiliar, and the readers are also wrong when they are sure.
        photo_doubt = doubt[is_piece].mean()
        log_odds = SQUARE_DOUBT_WEIGHT * np.log(doubt / (1 - doubt)) + PHOTO_DOUBT_WEIGHT * np.log(photo_doubt)
        confidence = np.where(is_piece, 1 / (1 + np.exp(log_odds + INTERCEPT)), confidence)
    return confidence * (1 - hidden / 2)
