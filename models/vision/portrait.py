"""A board as the camera shows it. All beyond its pieces is blanked, since players may be there."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...game.reading import Floats
from .geometry import BOARD, Image, edge_lengths, homography, part_around, shrunk
from .stance import Stance

LONGEST, QUALITY, BLANK = 480, 80, 32
KING = 1.9
"""The tallest piece, in squares."""
OUTER_SQUARES = 0.5 + BOARD * 7 / 8


@dataclass(frozen=True, eq=False)
class Portrait:
    jpeg: bytes
    stance: Stance

    @classmethod
    def of(cls, image: Image, corners: Floats, longest: int = LONGEST, quality: int = QUALITY) -> "Portrait":
        stance = stance_in(image, corners)
        pixels, inward = cut_out(image, stance, longest)
        return cls(cv2.imencode(".jpg", pixels, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes(), stance.moved(inward))

    @property
    def image(self) -> Image:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_COLOR), np.uint8)


def stance_in(image: Image, corners: Floats) -> Stance:
    return Stance.of(homography(BOARD, corners), image.shape[1::-1])


def crowns(stance: Stance) -> Floats:
    """The pixels that kings on the four corner squares would reach. A poor guess at the lens cannot fling them far."""
    feet = stance.pixels(OUTER_SQUARES)
    lean, most = stance.pixels(OUTER_SQUARES, KING) - feet, edge_lengths(stance.pixels(BOARD)).max() / 8 * KING
    return feet + lean * (most / np.maximum(np.linalg.norm(lean, axis=1, keepdims=True), most))


def cut_out(image: Image, stance: Stance, longest: int) -> tuple[Image, Floats]:
    """The blanked pixels, and the 2 x 3 matrix that takes the picture's points there."""
    corners = stance.pixels(BOARD)
    centre, tops = corners.mean(0), crowns(stance)
    girth = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * edge_lengths(corners).mean() / 8 * 0.35
    outline = np.concatenate([centre + (corners - centre) * 1.2, (tops[:, None] + girth).reshape(-1, 2)])
    part, origin = part_around(image, outline)
    scale = min(1.0, longest / max(part.shape[:2]))
    part = shrunk(part, scale, quick=True)
    mask, blank = np.zeros(part.shape[:2], np.uint8), np.full(part.shape, BLANK, np.uint8)
    cv2.fillConvexPoly(mask, cv2.convexHull(((outline - origin) * scale).astype(np.int32)), 1)
    return np.asarray(cv2.copyTo(part, mask, blank), np.uint8), np.c_[np.eye(2), -origin] * scale
