"""Notices that a video is faster than life, so that every picture of it is read: a position may be in only one."""

import math
from collections import deque

import numpy as np

from ..game.reading import Floats
from ..game.square_diff import patch_difference
from .motion import MIN_CHANGE, above_noise, flood_fill

JUMP_CHANGE = 0.2
"""A square that changes this much from one frame to the next has gained or lost a piece or a hand."""
MAX_MOVE_SQUARES = 10
"""A move or two changes no more squares than this, even where pieces lean over their neighbours."""
MIN_HAND_SQUARES = 3
"""A hand is on the board if a reading hides this many more squares than the clearest of the recent ones."""
RECENT_READINGS = 30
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
        self._previous: Floats | None = None
        self._previous_time = -math.inf
        self._previous_step: Floats = np.zeros(64)
        """How much each square changed between the two frames before."""
        self._last_read: Floats | None = None
        self._hidden_counts: deque[int] = deque(maxlen=RECENT_READINGS)
        self._fast_until = -math.inf

    @property
    def is_fast(self) -> bool:
        """Whether the video was faster than life at the latest frame."""
        return self._previous_time <= self._fast_until

    def admit(self, time: float, patches: Floats) -> bool:
        """Return whether the frame must be read, because the video is fast and the board has changed."""
        if self._previous is None or self._last_read is None:
            return False

        step = patch_difference(patches, self._previous)
        if step.max() > JUMP_CHANGE and self._is_jump(time, step, patch_difference(self._previous, self._last_read)):
            self._fast_until = time + FAST_SECONDS
        self._previous = patches
        self._previous_time = time
        self._previous_step = step
        if not self.is_fast:
            return False

        since_read = patch_difference(patches, self._last_read)
        return bool(since_read.max() > JUMP_CHANGE or above_noise(since_read).any())

    def mark_read(self, time: float, patches: Floats) -> None:
        if self._last_read is None:  # A slide show need not pause on its first picture.
            self._fast_until = time + FAST_SECONDS
        self._previous = patches
        self._previous_time = time
        self._last_read = patches

    def note_hidden(self, squares: int) -> None:
        """Note how many squares the latest reading found hidden."""
        self._hidden_counts.append(squares)

    def _is_jump(self, time: float, step: Floats, unread: Floats) -> bool:
        """Return whether pieces have moved with no arm on the board, or an arm has appeared all at once.

        `step` is the change since the previous frame, and `unread` is that frame's change since the last reading.
        """
        jumped = step > JUMP_CHANGE
        was_moving = (self._previous_step[jumped] > MIN_CHANGE).mean() > 0.5
        if was_moving or self._has_hand() or (unread > JUMP_CHANGE).sum() > MAX_MOVE_SQUARES:
            return False

        is_sudden = unread.max() < JUMP_CHANGE and time - self._previous_time <= MAX_REACH_INTERVAL
        if is_sudden and jumped[_DEPTH >= 2].any():
            return True
        if jumped.sum() > MAX_MOVE_SQUARES:
            return False

        # A move at the rim looks like a hand coming in, so it can only keep a video fast.
        changed = jumped | above_noise(step) | above_noise(unread)
        arm = flood_fill(changed & (_DEPTH == 0), changed)
        return time <= self._fast_until or bool((jumped & ~arm).any())

    def _has_hand(self) -> bool:
        counts = self._hidden_counts
        return bool(counts) and counts[-1] - min(counts) >= MIN_HAND_SQUARES
