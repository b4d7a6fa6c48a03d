"""The readers that detect: a box round each piece, and each piece on the square where its foot stands."""

from dataclasses import replace
from typing import NamedTuple, Protocol

import numpy as np

from ....game.reading import Floats
from ..geometry import CENTRES, Image
from ..stance import Stance
from . import canvas
from .boxes import Detections, Detector
from .feet import MISSED_BEHIND, Lean, squares_of
from .shades import Shades

FLOOR = 1e-3
"""No one reader can rule a class out."""
SECOND_VOICE = 0.5
"""The power of a detector's odds beside the grid reader's, which errs less."""
MIRROR = np.diag([-1.0, 1.0])
SLIGHT_LEAN = 0.2
IN_PLAY = 0.65
"""Stands for MISSED_BEHIND in a game. The tracker takes a reading as evidence, and a covered square gives none."""
WAIST = 0.5
"""The height, in squares, at which a square's features are taken."""


class Opinion(NamedTuple):
    probabilities: Floats
    features: Floats | None
    """None where the grid reader's are to serve."""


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
        self._shades, self._lean = Shades(), Lean()
        self._turn: Floats = np.eye(2)
        """What last set pieces upright that leant although the board seemed to be seen from overhead."""

    def read(self, image: Image, stance: Stance, grid: Floats, *, thorough: bool = False) -> Opinion:
        """`grid` is the grid reader's probabilities. `thorough` also looks at the board in a mirror."""
        shown = self._lean.as_shown(stance, seen := self.detect(image, stance))
        turn = canvas.upright(shown, SLIGHT_LEAN)
        if not canvas.leans(stance) and canvas.leans(shown, SLIGHT_LEAN) and (turn != self._turn).any():
            self._turn = turn
            shown = self._lean.as_shown(stance, seen := self.detect(image, stance))
        looks = [seen, self.detect(image, stance, MIRROR)] if thorough else [seen]
        ours = np.mean([squares_of(shown, each, MISSED_BEHIND if thorough else IN_PLAY) for each in looks], 0)
        if self.uses_grid:
            return Opinion(_normalised(grid * (ours + FLOOR) ** SECOND_VOICE), None)
        return Opinion(ours, seen.describe(stance.pixels(CENTRES, WAIST)) if seen.describe else None)

    def detect(self, image: Image, stance: Stance, view: Floats | None = None) -> Detections:
        """The pieces on and beside one board, in the image's pixels."""
        turn = canvas.upright(stance) if canvas.leans(stance) else self._turn
        linear = turn if view is None else view @ turn
        return self.detect_on(image, canvas.fitted(canvas.extent(stance), linear, size=self.detector.size))

    def detect_on(self, image: Image, placing: Floats) -> Detections:
        seen = self.detector.detect(picture := canvas.painted(image, placing, self.detector.size))
        if self.namer:
            named = self.namer.name(picture, seen.boxes)
            seen = replace(
                seen, kinds=_normalised(np.sqrt((seen.kinds + FLOOR) * (named + FLOOR))) if self._yolo else named
            )
        seen = self._shades.compared(picture, seen)
        if describe := seen.describe:
            seen = replace(seen, describe=lambda pixels: describe(canvas.placed(pixels, placing)))
        return replace(seen, boxes=canvas.placed_boxes(seen.boxes, canvas.undone(placing)))


def _normalised(odds: Floats) -> Floats:
    return (odds / odds.sum(1, keepdims=True)).astype(np.float32)
