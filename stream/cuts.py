"""Detects a cut from a still picture, such as a title, to another scene."""

import numpy as np

from ..game.reading import Floats
from ..game.square_diff import median_over_squares, patch_difference
from .frame import Frame
from .motion import MIN_CHANGE
from .square_sampler import MESH, SquareSampler

MIN_CUT_CHANGE = 0.25
"""At a cut, the median part of the picture changes by at least this much."""


class CutDetector:
    """Compares each frame with the one before. A picture that never rests, such as noise, has no cuts."""

    def __init__(self) -> None:
        self._previous: Floats | None = None
        self._was_still = True

    def is_cut(self, frame: Frame) -> bool:
        patches = SquareSampler(MESH / 8 * np.array(frame.size)).sample(frame)
        previous = self._previous
        self._previous = patches
        if previous is None:
            return False

        change = float(median_over_squares(patch_difference(patches, previous)))
        is_cut = self._was_still and change > MIN_CUT_CHANGE
        self._was_still = change < MIN_CHANGE
        return is_cut
