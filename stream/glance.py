"""A board's coarse pixels, picked straight from the decoder's planes: cheap enough for every frame."""

from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from ..game.appearance import COARSE
from ..game.reading import Floats
from .frame import Frame

PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}
LUMA_SAMPLES, CHROMA_SAMPLES = 5, 3
"""Along each side of a coarse pixel. Their mean calms the sensor's noise."""
_UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_FULL_RANGE = np.array([[1, 1, 1], [1.772, -0.344, 0], [0, -0.714, 1.402], [-226.8, 135.5, -179.5]], np.float32)
_VIDEO_RANGE = np.array([[1.164] * 3, [2.017, -0.392, 0], [0, -0.813, 1.596], [-276.8, 135.6, -222.9]], np.float32)
"""From Y, U, V and 1 to BGR, by BT.601. Glances are only compared with each other, so it serves for any space."""
_MEANS = np.array([[LUMA_SAMPLES**-2], [CHROMA_SAMPLES**-2], [CHROMA_SAMPLES**-2], [1]], np.float32) / 255


class Glancer:
    """Works out where to sample only when the corners or the kind of picture change."""

    def __init__(self) -> None:
        self._key: object = None
        self._places: list[NDArray[np.intp]] = []

    def glance(self, frame: Frame, corners: Floats) -> Floats:
        """Each square as 4 x 4 colours from 0 to 1. The corners are in the pixels of the frame's image."""
        pixels = frame.pixels
        if not (isinstance(pixels, av.VideoFrame) and (name := pixels.format.name) in PLANAR):
            (places,) = self._places_in(frame, corners, 0, [(*frame.size, frame.size[0], LUMA_SAMPLES)])
            sums = frame.image.reshape(-1, 3).take(places, axis=0).sum(0, np.uint16)
            return sums.reshape(64, 48) * _MEANS[0]
        planes = pixels.planes
        counts = zip(planes, (LUMA_SAMPLES, CHROMA_SAMPLES, CHROMA_SAMPLES), strict=True)
        shapes = [(plane.width, plane.height, plane.line_size, count) for plane, count in counts]
        sums = np.ones((4, COARSE**2), np.uint16)
        for plane, places, row in zip(planes, self._places_in(frame, corners, frame.turns, shapes), sums, strict=False):
            samples = np.frombuffer(cast(memoryview, plane), np.uint8).take(places, mode="clip")
            np.add.reduce(samples, dtype=np.uint16, out=row)
        full = "j" in name or pixels.color_range == ColorRange.JPEG
        return (sums.T.astype(np.float32) @ ((_FULL_RANGE if full else _VIDEO_RANGE) * _MEANS)).reshape(64, 48)

    def _places_in(
        self, frame: Frame, corners: Floats, turns: int, shapes: list[tuple[int, int, int, int]]
    ) -> list[NDArray[np.intp]]:
        if (key := (corners.tobytes(), turns, shapes)) != self._key:
            shares = corners / np.array(frame.size, np.float32)
            for _ in range(turns):
                shares = np.stack([1 - shares[:, 1], shares[:, 0]], 1)
            places = {shape: _places(shares, *shape) for shape in set(shapes)}
            self._key, self._places = key, [places[shape] for shape in shapes]
        return self._places


def _places(shares: Floats, width: int, height: int, stride: int, samples: int) -> NDArray[np.intp]:
    """Indices into a plane: a row for each sample, and a column for each coarse pixel, square by square."""
    side = COARSE * samples
    grid = (np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) + 0.5) / side
    points = cv2.perspectiveTransform(grid, cv2.getPerspectiveTransform(_UNIT, shares.astype(np.float32)))
    x, y = (np.clip(points[..., axis] * size, 0, size - 1).astype(np.intp) for axis, size in enumerate((width, height)))
    return (y * stride + x).reshape(8, 4, samples, 8, 4, samples).transpose(2, 5, 0, 3, 1, 4).reshape(samples**2, -1)
