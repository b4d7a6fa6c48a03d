"""Samples a few colours from each square, straight from the decoder's YUV planes: cheap enough for every frame."""

from collections.abc import Sequence
from typing import cast

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange
from numpy.typing import NDArray

from ..game.reading import Floats
from ..game.square_diff import COARSE_SIZE
from .frame import Frame

PLANAR_FORMATS = {"yuv420p", "yuv422p", "yuv444p", "yuvj420p", "yuvj422p", "yuvj444p"}
LUMA_SAMPLES = 20
"""Samples along each side of a square. Averaging them reduces sensor noise."""
CHROMA_SAMPLES = 12
MESH: Floats = np.indices((10, 10), np.float32)[::-1].transpose(1, 2, 0) - 0.5
"""In board coordinates, the centres of the squares and of a ring of squares around them."""

# From (Y, U, V, 1) to BGR, by BT.601. Patches are only compared with each other, so this serves for any colour space.
_FULL_RANGE = np.array([[1, 1, 1], [1.772, -0.344, 0], [0, -0.714, 1.402], [-226.8, 135.5, -179.5]], np.float32)
_VIDEO_RANGE = np.array([[1.164] * 3, [2.017, -0.392, 0], [0, -0.813, 1.596], [-276.8, 135.6, -222.9]], np.float32)


class SquareSampler:
    """Reduces frames to 4 x 4 coarse pixels for each square. `mesh` is where the points of MESH lie in the picture."""

    def __init__(self, mesh: Floats) -> None:
        self._mesh = mesh
        self._maps: dict[object, Sequence[cv2.typing.MatLike]] = {}

    def sample(self, frame: Frame) -> Floats:
        """Return 64 x 48 values from 0 to 1: each square's 4 x 4 BGR colours."""
        pixels = frame.pixels
        if not _is_planar(frame):
            return _by_square(_coarse(self._warp(frame, frame.image, 0, LUMA_SAMPLES))) / np.float32(255)

        assert isinstance(pixels, av.VideoFrame)
        yuv = np.ones((COARSE_SIZE, COARSE_SIZE, 4), np.float32)  # The fourth channel is for the conversion's offsets.
        for index, samples in enumerate((LUMA_SAMPLES, CHROMA_SAMPLES, CHROMA_SAMPLES)):
            yuv[..., index] = _coarse(self._warp(frame, _plane(pixels, index), frame.quarter_turns, samples))

        is_full_range = pixels.format.name.startswith("yuvj") or pixels.color_range == ColorRange.JPEG
        to_bgr = _FULL_RANGE if is_full_range else _VIDEO_RANGE
        return _by_square(yuv.reshape(-1, 4) @ (to_bgr / np.float32(255)))

    def luma(self, frame: Frame) -> cv2.typing.MatLike:
        """Return the board as a grey image, with LUMA_SAMPLES pixels along each square."""
        if _is_planar(frame):
            plane = _plane(cast(av.VideoFrame, frame.pixels), 0)
            return self._warp(frame, plane, frame.quarter_turns, LUMA_SAMPLES)
        return cv2.cvtColor(self._warp(frame, frame.image, 0, LUMA_SAMPLES), cv2.COLOR_BGR2GRAY)

    def picture_rows(self, frame: Frame) -> Floats:
        """Return the sensor's row for each coarse pixel, in a 64 x 16 array."""
        points = _coarse(_interpolate(self._mesh, CHROMA_SAMPLES))
        return _by_square(points[..., 0 if frame.quarter_turns % 2 else 1])

    def _warp(self, frame: Frame, plane: NDArray[np.uint8], quarter_turns: int, samples: int) -> cv2.typing.MatLike:
        key = (plane.shape, quarter_turns, samples)
        if key not in self._maps:
            shares = self._mesh / frame.size
            for _ in range(quarter_turns):
                shares = np.dstack([1 - shares[..., 1], shares[..., 0]])
            # OpenCV is over twice as quick with a map for each coordinate.
            self._maps[key] = cv2.split(_interpolate(shares * plane.shape[1::-1] - 0.5, samples))
        x_map, y_map = self._maps[key]
        return cv2.remap(plane, x_map, y_map, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _is_planar(frame: Frame) -> bool:
    return isinstance(frame.pixels, av.VideoFrame) and frame.pixels.format.name in PLANAR_FORMATS


def _plane(pixels: av.VideoFrame, index: int) -> NDArray[np.uint8]:
    """Return one of a frame's planes, without copying it."""
    plane = pixels.planes[index]
    return np.ndarray((plane.height, plane.width), np.uint8, cast(memoryview, plane), strides=(plane.line_size, 1))


def _interpolate(mesh: Floats, samples: int) -> cv2.typing.MatLike:
    """Return so many points along each side of each square."""
    points = cv2.resize(mesh.astype(np.float32), None, fx=samples, fy=samples)
    return points[samples:-samples, samples:-samples]


def _coarse(board: cv2.typing.MatLike) -> cv2.typing.MatLike:
    return cv2.resize(board, (COARSE_SIZE, COARSE_SIZE), interpolation=cv2.INTER_AREA)


def _by_square(coarse: cv2.typing.MatLike) -> Floats:
    return np.asarray(coarse, np.float32).reshape(8, 4, 8, -1).swapaxes(1, 2).reshape(64, -1)
