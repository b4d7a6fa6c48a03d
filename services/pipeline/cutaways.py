"""Keeps another board out of a game's record when the picture cuts to it and back, as broadcasts do."""

import numpy as np

from ...game.reading import ORIENTATIONS, SIDES, STARTING_CELLS, Cells, Floats, Reading
from ...models.vision.geometry.checkerboard import PARITY
from ...models.vision.reading.postprocess import HIDDEN

MAX_CUTAWAY_SECONDS = 120.0
"""A board that stays in the picture for longer than this is the one to follow."""
MAX_DIAGRAM_SECONDS = 15.0
"""How long a video that begins with a diagram is given to show a real board."""
MAX_HELD_READINGS = 300
MISREAD_SQUARES = 3
"""Two readings that differ on no more squares than this show the same board, however it looks."""
MAX_CHANGED_SQUARES = 8
CHANGED_SQUARES_PER_SECOND = 0.25
"""A board that looks the same may differ on MAX_CHANGED_SQUARES, and on this many more for the time it was unseen."""
MAX_CONTRAST_CHANGE = 0.25
"""In log intensity. Boards look alike if their light squares are lighter than their dark ones by about as much."""
MAX_HIDDEN_SQUARES = 16
"""A reading with more is not kept to recognise its board by."""


class CutawayFilter:
    """Holds back the readings of what seems to be another board.

    They are dropped if the followed board returns. Otherwise they are passed on, late but complete, since the camera
    may have been aimed at another game for good.
    """

    def __init__(self) -> None:
        self._followed: Reading | None = None
        """The latest clear reading of the followed board."""
        self._held: list[Reading] = []

    def add(self, reading: Reading) -> list[Reading]:
        """Take the next reading, and return those that are now known to be of the board to follow."""
        if self._shows_followed_board(reading):
            self._held = [held for held in self._held if held.viewpoint == reading.viewpoint]
            self._held.append(reading)
            return self.release()

        self._held.append(reading)
        limit = MAX_DIAGRAM_SECONDS if reading.from_diagram else MAX_CUTAWAY_SECONDS
        has_stayed = reading.time - self._held[0].time >= limit or len(self._held) >= MAX_HELD_READINGS
        return self.release() if has_stayed else []

    def release(self) -> list[Reading]:
        """Return the held readings, and follow their board from now on."""
        readings = self._held
        self._held = []
        for reading in readings:
            is_new_view = self._followed is None or reading.viewpoint != self._followed.viewpoint
            if is_new_view or _is_clear(reading):
                self._followed = reading
        return readings

    def _shows_followed_board(self, reading: Reading) -> bool:
        followed = self._followed
        if followed is None or followed.from_diagram != reading.from_diagram:
            return not reading.from_diagram  # A real board always takes over from a diagram.
        if reading.viewpoint == followed.viewpoint:
            return True

        sides = _sides(reading)
        changed = _changed_squares(sides, _sides(followed))
        is_new_game = _changed_squares(sides, SIDES[STARTING_CELLS]) <= MISREAD_SQUARES
        if changed <= MISREAD_SQUARES or is_new_game:
            return True

        # Someone who walks past can make the board look like another, so a clear reading overrules unclear ones.
        others = self._held
        if _is_clear(reading):
            others = [held for held in others if _is_clear(held)]
        if others:
            other = others[-1]
            is_nearer_to_other = _look_alike(reading, other) and _changed_squares(sides, _sides(other)) <= changed
            if reading.viewpoint == other.viewpoint or is_nearer_to_other:
                return False

        could_change = MAX_CHANGED_SQUARES + CHANGED_SQUARES_PER_SECOND * (reading.time - followed.time)
        return changed <= could_change and _look_alike(reading, followed)


def _is_clear(reading: Reading) -> bool:
    return bool((reading.hidden > 0.5).sum() <= MAX_HIDDEN_SQUARES)


def _sides(reading: Reading) -> Cells:
    return np.where(reading.hidden < 0.5, SIDES[reading.probabilities.argmax(1)], HIDDEN)


def _changed_squares(sides: Cells, others: Cells) -> float:
    """Estimate from the visible squares on how many of all 64 two boards differ, in the rotation that fits best."""
    rotations = sides[ORIENTATIONS[:4]]
    visible = (rotations != HIDDEN) & (others != HIDDEN)
    changed = ((rotations != others) & visible).sum(1)
    return float((64 * changed / np.maximum(visible.sum(1), 1)).min())


def _look_alike(reading: Reading, other: Reading) -> bool:
    return bool(np.abs(_contrast(reading) - _contrast(other)).max() < MAX_CONTRAST_CHANGE)


def _contrast(reading: Reading) -> Floats:
    """Return the log ratio of light squares to dark ones in each channel. Exposure and tint leave it unchanged."""
    assert reading.patches is not None
    first, second = (np.median(reading.patches[PARITY.ravel() == sign].reshape(-1, 3), axis=0) for sign in (1, -1))
    contrast = np.log((first + 0.02) / (second + 0.02))
    return contrast * np.sign(contrast.sum())
