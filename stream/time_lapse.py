"""Notices that a video is faster than life, so that every picture of it is read: a position may be in only one."""

import math

import numpy as np

from ..game.reading import Floats, Mask, with_neighbours
from ..game.square_diff import patch_difference
from .motion import above_noise, flood_fill

JUMP_CHANGE = 0.2
"""A square that changes this much from one frame to the next has gained or lost a piece or a hand."""
MAX_REACH_INTERVAL = 0.07
"""In this many seconds, no hand gets from beside the board to its 16 middle squares."""
FAST_SECONDS = 0.5
"""For this long after a jump, the video is taken to be fast."""

_DEPTH = np.minimum(np.indices((8, 8)), 7 - np.indices((8, 8))).min(0).ravel()
"""How far each square is from the board's rim."""


class TimeLapseGate:
    """Lets every changed frame through after a jump, which is a change that no hand could make in one frame.

    Call `admit` with each frame's patches, and `mark_read` for each frame that is read, for whatever reason.
    """

    def __init__(self) -> None:
        self.hidden: Mask = np.zeros(64, bool)
        """The squares that the latest reading found hidden. A hand that is there already may move at any moment."""
        self._previous: Floats | None = None
        self._previous_time = -math.inf
        self._last_read: Floats | None = None
        self._fast_until = -math.inf

    def admit(self, time: float, patches: Floats) -> bool:
        """Return whether the frame must be read, because the video is fast and the board has changed."""
        previous = self._previous
        interval = time - self._previous_time
        self._previous = patches
        self._previous_time = time
        if previous is None or self._last_read is None:
            return False

        is_fast = time <= self._fast_until
        step = patch_difference(patches, previous)
        jumped = (step > JUMP_CHANGE) & ~with_neighbours(self.hidden)
        if jumped.any() and (is_fast or self._is_too_quick(jumped, step, previous, self._last_read, interval)):
            self._fast_until = time + FAST_SECONDS
            return True
        if not is_fast:
            return False

        since_read = patch_difference(patches, self._last_read)
        return bool(since_read.max() > JUMP_CHANGE or above_noise(since_read).any())

    def mark_read(self, time: float, patches: Floats) -> None:
        if self._last_read is None:  # A slide show need not pause on its first picture.
            self._fast_until = time + FAST_SECONDS
        self._previous = patches
        self._previous_time = time
        self._last_read = patches

    def _is_too_quick(self, jumped: Mask, step: Floats, previous: Floats, last_read: Floats, interval: float) -> bool:
        """Return whether a deep square of a clear board has changed at once, or any square with no arm to it."""
        covered = above_noise(patch_difference(previous, last_read))
        if interval <= MAX_REACH_INTERVAL and not covered.any() and jumped[_DEPTH >= 2].any():
            return True

        changed = covered | above_noise(step)
        arm = flood_fill(changed & ((_DEPTH == 0) | with_neighbours(self.hidden)), changed)
        return bool((jumped & ~arm).any())
