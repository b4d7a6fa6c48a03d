"""One picture from a source."""

from dataclasses import dataclass
from functools import cached_property

import av
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Frame:
    pixels: NDArray[np.uint8] | av.VideoFrame
    """BGR, or as the decoder left them: most frames are never converted."""
    time: float
    """Capture time in seconds, never decreasing. It goes on counting while a camera is away."""
    still: bool = False
    """A photo, which is always read, rather than one frame of a video."""
    timed: bool = True
    """False if `time` only orders the pictures, as for photos that carry no date."""

    @cached_property
    def image(self) -> NDArray[np.uint8]:
        """Height x width x 3, BGR, turned as the camera's metadata asks."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels
        turned = np.rot90(self.pixels.to_ndarray(format="bgr24"), round(self.pixels.rotation / 90))
        return np.ascontiguousarray(turned, np.uint8)

    @cached_property
    def size(self) -> tuple[int, int]:
        """The width and height of `image`, which need not be made for this."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels.shape[1], self.pixels.shape[0]
        width, height = self.pixels.width, self.pixels.height
        return (height, width) if round(self.pixels.rotation / 90) % 2 else (width, height)
