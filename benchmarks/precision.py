"""Mean average precision over overlaps from 0.5 to 0.95, by ultralytics' own sum."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from boardcast.game.reading import Floats, Mask
from boardcast.models.vision.detect.boxes import overlaps
from boardcast.models.vision.detect.extra import tame_ultralytics

THRESHOLDS = np.linspace(0.5, 0.95, 10)


class Match(NamedTuple):
    """One picture's detections against its labels."""

    right: Mask
    """Detections x THRESHOLDS."""
    scores: Floats
    classes: Floats
    labelled: Floats


def box_around(points: Floats) -> Floats:
    return np.r_[points.min(0), points.max(0)][None]


def matched(labels: Floats, boxes: Floats, scores: Floats, classes: Floats) -> Match:
    """Each label, a class and then a box, goes to the surest detection that overlaps it enough."""
    shared = overlaps(boxes, labels[:, 1:]) * (classes[:, None] == labels[:, 0])
    right = np.zeros((len(boxes), len(THRESHOLDS)), bool)
    for column, threshold in enumerate(THRESHOLDS if len(labels) else ()):
        free = np.ones(len(labels), bool)
        for box in np.argsort(-scores):
            if shared[box, best := (shared[box] * free).argmax()] >= threshold and free[best]:
                right[box, column], free[best] = True, False
    return Match(right, scores, classes, labels[:, 0])


def mean_average_precision(matches: Sequence[Match]) -> float | None:
    if not matches:
        return None
    tame_ultralytics()
    from ultralytics.utils.metrics import ap_per_class

    right, scores, classes, labelled = map(np.concatenate, zip(*matches, strict=True))
    return float(ap_per_class(right, scores, classes, labelled)[5].mean())
