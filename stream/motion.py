"""Motion detection: chooses the frames that are worth reading, from a few pixels of each square."""

import math
from typing import NamedTuple

import numpy as np

from ..game.reading import Floats, Mask, with_neighbours
from ..game.square_diff import median_over_squares, patch_difference

MIN_CHANGE = 0.06
"""The smallest difference that counts, as a fraction of the board's mean brightness."""
MIN_STABILISED_CHANGE = 0.13
"""The same after shake or flicker has been removed, which is never exact."""
STABILISED_SECONDS = 1.5
"""Shake and flicker come in waves, so they are expected for this long after they were last seen."""
NOISE_FACTOR = 3.0
"""A difference must also be this many times the median square's, which is sensor noise or camera shake."""
BUSY_INTERVAL = 0.35
"""Seconds between readings while something keeps moving."""
HAND_REST_TIME = 0.95
"""A changed square beside a moving hand counts as part of the arm until it has been still for this many seconds."""
RECHECK_DELAYS = (0.5, 2.0, 4.0)
"""Seconds after which an unchanged board is read again. The last delay is repeated."""
IDLE_INTERVAL = 0.15
"""While nothing moves, frames closer together than this many seconds are not even sampled. No hand is that quick."""
MAX_FRAME_GAP = 0.75
"""Frames more than this many seconds apart, as in a time-lapse, say nothing about motion."""


class _TimedPatches(NamedTuple):
    time: float
    patches: Floats


class MotionGate:
    """Lets a frame through when a change has come to rest, clear of any moving hand, and at intervals in any case.

    Call `admit` with each frame's patches (see `SquareSampler`), and `mark_read` for each frame that is then read.
    """

    def __init__(self) -> None:
        self._previous: _TimedPatches | None = None
        self._last_read: _TimedPatches | None = None
        self._is_unchanged = False
        """Whether the latest frame showed nothing new."""
        self._rechecks = 0
        self._skip_until = -math.inf
        self._stabilised_at = -math.inf
        self._last_moved_at = np.full(64, -math.inf)
        """When each square was last in motion."""
        self._under_hand = _no_squares()
        """The squares that a reading of the latest frame cannot settle."""
        self._unread = _no_squares()
        """The squares that must be read again, whether or not they have changed."""

    def can_skip(self, time: float) -> bool:
        """Return whether a frame at this time can be skipped without sampling it."""
        return time < self._skip_until

    @property
    def is_at_rest(self) -> bool:
        """Whether the board has been read as it stands, and nothing calls for another reading soon."""
        return self._is_unchanged and self._rechecks > 0 and not self._unread.any()

    def sees_change(self, patches: Floats, *, is_stabilised: bool = False) -> bool:
        """Return whether the board differs from its last reading. This changes nothing, so any thread may call it."""
        last_read = self._last_read
        if last_read is None:
            return True
        since_read = patch_difference(patches, last_read.patches)
        min_change = MIN_STABILISED_CHANGE if is_stabilised else MIN_CHANGE
        return bool(median_over_squares(since_read) > min_change or above_noise(since_read, min_change).any())

    def admit(
        self, time: float, patches: Floats, *, is_stabilised: bool = False, is_unchanged: bool = False
    ) -> Mask | None:
        """Return None if the frame is not worth reading. Otherwise return its moving squares, which are unreliable.

        `is_unchanged` says that the frames before it were left out only because nothing changed.
        """
        previous = self._previous
        self._previous = _TimedPatches(time, patches)
        self._under_hand = _no_squares()
        self._is_unchanged = False
        if previous is None or self._last_read is None:
            return _no_squares()
        if time - previous.time > MAX_FRAME_GAP and not is_unchanged:
            # An overloaded server sees few frames, and recovers only if its boards can still come to rest.
            self._is_unchanged = not self.sees_change(patches, is_stabilised=is_stabilised)
            self._rechecks = self._rechecks + 1 if self._is_unchanged else 0
            return _no_squares()

        waited = time - self._last_read.time
        since_read = patch_difference(patches, self._last_read.patches)
        recheck_delay = RECHECK_DELAYS[min(self._rechecks, len(RECHECK_DELAYS) - 1)]
        has_unread = self._unread.any()
        if is_stabilised:
            self._stabilised_at = time
        min_change = MIN_STABILISED_CHANGE if time - self._stabilised_at < STABILISED_SECONDS else MIN_CHANGE
        if waited < recheck_delay and since_read.max() <= min_change and not has_unread:
            self._skip_until = time + min(IDLE_INTERVAL, recheck_delay - waited)
            self._is_unchanged = True
            return None

        changed = above_noise(since_read, min_change) | self._unread
        moving = above_noise(patch_difference(patches, previous.patches), min_change)
        self._last_moved_at[moving] = time

        whole_board_changed = median_over_squares(since_read) > 2 * MIN_CHANGE
        if whole_board_changed or has_unread:
            self._under_hand = moving
            has_new_change = waited >= BUSY_INTERVAL or (has_unread and not moving.any())
        elif moving.any():
            moved_lately = time - self._last_moved_at < HAND_REST_TIME
            self._under_hand = flood_fill(moving, changed) & moved_lately
            has_new_change = waited >= BUSY_INTERVAL and (changed & ~self._under_hand).sum() >= 2
        else:
            has_new_change = changed.any()

        if has_new_change:
            self._rechecks = 0
            return moving

        self._is_unchanged = not (changed.any() or moving.any())
        if not self._is_unchanged:
            recheck_delay = RECHECK_DELAYS[-1]
        if waited >= recheck_delay:
            self._rechecks += 1
            return moving
        return None

    def mark_read(self, time: float, patches: Floats) -> None:
        """Note that this frame was read. The squares under a moving hand still count as unread."""
        self._previous = _TimedPatches(time, patches)
        if self._last_read is not None:
            patches = np.where(self._under_hand[:, None], self._last_read.patches, patches)
        self._last_read = _TimedPatches(time, patches)
        self._unread = self._unread & self._under_hand
        self._under_hand = _no_squares()

    def mark_changed(self) -> None:
        """Note that a frame which the gate did not see will be read whole, because the board has changed."""
        self._rechecks = 0
        self._skip_until = -math.inf
        self._under_hand = _no_squares()

    def mark_certain(self, time: float) -> None:
        """Note that the reading of the frame at this time left no doubt, so that the first recheck is skipped."""
        if self._last_read is not None and self._last_read.time == time:
            self._rechecks = max(self._rechecks, 1)

    def mark_unread(self) -> None:
        """Note that an admitted frame could not be read after all, so that every square counts as changed."""
        self._unread[:] = True
        self._skip_until = -math.inf


def _no_squares() -> Mask:
    return np.zeros(64, bool)


def above_noise(differences: Floats, min_change: float = MIN_CHANGE) -> Mask:
    """Return the squares whose difference is more than the sensor's noise."""
    return differences > max(min_change, NOISE_FACTOR * float(median_over_squares(differences)))


def flood_fill(seeds: Mask, allowed: Mask) -> Mask:
    """Return the seeds, and the allowed squares that are connected to them."""
    filled = seeds
    while True:
        neighbours = with_neighbours(filled) & allowed & ~filled
        if not neighbours.any():
            return filled
        filled = filled | neighbours
