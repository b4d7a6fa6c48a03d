"""The finder `yolo`: a board and its corners from YOLOv8-pose, then again from the board straightened."""

from pathlib import Path
from typing import Protocol

import numpy as np

from ....game.reading import Floats
from ..chequer import Chequer
from ..geometry import BOARD, Image, clockwise, homography, project
from ..lattice import plausible
from . import canvas
from .boxes import clusters, from_middles
from .canvas import CANVAS
from .yolo import CORNERS, YoloNetwork

SURROUND, FILL = 110, 0.92
STRAIGHT_FILL = 0.73
MOST_BOARDS, LOOKS, ON_THE_CHEQUER = 8, 2, 0.5


class BoardDetector(Protocol):
    size: tuple[int, int]

    def boards(self, canvas: Image) -> list[tuple[float, Floats]]:
        """Each one's score and corners, the surest first."""
        ...


class CornerDetector(YoloNetwork):
    def __init__(self, path: Path | None = None) -> None:
        super().__init__(CORNERS, path)

    def boards(self, canvas: Image) -> list[tuple[float, Floats]]:
        rows = self.run(canvas)[0]
        scores, corners = rows[:, 4], rows[:, 5:].reshape(-1, 4, 3)[..., :2]
        groups = clusters(from_middles(rows), scores)
        return [(float(scores[group[0]]), _agreed(corners[group], scores[group])) for group in groups]


def _agreed(guesses: Floats, scores: Floats) -> Floats:
    """The mean of those that name the corners as the first does."""
    alike = np.abs(guesses - guesses[0]).max((1, 2)) <= np.ptp(guesses[0], axis=0).max() / 4
    return np.average(guesses[alike], 0, scores[alike])


def straightening(corners: Floats, size: tuple[int, int] = CANVAS) -> Floats:
    """The homography that makes a square of the board, in the middle of a canvas."""
    return homography(top_left_first(corners), (BOARD / 8 - 0.5) * min(size) * STRAIGHT_FILL + np.array(size) / 2)


def top_left_first(corners: Floats) -> Floats:
    corners = clockwise(corners)
    return np.roll(corners, -((corners - corners.mean(0)) / corners.std(0)).sum(1).argmin(), 0)


class YoloFinder:
    seeks_lattices = False

    def __init__(self, detector: BoardDetector) -> None:
        self._detector = detector

    def rough(self, image: Image) -> list[tuple[float, Floats]]:
        """From one look at the whole picture."""
        size = self._detector.size
        placing = canvas.fitted(canvas.edges_of(image), fill=FILL, size=size)
        boards = self._detector.boards(canvas.painted(image, placing, size, SURROUND))[:MOST_BOARDS]
        back = canvas.undone(placing)
        return [(score, clockwise(canvas.placed(corners, back)).astype(np.float32)) for score, corners in boards]

    def outlines(self, image: Image) -> list[Floats]:
        return [corners for _, corners in self.rough(image)]

    def closer(self, image: Image, outline: Floats) -> Floats | None:
        """A look is believed only if its grid lies better on the chequer: a user's model may not know such views."""
        if not plausible(outline):
            return None
        size, agreement = self._detector.size, Chequer(image, outline).agreement
        for _ in range(LOOKS):
            placing = straightening(outline, size)
            if not (boards := self._detector.boards(canvas.painted(image, placing, size, SURROUND))):
                break
            better = project(np.linalg.inv(placing), clockwise(boards[0][1]))
            if not plausible(better) or (now := Chequer(image, better).agreement) < min(agreement, ON_THE_CHEQUER):
                break
            outline, agreement = better, now
        return outline
