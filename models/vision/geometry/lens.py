"""A wide-angle lens, which bends straight lines, and the straightened picture that a pinhole camera would give."""

from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from ....game.reading import Floats
from .homography import Image

MIN_DIVISOR = 0.15
"""The model diverges in the far corners of a very wide picture. They are stretched at most by 1 over this."""
SMALL_PICTURE = 1280
"""A straightened picture is no longer than the original, or than this many pixels if that is more."""
BOARD_MARGIN = 0.4
"""The share of its extent that is kept around a board, for tall pieces and for nudges."""
MAP_STEP = 8
"""The distortion is computed for every so many pixels, and interpolated between them."""


@dataclass(frozen=True)
class Lens:
    """The division model of barrel distortion, about the picture's centre.

    A point at radius r belongs at r / (1 - distortion * r²), where r is 1 at half of the picture's longer side. With no
    distortion, every method returns what it is given.
    """

    size: tuple[int, ...] = (0, 0)
    """The picture's width and height."""
    distortion: float = 0.0
    """About 0.4 for a fisheye lens that is 120 degrees across."""
    board_reach: tuple[float, ...] = (np.inf, np.inf)
    """How far across and down from the centre the straightened picture need reach, in units of radius."""

    def around(self, corners: Floats) -> "Lens":
        """Return this lens, straightening only as much of the picture as a board needs, so that it keeps its pixels."""
        if not self.distortion:
            return self
        offsets = self._undistorted(corners)
        reach = np.abs(offsets).max(0) + BOARD_MARGIN * np.ptp(offsets, axis=0).max()
        return replace(self, board_reach=tuple(reach.tolist()))

    def straighten(self, image: Image) -> Image:
        if not self.distortion:
            return image
        return np.asarray(cv2.remap(image, *self._maps, cv2.INTER_LINEAR), np.uint8)

    def to_straight(self, points: Floats) -> Floats:
        """Convert any array of points from the picture to the straightened picture."""
        if not self.distortion:
            return points
        return (self._undistorted(points) * self._straight_radius + self._straight_size / 2).astype(np.float32)

    def to_picture(self, points: Floats) -> Floats:
        """Convert any array of points from the straightened picture to the picture."""
        if not self.distortion:
            return points
        offsets = (points - self._straight_size / 2) / self._straight_radius
        squared_radii = (offsets**2).sum(-1, keepdims=True)
        distorted = offsets * 2 / (1 + np.sqrt(1 + 4 * self.distortion * squared_radii))
        return (distorted * max(self.size) / 2 + np.divide(self.size, 2)).astype(np.float32)

    def _undistorted(self, points: Floats) -> Floats:
        offsets = (points - np.divide(self.size, 2)) / (max(self.size) / 2)
        squared_radii = (offsets**2).sum(-1, keepdims=True)
        return offsets / np.maximum(1 - self.distortion * squared_radii, MIN_DIVISOR)

    @cached_property
    def _half_extent(self) -> Floats:
        """How far the straightened picture reaches: at most to the picture's edges, three quarters along them."""
        on_edges = np.array([[1, 0.75], [0.75, 1]]) * self.size
        return np.minimum(self._undistorted(on_edges).diagonal(), self.board_reach)

    @cached_property
    def _straight_radius(self) -> float:
        """The pixels of the straightened picture in one unit of radius."""
        return min(max(self.size), max(*self.size, SMALL_PICTURE) / float(self._half_extent.max())) / 2

    @cached_property
    def _straight_size(self) -> Floats:
        return np.ceil(2 * self._half_extent * self._straight_radius / MAP_STEP) * MAP_STEP

    @cached_property
    def _maps(self) -> tuple[cv2.typing.MatLike, cv2.typing.MatLike]:
        width, height = self._straight_size.astype(int).tolist()
        rows, columns = np.indices((height // MAP_STEP, width // MAP_STEP))
        sources = self.to_picture((np.dstack([columns, rows]) + 0.5) * MAP_STEP) - 0.5
        return cv2.convertMaps(cv2.resize(sources, (width, height)), np.zeros(0, np.float32), cv2.CV_16SC2)


PINHOLE = Lens()
