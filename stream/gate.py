"""Choosing the frames worth reading, from a few pixels of each square."""

import numpy as np
from numpy.typing import NDArray

from ..game.appearance import difference
from ..game.reading import Floats

CHANGE = 0.06
"""The smallest difference that counts, as a share of the board's mean brightness."""
NOISE_FACTOR = 3.0
"""A difference must also be this many times the median square's, which is noise or a shaking camera."""
BUSY_INTERVAL = 0.35
"""Seconds between readings while something keeps moving."""
FIRST_RECHECK, LAST_RECHECK = 0.5, 4.0
"""An unchanged board is read again after these many seconds, doubling from the one to the other."""
TIME_LAPSE = 0.75
"""Frames further apart than this say nothing about motion."""


class Gate:
    """Opens when some change has come to rest, even if a hand still moves elsewhere, and now and then regardless."""

    def __init__(self) -> None:
        self._previous: tuple[float, Floats] | None = None
        self._read: tuple[float, Floats] | None = None
        self._recheck = FIRST_RECHECK
        self._owed = np.zeros(64, bool)

    def admit(self, time: float, patches: Floats) -> NDArray[np.bool_] | None:
        """None if this frame is not worth reading; otherwise which squares are in motion, and so not to be trusted."""
        previous, self._previous = self._previous, (time, patches)
        moving = np.zeros(64, bool)
        if previous is None or self._read is None or time - previous[0] > TIME_LAPSE:
            return moving
        moving = _outstanding(difference(patches, previous[1]))
        waited, since_read = time - self._read[0], difference(patches, self._read[1])
        changed = _outstanding(since_read) | self._owed
        if np.median(since_read) > 2 * CHANGE:
            due = BUSY_INTERVAL
        elif (changed & ~moving).any():
            due = BUSY_INTERVAL if moving.any() else 0.0
        else:
            return moving if waited >= self._recheck else None
        if waited < due:
            return None
        self._recheck = FIRST_RECHECK / 2
        return moving

    def was_read(self, time: float, patches: Floats, moving: NDArray[np.bool_]) -> None:
        """Note a reading. Squares that were in motion still count as unread."""
        self._previous = time, patches
        self._read = time, np.where(moving[:, None], self._read[1], patches) if self._read else patches
        self._recheck = min(self._recheck * 2, LAST_RECHECK)
        self._owed &= moving

    def reopen(self) -> None:
        """What was let through could not be read after all, so every square counts as changed."""
        self._owed[:] = True


def _outstanding(differences: Floats) -> NDArray[np.bool_]:
    return differences > max(CHANGE, NOISE_FACTOR * float(np.median(differences)))
