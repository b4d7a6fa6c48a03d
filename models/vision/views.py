"""Several views of one board, pooled into steadier evidence than a single pass of the reader gives."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...game.reading import ORIENTATIONS, Floats
from .closeup import close_up
from .geometry import BOARD, Image, homography, project, rectify
from .placements import normalised
from .reader import BoardReader

TIGHTER = 0.97
TRUST = 4
"""A turn's weight falls as this power of the reader's doubt. It is surest in the turn where pieces lean up."""


@dataclass(frozen=True)
class Pooled:
    """For each of 64 squares, the far row first."""

    log_probabilities: Floats
    hidden: Floats


def pool_views(reader: BoardReader, image: Image, corners: Floats) -> Pooled:
    """Read the board from each side three times: as it is, mirrored, and sharpened on a slightly tighter grid."""
    near = close_up(image, corners, margin=0.5)

    def read(orientation: int, *, keen: bool = False) -> Pooled:
        order = ORIENTATIONS[orientation]
        named = BOARD[[(0, 7, 63, 56).index(order[square]) for square in (0, 7, 63, 56)]]
        grid = (named - 4) * (TIGHTER if keen else 1) + 4
        view = rectify(near.image, project(homography(BOARD, near.inward(corners)), grid))
        seen, back = reader.read(_sharpened(view) if keen else view), np.argsort(order)
        return Pooled(np.log(seen.probabilities[back] + 1e-9), seen.hidden[back])

    # Mirroring and then turning one way shows the same side as turning the other way and then mirroring.
    sides = [[read(turns), read(4 + -turns % 4), read(turns, keen=True)] for turns in range(4)]
    logs = np.array([[view.log_probabilities for view in side] for side in sides])
    doubt = -(np.exp(logs) * logs).sum((1, 2, 3)) + 1e-3
    weights = doubt**-TRUST / (doubt**-TRUST).sum()
    return Pooled(
        log_probabilities=normalised(np.tensordot(weights, logs.mean(1), 1)),
        hidden=weights @ np.array([side[0].hidden for side in sides]),
    )


def _sharpened(view: Image) -> Image:
    return np.asarray(cv2.addWeighted(view, 1.8, cv2.GaussianBlur(view, (0, 0), 1.2), -0.8, 0), np.uint8)
