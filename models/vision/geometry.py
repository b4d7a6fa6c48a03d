"""A board's place in a picture. Corners run far left, far right, near right, near left, in pixels."""

import cv2
import numpy as np
from numpy.typing import NDArray

from ...game.appearance import COARSE
from ...game.reading import Floats

Image = NDArray[np.uint8]
"""Height x width x 3, BGR."""

BOARD: Floats = np.array([[0, 0], [8, 0], [8, 8], [0, 8]], np.float32)
CENTRES: Floats = np.array([[column + 0.5, row + 0.5] for row in range(8) for column in range(8)], np.float32)

# The reader's view. Its margins, in squares, leave room for tall pieces, which lean away from the camera.
SQUARE, LEFT, TOP, VIEW_WIDTH, VIEW_HEIGHT = 32, 1.0, 2.5, 320, 352
LONGEST_EDGE = 420
"""Boards are shrunk to this before they are warped, as the training scenes were; warping alone would alias."""
_VIEW_OUTLINE = BOARD / 8 * (np.array([VIEW_WIDTH, VIEW_HEIGHT]) / SQUARE + 0.4) - [LEFT + 0.2, TOP + 0.2]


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


def named_like(known: Floats, corners: Floats) -> Floats:
    """The corners, each under the name of the known one that it is nearest."""
    return min((np.roll(corners, turns, 0) for turns in range(4)), key=lambda named: drift(known, named))


def clockwise(points: Floats) -> Floats:
    right, down = (points - points.mean(0)).T
    return points[np.argsort(np.arctan2(down, right))]


def rectify(image: Image, corners: Floats, *, quick: bool = False) -> Image:
    """The board as the reader sees it. `quick` shrinks it a little less smoothly, in a fifth of the time."""
    shrink = LONGEST_EDGE / float(edge_lengths(corners).max())
    if shrink < 1:
        origin = np.zeros(2)
        if quick:
            image, origin = part_around(image, project(homography(BOARD, corners), _VIEW_OUTLINE))
        image, corners = shrunk(image, shrink, quick=quick), (corners - origin) * shrink
    to_view = homography(corners - 0.5, (BOARD + np.array([LEFT, TOP])) * SQUARE - 0.5)
    return np.asarray(cv2.warpPerspective(image, to_view, (VIEW_WIDTH, VIEW_HEIGHT)), np.uint8)


def part_around(image: Image, outline: Floats) -> tuple[Image, NDArray[np.integer]]:
    """The part that holds these points, never empty, and its origin."""
    size = np.array(image.shape[1::-1])
    low = np.clip(outline.min(0), 0, size - 1).astype(int)
    high = np.clip(outline.max(0), low + 1, size).astype(int)
    return image[low[1] : high[1], low[0] : high[0]], low


def shrunk(image: Image, scale: float, *, quick: bool) -> Image:
    if min(image.shape[:2]) * scale < 2:
        return np.zeros((1, 1, 3), np.uint8)
    # Down to a half, interpolation skips no pixel; and true averaging is quick only at exactly a half.
    while quick and scale < 0.5:
        image = np.asarray(cv2.resize(image, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA), np.uint8)
        scale *= 2
    method = cv2.INTER_LINEAR if quick else cv2.INTER_AREA
    return np.asarray(cv2.resize(image, None, fx=scale, fy=scale, interpolation=method), np.uint8)


def playing_area(view: Image) -> Image:
    top, left = int(TOP * SQUARE), int(LEFT * SQUARE)
    return view[top : top + 8 * SQUARE, left : left + 8 * SQUARE]


def corrected(corners: Floats, offsets: Floats) -> Floats:
    """The corners, moved as the reader's per-square offsets ask."""
    correction = cv2.findHomography(CENTRES, CENTRES + offsets)[0]
    return corners if correction is None else project(homography(BOARD, corners) @ correction, BOARD)


def patches(image: Image, corners: Floats) -> Floats:
    return view_patches(rectify(image, corners, quick=True))


def view_patches(view: Image) -> Floats:
    """Each square as 4 x 4 mean colours from 0 to 1."""
    coarse = shrunk(playing_area(view), COARSE / (8 * SQUARE), quick=True)
    return coarse.reshape(8, 4, 8, 12).swapaxes(1, 2).reshape(64, 48) / np.float32(255)
