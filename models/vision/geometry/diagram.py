"""Tells a drawn board, such as a broadcast shows beside the players, from a real one."""

import numpy as np

from ....game.reading import Floats
from .checkerboard import PARITY, square_brightness
from .homography import Image

MAX_TILT = 0.015
"""How far a diagram's edges may seem to be from level or upright, as a slope."""
MAX_UNEVENNESS = 1.0
"""In grey levels: how far a diagram's median square is from the others of its colour. No lamp is so even."""


def is_diagram(corners: Floats, view: Image) -> bool:
    """Return whether a board is exactly square to the picture, and in two flat colours."""
    edges = np.abs(np.roll(corners, -1, 0) - corners)
    if (edges.min(1) > MAX_TILT * edges.max(1)).any():
        return False

    brightness = square_brightness(view)
    colours = (brightness[PARITY > 0], brightness[PARITY < 0])
    return all(np.median(np.abs(squares - np.median(squares))) <= MAX_UNEVENNESS for squares in colours)
