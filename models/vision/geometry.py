"""A board's place in a picture. Corners run far left, far right, near right, near left, in pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...game.reading import Floats

Image = NDArray[np.uint8]
"""Height x width x 3, BGR."""

BOARD: Floats = np.array([[0, 0], [8, 0], [8, 8], [0, 8]], np.float32)
CENTRES: Floats = np.array([[column + 0.5, row + 0.5] for row in range(8) for column in range(8)], np.float32)

# The reader's view. Its margins, in squares, leave room for tall pieces, which lean away from the camera.
SQUARE, LEFT, TOP, VIEW_WIDTH, VIEW_HEIGHT = 32, 1.0, 2.5, 320, 352
LONGEST_EDGE = 420
"""Boards are shrunk to this before they are warped, as the training scenes were; warping alone would alias."""


def homography(source: Floats, target: Floats) -> Floats:
    return np.asarray(cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32)), np.float64)


def project(matrix: Floats, points: Floats) -> Floats:
    return np.asarray(cv2.perspectiveTransform(points.astype(np.float32)[None], matrix)[0], np.float32)


def edge_lengths(corners: Floats) -> Floats:
    """The far, right, near and left edges, in pixels."""
    return np.linalg.norm(np.roll(corners, -1, 0) - corners, axis=1)


def drift(corners: Floats, others: Floats) -> float:
    """How far two placings of a board lie apart at the worst corner, in squares."""
    return float(np.abs(project(homography(corners, BOARD), others) - BOARD).max())


def rectify(image: Image, corners: Floats) -> Image:
    """The board as the reader sees it."""
    shrink = min(1.0, LONGEST_EDGE / float(edge_lengths(corners).max()))
    small = cv2.resize(image, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA) if shrink < 1 else image
    to_view = homography(corners * shrink - 0.5, (BOARD + np.array([LEFT, TOP])) * SQUARE - 0.5)
    return np.asarray(cv2.warpPerspective(small, to_view, (VIEW_WIDTH, VIEW_HEIGHT)), np.uint8)


def playing_area(view: Image) -> Image:
    top, left = int(TOP * SQUARE), int(LEFT * SQUARE)
    return view[top : top + 8 * SQUARE, left : left + 8 * SQUARE]


def corrected(corners: Floats, offsets: Floats) -> Floats:
    """The corners, moved as the reader's per-square offsets ask."""
    correction = cv2.findHomography(CENTRES, CENTRES + offsets)[0]
    return corners if correction is None else project(homography(BOARD, corners) @ correction, BOARD)
