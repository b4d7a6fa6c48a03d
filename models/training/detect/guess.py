"""Boxes for photos whose labels give only the corners and the position."""

import numpy as np

from ....game.reading import EMPTY, Floats
from ...vision.detect.boxes import Detector, overlaps
from ...vision.detect.feet import usual_boxes
from ...vision.detect.pieces import PieceReader
from .examples import Example

AGREED = 0.45


def guessed_boxes(example: Example, detector: Detector) -> Floats:
    """The detector's box where it has one for a piece, whatever kind it saw; elsewhere a piece of the usual build."""
    stance, cells = example.stance, example.cells
    assert stance and cells is not None
    boxes, seen = usual_boxes(stance, cells), PieceReader(detector).detect(example.image, stance)
    shared = overlaps(boxes, seen.boxes) * (seen.scores > 0.15)
    while shared.size and shared.max() > AGREED:
        piece, box = np.unravel_index(shared.argmax(), shared.shape)
        boxes[piece] = seen.boxes[box]
        shared[piece] = shared[:, box] = 0
    return np.c_[cells[cells != EMPTY], boxes]
