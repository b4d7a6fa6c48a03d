"""The part of a picture that holds one board, so that the work on it does not grow with the picture."""

from dataclasses import dataclass

import cv2
import numpy as np

from ...game.reading import Floats
from .geometry import LONGEST_EDGE, Image, edge_lengths


@dataclass(frozen=True)
class CloseUp:
    image: Image
    origin: Floats
    step: int
    """Pixels of the whole picture to one of this."""

    def inward(self, points: Floats) -> Floats:
        return ((points - self.origin) / self.step).astype(np.float32)

    def outward(self, points: Floats) -> Floats:
        return (points * self.step + self.origin).astype(np.float32)


def close_up(image: Image, corners: Floats, margin: float) -> CloseUp:
    """`margin` is a share of the board's extent. The result is never empty, wherever the corners lie."""
    size = np.array(image.shape[1::-1])
    reach = np.ptp(corners, axis=0).max() * margin
    origin = np.clip(corners.min(0) - reach, 0, size - 1).astype(int)
    extent = np.clip(corners.max(0) + reach, origin + 1, size).astype(int) - origin
    step = int(np.clip(edge_lengths(corners).max() // (1.5 * LONGEST_EDGE), 1, extent.min()))
    width, height = (extent // step).tolist()
    part = image[origin[1] : origin[1] + height * step, origin[0] : origin[0] + width * step]
    small = cv2.resize(part, (width, height), interpolation=cv2.INTER_AREA)
    return CloseUp(np.asarray(small, np.uint8), origin.astype(np.float32), step)
