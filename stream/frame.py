"""One picture from a source, with its capture time."""

from dataclasses import dataclass, field

import av
import numpy as np
from numpy.typing import NDArray

Pixels = NDArray[np.uint8] | av.VideoFrame


@dataclass(frozen=True)
class Frame:
    """A video frame or a photo. Most frames are never converted to BGR, so `image` is computed on first use."""

    pixels: Pixels
    """A BGR array, or the decoder's own frame."""
    time: float
    """The capture time in seconds. It never decreases, and keeps counting while a camera is disconnected."""
    still: bool = False
    """True for a photo, which is always read. False for a frame of a video."""
    timed: bool = True
    """False if `time` only gives the order of the pictures, as for photos that carry no date."""
    recorded: bool = False
    """True for a frame of a video file, which may be faster than life."""
    unchanged: bool = False
    """True for a key frame in which no board has changed. The frames before it were not decoded."""
    # Before Python 3.12, `cached_property` would make all cameras share one lock.
    _image_cache: list[NDArray[np.uint8]] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def image(self) -> NDArray[np.uint8]:
        """The picture as a height x width x 3 BGR array, rotated as the camera's metadata asks."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels
        if not self._image_cache:
            bgr = self.pixels.to_ndarray(format="bgr24", threads=1)
            upright = np.rot90(bgr, self.quarter_turns)
            self._image_cache.append(np.ascontiguousarray(upright, np.uint8))
        return self._image_cache[0]

    @property
    def quarter_turns(self) -> int:
        """The anticlockwise rotation from `pixels` to `image`."""
        if isinstance(self.pixels, np.ndarray):
            return 0
        return round(self.pixels.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of `image`, found without converting the picture."""
        pixels = self.pixels
        if isinstance(pixels, np.ndarray):
            return pixels.shape[1], pixels.shape[0]
        if self.quarter_turns % 2:
            return pixels.height, pixels.width
        return pixels.width, pixels.height
