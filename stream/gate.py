"""Choosing the frames worth reading, from a few pixels of each square."""

import math

import numpy as np

from ..game.appearance import difference, median
from ..game.evidence import around
from ..game.reading import Floats, Mask

CHANGE = 0.06
"""The smallest difference that counts, as a share of the board's mean brightness."""
NOISE_FACTOR = 3.0
"""A difference must also be this many times the median square's, which is noise or a shaking camera."""
BUSY_INTERVAL = 0.35
"""Seconds between readings while something keeps moving."""
LONG_REST = 0.95
"""Seconds for which a change that touches a moving hand must keep still, before it is taken for more than its arm."""
RECHECKS = (0.5, 2.0, 4.0)
"""An unchanged board is read again after these many seconds. The last is repeated."""
DOZE = 0.15
"""While nothing stirs, frames closer together than this are not even glanced at: no hand is so quick."""
TIME_LAPSE = 0.75
"""Frames further apart than this say nothing about motion."""


class Gate:
    """Opens when a change has come to rest, clear of any hand that still moves, and now and then regardless."""

    def __init__(self) -> None:
        self._previous: tuple[float, Floats] | None = None
        self._read: tuple[float, Floats] | None = None
        self._rechecks = 0
        self._dozes_until = -math.inf
        self._moved = np.full(64, -math.inf)
        """When each square was last in motion."""
        self._hand = np.zeros(64, bool)
        """The squares that a reading of the latest frame cannot settle."""
        self._owed = np.zeros(64, bool)

    def dozes(self, time: float) -> bool:
        return time < self._dozes_until

    def admit(self, time: float, patches: Floats) -> Mask | None:
        """None if this frame is not worth reading; otherwise which squares are in motion, and so not to be trusted."""
        previous, self._previous = self._previous, (time, patches)
        self._hand = moving = np.zeros(64, bool)
        if previous is None or self._read is None or time - previous[0] > TIME_LAPSE:
            return moving
        waited, since_read = time - self._read[0], difference(patches, self._read[1])
        recheck = RECHECKS[min(self._rechecks, len(RECHECKS) - 1)]
        if waited < recheck and since_read.max() <= CHANGE and not self._owed.any():
            self._dozes_until = time + min(DOZE, recheck - waited)
            return None
        changed, moving = _outstanding(since_read) | self._owed, _outstanding(difference(patches, previous[1]))
        self._moved[moving] = time
        if median(since_read) > 2 * CHANGE or self._owed.any():
            self._hand, is_news = moving, waited >= BUSY_INTERVAL or (self._owed.any() and not moving.any())
        elif moving.any():
            self._hand = _joined(moving, changed) & (time - self._moved < LONG_REST)
            is_news = waited >= BUSY_INTERVAL and (changed & ~self._hand).sum() >= 2
        else:
            is_news = changed.any()
        if is_news:
            self._rechecks = 0
        elif waited >= (RECHECKS[-1] if changed.any() or moving.any() else recheck):
            self._rechecks += 1
        else:
            return None
        return moving

    def was_read(self, time: float, patches: Floats) -> None:
        """Note a reading. The squares under a moving hand still count as unread."""
        self._previous = time, patches
        self._read = time, np.where(self._hand[:, None], self._read[1], patches) if self._read else patches
        self._owed, self._hand = self._owed & self._hand, np.zeros(64, bool)

    def trust(self, time: float) -> None:
        """The reading of that frame left no doubt, so it needs no quick second look."""
        if self._read and self._read[0] == time:
            self._rechecks = max(self._rechecks, 1)

    def reopen(self) -> None:
        """What was let through could not be read after all, so every square counts as changed."""
        self._owed[:], self._dozes_until = True, -math.inf


def _outstanding(differences: Floats) -> Mask:
    return differences > max(CHANGE, NOISE_FACTOR * float(median(differences)))


def _joined(seeds: Mask, others: Mask) -> Mask:
    """The seeds, and those of the others that touch them or each other."""
    while (more := around(seeds) & others & ~seeds).any():
        seeds = seeds | more
    return seeds
