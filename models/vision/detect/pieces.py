"""The readers that detect: a box round each piece, and each piece on the square where its foot stands."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ....game.reading import Floats
from ..geometry import Image
from ..stance import Stance
from . import canvas
from .boxes import Detections, Detector
from .feet import squares_of

FLOOR = 1e-3
"""No one reader can rule a class out."""
MIRROR = np.diag([-1.0, 1.0])


class Namer(Protocol):
    def name(self, canvas: Image, boxes: Floats) -> Floats:
        """n x 12 probabilities."""
        ...


class PieceReader:
    """`yolo` and `grid` say whether the detector's own kinds count, and the grid reader's answer."""

    def __init__(
        self, detector: Detector, namer: Namer | None = None, *, yolo: bool = True, grid: bool = False
    ) -> None:
        self.detector, self.namer, self._yolo, self.uses_grid = detector, namer, yolo, grid

    def read(self, image: Image, stance: Stance, grid: Floats, *, thorough: bool = False) -> Floats:
        """64 x 13 probabilities, given the grid reader's. `thorough` also looks at the board in a mirror."""
        views = [np.eye(2), MIRROR] if thorough else [np.eye(2)]
        ours = pooled([squares_of(stance, self.detect(image, stance, view)) for view in views], mean=True)
        return pooled([ours, grid]) if self.uses_grid else ours

    def detect(self, image: Image, stance: Stance, view: Floats | None = None) -> Detections:
        """The pieces on and beside one board, in the image's pixels."""
        linear = canvas.upright(stance) if view is None else view @ canvas.upright(stance)
        return self.detect_on(image, canvas.fitted(canvas.extent(stance), linear, size=self.detector.size))

    def detect_on(self, image: Image, placing: Floats) -> Detections:
        seen = self.detector.detect(picture := canvas.painted(image, placing, self.detector.size))
        if self.namer:
            named = self.namer.name(picture, seen.boxes)
            seen = replace(seen, kinds=pooled([seen.kinds, named]) if self._yolo else named)
        return replace(seen, boxes=canvas.placed_boxes(seen.boxes, canvas.undone(placing)))


def pooled(opinions: Sequence[Floats], *, mean: bool = False) -> Floats:
    """Their geometric mean, since their errors are not independent; or their plain mean."""
    odds = np.mean(opinions, 0) if mean else np.exp(np.log(np.array(opinions) + FLOOR).mean(0))
    return (odds / odds.sum(1, keepdims=True)).astype(np.float32)
