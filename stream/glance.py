"""A board's coarse pixels, taken straight from the decoder's planes: cheap enough for every frame."""

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange

from ..game.appearance import COARSE, patches_of
from ..game.reading import Floats
from .frame import Frame

PLANAR = {f"yuv{full}{chroma}p" for full in ("", "j") for chroma in (420, 422, 444)}
LUMA_SAMPLES, CHROMA_SAMPLES = 4, 2
"""Along each side of a coarse pixel. Their mean calms the sensor's noise."""
_UNIT = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
_FULL_RANGE = np.array([[1, 1.772, 0, -226.8], [1, -0.344, -0.714, 135.5], [1, 0, 1.402, -179.5]])
_VIDEO_RANGE = np.array([[1.164, 2.017, 0, -276.8], [1.164, -0.392, -0.813, 135.6], [1.164, 0, 1.596, -222.9]])
"""From YUV to BGR by BT.601. Glances are only compared with each other, so it serves for other colour spaces too."""


def glance(frame: Frame, corners: Floats) -> Floats:
    """Each square as 4 x 4 colours from 0 to 1. The corners are in the pixels of the frame's image."""
    shares, pixels = corners / np.array(frame.size, np.float32), frame.pixels
    if not (isinstance(pixels, av.VideoFrame) and pixels.format.name in PLANAR):
        return patches_of(_sampled(frame.image, shares, LUMA_SAMPLES))
    for _ in range(frame.turns):
        shares = np.stack([1 - shares[:, 1], shares[:, 0]], 1)
    planes = [np.frombuffer(each, np.uint8).reshape(each.height, -1)[:, : each.width] for each in pixels.planes]
    counts = (LUMA_SAMPLES, CHROMA_SAMPLES, CHROMA_SAMPLES)
    coarse = cv2.merge([_sampled(plane, shares, count) for plane, count in zip(planes, counts, strict=True)])
    full = pixels.color_range == ColorRange.JPEG or "j" in pixels.format.name
    return patches_of(cv2.transform(coarse, _FULL_RANGE if full else _VIDEO_RANGE))


def _sampled(plane: np.ndarray, shares: Floats, samples: int) -> np.ndarray:
    side, corners = COARSE * samples, shares * np.array(plane.shape[1::-1], np.float32)
    to_area = cv2.getPerspectiveTransform(corners - 0.5, _UNIT * side - 0.5)
    area = cv2.warpPerspective(plane, to_area, (side, side), borderMode=cv2.BORDER_REPLICATE)
    while len(area) > COARSE:  # Halving is several times quicker than any other shrinking.
        area = cv2.resize(area, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return area
