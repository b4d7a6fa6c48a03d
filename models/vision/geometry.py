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


def named_like(known: Floats, corners: Floats) -> Floats:
    """The corners, each under the name of the known one that it is nearest."""
    return min((np.roll(corners, turns, 0) for turns in range(4)), key=lambda named: drift(known, named))


def clockwise(points: Floats) -> Floats:
    right, down = (points - points.mean(0)).T
    return points[np.argsort(np.arctan2(down, right))]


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


def patches(image: Image, corners: Floats) -> Floats:
    """Each square as 4 x 4 mean colours from 0 to 1: cheap enough for every frame."""
    area = cv2.warpPerspective(image, homography(corners - 0.5, BOARD * 24 - 0.5), (192, 192))
    return _patches_of(area)


def view_patches(view: Image) -> Floats:
    return _patches_of(playing_area(view))


def _patches_of(area: cv2.typing.MatLike) -> Floats:
    coarse = cv2.resize(area, (32, 32), interpolation=cv2.INTER_AREA)
    return coarse.reshape(8, 4, 8, 4, 3).swapaxes(1, 2).reshape(64, 48) / np.float32(255)


def crop(image: Image, corners: Floats, longest: int = 480) -> bytes:
    """The board as the camera shows it, as a JPEG. All beyond its pieces is blanked, since players may be there."""
    margin = float(edge_lengths(corners).mean()) / 8
    centre = corners.mean(0)
    rim = centre + (corners - centre) * 1.2
    up = corners[:2].mean(0) - corners[2:].mean(0)
    outline = np.concatenate([rim, rim[:2] + up / (np.linalg.norm(up) + 1e-6) * margin])
    size = np.array(image.shape[1::-1])
    low = np.clip(outline.min(0), 0, size - 1).astype(int)
    high = np.clip(outline.max(0), low + 1, size).astype(int)
    scale = min(1.0, longest / int((high - low).max()))
    shrunk = np.maximum((high - low) * scale, 1).astype(int).tolist()
    part = cv2.resize(image[low[1] : high[1], low[0] : high[0]], shrunk, interpolation=cv2.INTER_AREA)
    mask = np.zeros(part.shape[:2], np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(((outline - low) * scale).astype(np.int32)), 1)
    part[mask == 0] = 32
    return cv2.imencode(".jpg", part, [cv2.IMWRITE_JPEG_QUALITY, 80])[1].tobytes()
