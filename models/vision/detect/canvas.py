"""Laying a picture on the canvas that a detector takes. A placing is a 2 x 3 matrix from picture to canvas."""

import cv2
import numpy as np

from ....game.reading import Floats
from ..geometry import BOARD, Image
from ..portrait import BLANK, crowns
from ..stance import Stance

CANVAS = (512, 416)
LEANING = 0.35
"""Pieces lean if their height shows as this share of their width. Under it, the camera is all but overhead."""
MIDDLE, RIM = np.array([4.0, 4.0]), (BOARD - 4) * 1.06 + 4


def turn(radians: float) -> Floats:
    return np.array([[np.cos(radians), -np.sin(radians)], [np.sin(radians), np.cos(radians)]])


def fitted(points: Floats, linear: Floats | None = None, fill: float = 1.0, size: tuple[int, int] = CANVAS) -> Floats:
    """The placing that centres these points, after `linear` has turned or mirrored them, and makes them fill it."""
    linear = np.eye(2) if linear is None else linear
    turned = points @ linear.T
    scale = float((np.array(size) / np.maximum(np.ptp(turned, axis=0), 1)).min()) * fill
    return np.c_[linear * scale, (np.array(size) - (turned.min(0) + turned.max(0)) * scale) / 2]


def edges_of(image: Image) -> Floats:
    return BOARD / 8 * np.array(image.shape[1::-1])


def extent(stance: Stance) -> Floats:
    """Points around the board and any piece on it."""
    return np.concatenate([stance.pixels(RIM), crowns(stance)])


def leans(stance: Stance, least: float = LEANING) -> bool:
    steps = stance.pixels(MIDDLE + np.eye(2)) - stance.pixels(MIDDLE)
    return bool(np.linalg.norm(_lean(stance)) > least * np.linalg.norm(steps, axis=1).max())


def upright(stance: Stance, least: float = LEANING) -> Floats:
    """The quarter turns after which pieces lean up. A detector has seen few on their sides."""
    quarters = round(np.arctan2(*-_lean(stance)) / (np.pi / 2)) if leans(stance, least) else 0
    return turn(quarters * np.pi / 2).round()


def _lean(stance: Stance) -> Floats:
    return stance.pixels(MIDDLE, 1.0) - stance.pixels(MIDDLE)


def painted(image: Image, placing: Floats, size: tuple[int, int] = CANVAS, blank: int = BLANK) -> Image:
    """`placing` may also be a homography. Pixel centres lie at halves."""
    matrix = np.vstack([placing, [0, 0, 1]])[:3]
    middle = np.linalg.solve(matrix, [size[0] / 2, size[1] / 2, 1])
    scale = np.sqrt(abs(np.linalg.det(matrix) * middle[2] ** 3))
    if scale < 0.7:  # Warping alone would alias.
        smaller = np.maximum(np.round(np.array(image.shape[1::-1]) * scale), 1).astype(int)
        matrix = matrix @ np.diag([*(image.shape[1::-1] / smaller), 1])
        image = np.asarray(cv2.resize(image, smaller.tolist(), interpolation=cv2.INTER_AREA), np.uint8)
    half = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
    matrix = np.linalg.inv(half) @ matrix @ half
    return np.asarray(cv2.warpPerspective(image, matrix, size, borderValue=(blank,) * 3), np.uint8)


def placed(points: Floats, placing: Floats) -> Floats:
    return points @ placing[:, :2].T + placing[:, 2]


def placed_boxes(boxes: Floats, placing: Floats) -> Floats:
    """Pieces are rounded, so a turned one's box is that of the ellipse in the old box."""
    middles, halves = placed((boxes[:, :2] + boxes[:, 2:]) / 2, placing), (boxes[:, 2:] - boxes[:, :2]) / 2
    halves = np.sqrt(halves**2 @ (placing[:, :2] ** 2).T)
    return np.c_[middles - halves, middles + halves]


def undone(placing: Floats) -> Floats:
    return np.linalg.inv(np.vstack([placing, [0, 0, 1]]))[:2]
