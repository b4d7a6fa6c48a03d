"""One picture from a source."""

from dataclasses import dataclass, field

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
    _converted: list[NDArray[np.uint8]] = field(default_factory=list, init=False, repr=False, compare=False)

    @property
    def image(self) -> NDArray[np.uint8]:
        """Height x width x 3, BGR, turned as the camera's metadata asks."""
        if isinstance(self.pixels, np.ndarray):
            return self.pixels
        if not self._converted:  # Before Python 3.12, `cached_property` would have all cameras share one lock.
            turned = np.rot90(self.pixels.to_ndarray(format="bgr24", threads=1), self.turns)
            self._converted.append(np.ascontiguousarray(turned, np.uint8))
        return self._converted[0]

    @property
    def turns(self) -> int:
        """The quarter turns, anticlockwise, from `pixels` to `image`."""
        return 0 if isinstance(self.pixels, np.ndarray) else round(self.pixels.rotation / 90) % 4

    @property
    def size(self) -> tuple[int, int]:
        """The width and height of `image`, which need not be made for this."""
        if isinstance(pixels := self.pixels, np.ndarray):
            return pixels.shape[1], pixels.shape[0]
        return (pixels.height, pixels.width) if self.turns % 2 else (pixels.width, pixels.height)
