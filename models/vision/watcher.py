"""Keeping hold of one board through a camera's frames."""

import math

import cv2
import numpy as np

from ...game.appearance import difference
from ...game.reading import Floats, Mask
from . import geometry
from .chequer import Chequer
from .geometry import BOARD, Image
from .judge import is_aligned, is_in_place, is_in_view, sides_of
from .layout import NO_BOARD, SAME_PLACE, Layout
from .reader import Squares, far_left_light
from .shot import Shot, Verdict

UPHEAVAL = 0.25
"""When the median square's pixels differ this much between shots, the board or the camera has moved."""
CROWDED, PATIENCE = 0.15, 3.0
"""A grid fitted with this share of it hidden may be off, so it replaces the old one only after so many seconds."""
SEARCH_INTERVAL, IDLE_SEARCH_INTERVAL = 1.0, 10.0
"""Seconds between searches for a missing board, while the picture changes and while it does not."""
TOO_SMALL = "the board is too small to read: move the camera closer or raise its resolution"


class Watcher:
    """Watches the board in one seat of a camera's layout. Shots are numbered from `viewpoint` on."""

    def __init__(self, layout: Layout, seat: int = 0, viewpoint: int = 0) -> None:
        self.reader, self._layout, self._seat = layout.reader, layout, layout.seats[seat]
        self.corners: Floats | None = None
        self.problem: str | None = NO_BOARD
        self.viewpoint = viewpoint
        self._chequer = 0.0
        self._patches: Floats | None = None
        self._shape: tuple[int, ...] = ()
        self._last_read = 0.0
        self._failed_search: tuple[float, Floats] | None = None
        self._lost = True
        self._aimed = self._locked = self._nudged = -math.inf
        """The times of the latest shot, of the latest checked one, and of the latest before the grid last moved."""

    def patches(self, image: Image) -> Floats | None:
        """The squares' coarse pixels, if the board's place in such a picture is known."""
        if self.corners is None or image.shape != self._shape:
            return None
        return geometry.patches(image, self.corners)

    def aim(self, image: Image, time: float, moving: Mask, *, careful: bool = False, timed: bool = True) -> Shot | None:
        """None if the board cannot be seen, and `problem` says why. The networks run only if it may have moved."""
        now, corners, squares, slipped = self.patches(image), self.corners, None, False
        upheaval = now is not None and self._patches is not None and _is_upheaval(now, self._patches)
        if careful or upheaval or self._lost or now is None or corners is None:
            if (seen := self._lock_on(image, time, upheaval)) is None:
                return None
            corners, view, squares = seen
            now = self.patches(image)
        else:
            view, slipped = geometry.rectify(image, corners), Chequer(image, corners).lead < 0
        self._patches, self._aimed, picture = now, time, geometry.crop(image, corners)
        checked = squares is not None
        return Shot(time, view, self.viewpoint, self._chequer, moving, picture, timed, slipped, checked, squares)

    def steer(self, verdict: Verdict) -> bool:
        """Returns whether the board must be looked at again. A verdict on a grid since replaced is ignored."""
        current = verdict.viewpoint == self.viewpoint and self._locked <= verdict.time <= self._aimed
        if self.corners is None or not current or verdict.time < self._last_read:
            return False
        if verdict.lost:
            self._lost |= (news := verdict.time > self._locked)
            return news
        self._last_read, self._chequer = verdict.time, verdict.chequer
        self._seat.saw(self._place(self.corners), verdict.sides, verdict.time)
        if verdict.time > self._nudged and (verdict.grid != BOARD).any():
            better = geometry.project(geometry.homography(BOARD, self.corners), verdict.grid)
            self.corners, self._nudged = (self.corners + better) / 2, self._aimed
        return False

    def _lock_on(self, image: Image, time: float, upheaval: bool) -> tuple[Floats, Image, Squares] | None:
        seen = self._follow(image)
        if seen is None or upheaval:
            seen = self._search(image, time) or seen
        self._lost = seen is None
        if seen is not None:
            corners, _, squares = seen
            self.corners, self.problem, self._shape = corners, None, image.shape
            self._last_read = self._locked = time
            self._seat.saw(self._place(corners), sides_of(squares), time)
        return seen

    def _place(self, corners: Floats) -> Floats:
        return corners / np.array(self._shape[1::-1], np.float32)

    def _follow(self, image: Image) -> tuple[Floats, Image, Squares] | None:
        """Read where the board last was, or as near as the reader's offsets lead."""
        corners = self.corners
        if corners is None or image.shape != self._shape:
            return None
        for _ in range(3):
            view = geometry.rectify(image, corners)
            if not is_in_view(squares := self.reader.read(view)):
                return None
            if is_aligned(squares):
                in_place = is_in_place(squares, far_left_light(view), self._chequer, Chequer(image, corners).lead < 0)
                return (corners, view, squares) if in_place else None
            better = geometry.corrected(corners, squares.offsets)
            if not geometry.drift(corners, better) < SAME_PLACE:
                return None
            corners = better
        return None

    def _search(self, image: Image, time: float) -> tuple[Floats, Image, Squares] | None:
        thumbnail = cv2.resize(image, (32, 24), interpolation=cv2.INTER_AREA).astype(np.float32)
        if self._failed_search:
            then, earlier = self._failed_search
            changed = np.abs(thumbnail - earlier).max() > 0.1 * thumbnail.mean() + 2
            if time - then < (SEARCH_INTERVAL if changed else IDLE_SEARCH_INTERVAL):
                return None
        known = self.corners if image.shape == self._shape else None
        found = self._layout.find(self._seat, image, time)
        if found is None or found.too_small:
            self._failed_search, self.problem = (time, thumbnail), TOO_SMALL if found else self._seat.missing
            return None
        self._failed_search = None
        if (
            self.corners is not None
            and (found.squares.hidden > 0.5).mean() > CROWDED
            and time - self._last_read < PATIENCE
        ):
            return None
        if (
            known is not None
            and geometry.drift(known, nearest := geometry.named_like(known, found.corners)) < SAME_PLACE
        ):
            view = geometry.rectify(image, nearest)
            return nearest, view, self.reader.read(view)
        self.viewpoint += 1
        self._chequer = far_left_light(found.view)
        return found.corners, found.view, found.squares


def _is_upheaval(now: Floats, before: Floats) -> bool:
    return bool(np.median(difference(now, before)) > UPHEAVAL)
