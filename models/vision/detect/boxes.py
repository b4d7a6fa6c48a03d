"""What a detector reports. A box is left, top, right and bottom, in pixels."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from ....game.reading import Floats
from ..geometry import Image

LEAST_SCORE = 0.05
SAME_OBJECT = 0.6
"""Boxes that overlap more are one object's. Pieces in a file overlap by up to a half under a low camera."""
MOST_BOXES = 100


@dataclass(frozen=True)
class Detections:
    boxes: Floats
    scores: Floats
    """How sure it is that each box holds a piece, the surest first."""
    kinds: Floats
    """n x 12: which piece, as probabilities over CLASSES without the empty one."""
    describe: Callable[[Floats], Floats] | None = None
    """The network's features at some pixels, if it gives them."""


class Detector(Protocol):
    size: tuple[int, int]
    """The width and height of the canvas that it takes."""

    def detect(self, canvas: Image) -> Detections: ...


def colourless(kinds: Floats) -> Floats:
    """n x 6: from pawn to king, of either colour."""
    return kinds[:, :6] + kinds[:, 6:]


def overlaps(boxes: Floats, others: Floats) -> Floats:
    """Intersection over union, a row for each of `boxes`."""
    shared = _shared(boxes, others)
    return shared / np.maximum(_areas(boxes)[:, None] + _areas(others) - shared, 1e-9)


def within(boxes: Floats, others: Floats) -> Floats:
    """The share of each of `boxes`, by row, that lies in each of the others."""
    return _shared(boxes, others) / np.maximum(_areas(boxes), 1e-9)[:, None]


def clusters(boxes: Floats, scores: Floats) -> list[NDArray[np.intp]]:
    """The indices of each object's boxes; objects and boxes come the surest first."""
    left, found = np.argsort(-scores)[: np.count_nonzero(scores > LEAST_SCORE)], list[NDArray[np.intp]]()
    while len(left) and len(found) < MOST_BOXES:
        same = overlaps(boxes[left[:1]], boxes[left])[0] > SAME_OBJECT
        same[0] = True
        found.append(left[same])
        left = left[~same]
    return found


def merged(boxes: Floats, class_scores: Floats) -> Detections:
    """An object's boxes are averaged, not suppressed: that keeps the odds of the kinds that came second."""
    scores = np.minimum(class_scores.sum(1), 1)
    groups = clusters(boxes, scores)
    kinds = np.array([class_scores[group].sum(0) for group in groups]).reshape(-1, 12)
    return Detections(
        np.array([np.average(boxes[group], 0, scores[group]) for group in groups]).reshape(-1, 4),
        np.array([scores[group[0]] for group in groups]),
        kinds / kinds.sum(1, keepdims=True),
    )


def from_middles(rows: Floats) -> Floats:
    """Boxes from rows that begin with a centre, a width and a height."""
    return np.c_[rows[:, :2] - rows[:, 2:4] / 2, rows[:, :2] + rows[:, 2:4] / 2]


def _shared(boxes: Floats, others: Floats) -> Floats:
    low, high = np.maximum(boxes[:, None, :2], others[:, :2]), np.minimum(boxes[:, None, 2:], others[:, 2:])
    return np.maximum(high - low, 0).prod(-1)


def _areas(boxes: Floats) -> Floats:
    return (boxes[:, 2:] - boxes[:, :2]).prod(1)
