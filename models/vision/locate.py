"""Boards in a picture: outlined by the finder, then fitted and confirmed by the reader."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from ...game.reading import Floats
from .finder import Finder
from .geometry import Image, corrected, drift, edge_lengths, rectify
from .reader import Reader, Squares, far_left_light

MOST_OUTLINES = 8
MOST_FITS = 5
SETTLED = 0.08
LEAST_CHEQUER = 0.4
LEAST_WIDTH = 128


@dataclass(frozen=True)
class Found:
    corners: Floats
    """Far left, far right, near right, near left, in pixels, named so that pieces lean up in the view."""
    view: Image
    squares: Squares

    @property
    def too_small(self) -> bool:
        return float(edge_lengths(self.corners).mean()) < LEAST_WIDTH


class Locator:
    def __init__(self, reader: Reader, weights: Path | None = None) -> None:
        self._reader = reader
        self._finder = Finder(weights)

    def find(self, image: Image) -> Found | None:
        """The largest board that the reader confirms."""
        return next(self._boards(image), None)

    def find_all(self, image: Image) -> list[Found]:
        return list(self._boards(image))

    def _boards(self, image: Image) -> Iterator[Found]:
        for quad in self._finder.outlines(image)[:MOST_OUTLINES]:
            if found := self._fit(image, _camera_side_down(self._closer(image, quad))):
                yield found

    def _closer(self, image: Image, quad: Floats) -> Floats:
        margin = np.ptp(quad, axis=0).max() * 0.18
        (left, top), (right, bottom) = np.maximum([quad.min(0) - margin, quad.max(0) + margin], 0).astype(int)
        crop = image[top:bottom, left:right]
        closer = self._finder.outlines(crop) if crop.size else []
        return closer[0] + np.array([left, top], np.float32) if closer else quad

    def _fit(self, image: Image, corners: Floats) -> Found | None:
        for attempt in range(MOST_FITS):
            if not (np.isfinite(corners).all() and cv2.isContourConvex(corners) and cv2.contourArea(corners) > 400):
                return None
            view = rectify(image, corners)
            squares = self._reader.read(view)
            better = corrected(corners, squares.offsets)
            if drift(corners, better) < SETTLED or attempt == MOST_FITS - 1:
                return Found(corners, view, squares) if abs(far_left_light(view)) >= LEAST_CHEQUER else None
            corners = better
        return None


def _camera_side_down(corners: Floats) -> Floats:
    """Of the four ways to name the corners, the one whose near edge is lowest in the picture."""

    def upright(named: Floats) -> float:
        across, down = named[1] + named[2] - named[0] - named[3], named[2] + named[3] - named[0] - named[1]
        return float(across[0] / (np.linalg.norm(across) + 1e-6) + down[1] / (np.linalg.norm(down) + 1e-6))

    return max((np.roll(corners, turns, 0) for turns in range(4)), key=upright)
