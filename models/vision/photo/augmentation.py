"""Test-time augmentation: several views of one board give steadier evidence than one pass of the reader."""

from dataclasses import dataclass

import cv2
import numpy as np

from ....game.reading import ORIENTATIONS, Floats
from ..geometry.homography import BOARD_CORNERS, Image, homography, project, rectify
from ..geometry.region import board_region
from ..reading.onnx_reader import BoardReader
from ..reading.rotations import rotation_weights
from .prior import log_softmax

CORNER_SQUARES = (0, 7, 63, 56)
"""The square at each of a board's four corners, in the picture's order of squares."""
SHARPENED_GRID_SCALE = 0.97


@dataclass(frozen=True)
class SquareEvidence:
    """What a photo shows on each of 64 squares, the far row first."""

    log_probabilities: Floats
    hidden: Floats


def read_augmented(reader: BoardReader, image: Image, corners: Floats) -> SquareEvidence:
    """Read a board in four rotations, each plain, mirrored and sharpened, and pool the results."""
    region = board_region(image, corners, margin=0.5)
    to_region = homography(BOARD_CORNERS, region.to_region(corners))

    def read(orientation: int, *, sharpen: bool = False) -> SquareEvidence:
        order = ORIENTATIONS[orientation]
        grid = BOARD_CORNERS[[CORNER_SQUARES.index(order[square]) for square in CORNER_SQUARES]]
        if sharpen:
            grid = (grid - 4) * SHARPENED_GRID_SCALE + 4
        view = rectify(region.image, project(to_region, grid))
        output = reader.read(_sharpen(view) if sharpen else view)

        picture_order = np.argsort(order)
        return SquareEvidence(np.log(output.probabilities[picture_order] + 1e-9), output.hidden[picture_order])

    rotations = []
    for turns in range(4):
        # Mirroring and then turning one way shows the same side as turning the other way and then mirroring.
        mirrored = 4 + -turns % 4
        rotations.append([read(turns), read(mirrored), read(turns, sharpen=True)])

    log_probabilities = np.array([[view.log_probabilities for view in views] for views in rotations])
    weights = rotation_weights(log_probabilities)
    return SquareEvidence(
        log_probabilities=log_softmax(np.tensordot(weights, log_probabilities.mean(1), 1)),
        hidden=weights @ np.array([views[0].hidden for views in rotations]),
    )


def _sharpen(view: Image) -> Image:
    blurred = cv2.GaussianBlur(view, (0, 0), 1.2)
    return np.asarray(cv2.addWeighted(view, 1.8, blurred, -0.8, 0), np.uint8)
