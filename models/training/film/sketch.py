"""A rough drawing of the rectified board: enough to tell what changed, and what stands behind what."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from ....game.reading import Floats
from ..render.looks import Look
from .timeline import Man

SQUARE = 16
"""Pixels across a square."""
_BOARD = (np.indices((8, 8)).sum(0) % 2).astype(np.uint8).repeat(SQUARE, 0).repeat(SQUARE, 1)
"""0 on a8's colour, and 1 on the other."""


@dataclass(frozen=True)
class Sketch:
    """By square, in the order of CENTRES."""

    colours: Floats
    """64 x 4 x 4 x 3, BGR from 0 to 1."""
    standing: dict[int, Man]
    obscured: Floats
    """How much of the square's piece, or of an empty square, lies behind other pieces."""


def sketch(men: Sequence[Man], eye: Floats, look: Look) -> Sketch:
    """Each piece is a stroke from its foot to where its top falls on the board, as seen from `eye`."""
    eye_x, eye_y, eye_z = eye.tolist()
    ordered = sorted(men, key=lambda man: -((man.x - eye_x) ** 2) - (man.y - eye_y) ** 2)
    canvas, areas, standing, strokes = _BOARD.copy(), [], {}, {}
    for stroke, man in enumerate(ordered, 2):
        lean = man.grip / max(eye_z - man.grip, 1)
        across, down = (man.x - eye_x) * lean * SQUARE, (eye_y - man.y) * lean * SQUARE
        x, y, width = man.x * SQUARE - 0.5, (8 - man.y) * SQUARE - 0.5, 7 if (man.cell - 1) % 6 else 5
        cv2.line(canvas, (round(x), round(y)), (round(x + across), round(y + down)), stroke, width)
        cv2.circle(canvas, (round(x), round(y)), width // 2 + 2, stroke, -1)
        if 0 < man.x < 8 and 0 < man.y < 8:
            square = int(8 - man.y) * 8 + int(man.x)
            standing[square], strokes[square] = man, stroke
        # Only the part over the board is drawn, so only that much can be counted as seen.
        room = min(_room(x, across), _room(y, down))
        areas.append(width * (across**2 + down**2) ** 0.5 * room + np.pi * (width // 2 + 1.5) ** 2)
    obscured = _by_square(canvas > 1, SQUARE).mean((1, 2))
    seen = np.bincount(canvas.ravel(), minlength=len(ordered) + 2)
    for square, stroke in strokes.items():
        obscured[square] = max(0.0, 1 - seen[stroke] / areas[stroke - 2])
    squares = [look.light_squares, look.dark_squares][:: -1 if look.corner_light else 1]
    # The light catches each piece differently, and each time that it is put down.
    pieces = [(look.black if man.cell > 6 else look.white) * 0.75 + 0.01 * (1 + np.sin(man.turn)) for man in ordered]
    palette = np.sqrt(np.array(squares + pieces, np.float32)[:, ::-1])
    coarse = cv2.resize(palette.take(canvas, 0), (32, 32), interpolation=cv2.INTER_AREA)
    return Sketch(_by_square(coarse, 4), standing, obscured)


def _room(start: float, length: float) -> float:
    """The share of a stroke that stays on the canvas along one axis."""
    return min(1.0, max(0.0, 8 * SQUARE - start if length > 0 else start) / (abs(length) + 1e-6))


def _by_square(image: np.ndarray, side: int) -> np.ndarray:
    return image.reshape(8, side, 8, side, -1).swapaxes(1, 2).reshape(64, side, side, *image.shape[2:])
