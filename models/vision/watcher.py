"""Keeping hold of one board through a camera's frames."""

import cv2
import numpy as np

from ...game.appearance import difference
from ...game.reading import Floats, Reading
from ...game.starts import may_be_mirrored
from . import geometry
from .chequer import Chequer
from .geometry import Image
from .layout import NO_BOARD, SAME_PLACE, Layout
from .reader import Squares, far_left_light

STEADY = 0.08
"""Drift, in squares, that is left alone: a grid that stays put keeps one frame comparable with the next."""
NUDGE = 0.25
"""Drift that the reader copes with. Past it the board is read again on the corrected grid, or found anew."""
UPHEAVAL = 0.25
"""When the median square's pixels differ this much between readings, the board or the camera has moved."""
CROWDED, PATIENCE = 0.15, 3.0
"""A grid fitted with this share of it hidden may be off, so it replaces the old one only after so many seconds."""
SEARCH_INTERVAL, IDLE_SEARCH_INTERVAL = 1.0, 10.0
"""Seconds between searches for a missing board, while the picture changes and while it does not."""
TOO_SMALL = "the board is too small to read: move the camera closer or raise its resolution"


class Watcher:
    """Watches the board in one seat of a camera's layout. Readings are numbered from `viewpoint` on."""

    def __init__(self, layout: Layout, seat: int = 0, viewpoint: int = 0) -> None:
        self._reader, self._layout, self._seat = layout.reader, layout, layout.seats[seat]
        self.corners: Floats | None = None
        self.problem: str | None = NO_BOARD
        self.viewpoint = viewpoint
        self._chequer = 0.0
        self._patches: Floats | None = None
        self._shape: tuple[int, ...] = ()
        self._last_read = 0.0
        self._failed_search: tuple[float, Floats] | None = None

    def patches(self, image: Image) -> Floats | None:
        """The squares' coarse pixels, if the board's place in such a picture is known."""
        if self.corners is None or image.shape != self._shape:
            return None
        return geometry.patches(image, self.corners)

    def read(self, image: Image, time: float) -> Reading | None:
        """Read the board, following it if it has moved. None if it cannot be read, and `problem` says why."""
        seen = self._follow(image)
        if seen is None or self._has_upheaval(image):
            seen = self._search(image, time) or seen
        if seen is None:
            return None
        corners, view, squares = seen
        self.corners, self.problem, self._shape = corners, None, image.shape
        self._last_read = time
        self._seat.saw(image, corners, squares, time)
        self._patches = geometry.patches(image, corners)
        if squares.hidden.mean() < 0.2:
            self._chequer = far_left_light(view)
        probabilities = squares.probabilities
        if may_be_mirrored(probabilities.argmax(1), self._chequer):
            # The reader expects a queen on her usual side, which is the very thing in question: ask both ways.
            other = self._reader.read(view[:, ::-1]).probabilities.reshape(8, 8, -1)[:, ::-1].reshape(64, -1)
            probabilities = np.sqrt(probabilities * other) + 1e-9
            probabilities /= probabilities.sum(1, keepdims=True)
        reading = Reading(
            time,
            probabilities,
            squares.hidden,
            self._chequer,
            squares.features,
            squares.local_features,
            self._patches,
            self.viewpoint,
            geometry.crop(image, corners),
        )
        if squares.hidden.mean() < 0.1:
            better = geometry.corrected(corners, squares.offsets)
            if STEADY < geometry.drift(corners, better) < NUDGE:
                self.corners = (corners + better) / 2
        return reading

    def _follow(self, image: Image) -> tuple[Floats, Image, Squares] | None:
        """Read where the board last was, or as near as the reader's offsets lead."""
        corners = self.corners
        if corners is None or image.shape != self._shape:
            return None
        for _ in range(3):
            view = geometry.rectify(image, corners)
            squares = self._reader.read(view)
            visible = squares.hidden < 0.5
            if visible.sum() < 16:
                return None
            # A grid off by whole squares has no offsets, but its chequer is the wrong way round or ends too soon.
            if np.quantile(np.abs(squares.offsets[visible]).max(1), 0.75) < NUDGE * 0.7:
                chequered = far_left_light(view) * self._chequer > 0.3 * visible.mean() * self._chequer**2
                slipped = visible.mean() > 0.6 and Chequer(image, corners).lead < 0
                return (corners, view, squares) if chequered and not slipped else None
            better = geometry.corrected(corners, squares.offsets)
            if not geometry.drift(corners, better) < SAME_PLACE:
                return None
            corners = better
        return None

    def _has_upheaval(self, image: Image) -> bool:
        now = self.patches(image)
        if now is None or self._patches is None:
            return False
        return bool(np.median(difference(now, self._patches)) > UPHEAVAL)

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
            return nearest, view, self._reader.read(view)
        self.viewpoint += 1
        self._chequer = far_left_light(found.view)
        return found.corners, found.view, found.squares
