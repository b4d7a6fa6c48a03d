"""Reads a board from all four sides, which names the pieces better than one pass does, above all from overhead."""

import cv2
import numpy as np

from ....game.reading import ORIENTATIONS, Floats
from ..geometry.homography import LEFT_MARGIN, SQUARE_PIXELS, TOP_MARGIN, VIEW_HEIGHT, VIEW_WIDTH, Image
from .onnx_reader import BoardReader

ENTROPY_POWER = 4
"""A rotation's weight falls as this power of the reader's entropy, which is lowest where pieces lean up."""
BOARD_CENTRE = ((LEFT_MARGIN + 4) * SQUARE_PIXELS - 0.5, (TOP_MARGIN + 4) * SQUARE_PIXELS - 0.5)
"""In a view's pixels."""


def read_rotations(reader: BoardReader, view: Image, upright: Floats) -> Floats:
    """Return 64 x 13 probabilities, pooled over four rotations. `upright` are those of the view as it is."""
    quarter_turns = (1, 2, 3)
    outputs = reader.read_many([_rotate(view, turns) for turns in quarter_turns])
    rotations = [upright]
    for turns, output in zip(quarter_turns, outputs, strict=True):
        rotations.append(output.probabilities[np.argsort(ORIENTATIONS[turns])])

    log_probabilities = np.log(np.array(rotations) + 1e-9)
    odds = np.exp(np.tensordot(rotation_weights(log_probabilities), log_probabilities, 1))
    return odds / odds.sum(1, keepdims=True)


def rotation_weights(log_probabilities: Floats) -> Floats:
    """Return a weight for each rotation along the first axis. They add up to 1, and the surest weighs most."""
    by_rotation = log_probabilities.reshape(len(log_probabilities), -1)
    entropies = -(np.exp(by_rotation) * by_rotation).sum(1) + 1e-3
    weights = entropies**-ENTROPY_POWER
    return weights / weights.sum()


def _rotate(view: Image, turns: int) -> Image:
    """Turn a view anticlockwise about the middle of its board, so that the board stays where the reader expects it."""
    matrix = cv2.getRotationMatrix2D(BOARD_CENTRE, 90 * turns, 1)
    return np.asarray(cv2.warpAffine(view, matrix, (VIEW_WIDTH, VIEW_HEIGHT), flags=cv2.INTER_NEAREST), np.uint8)
