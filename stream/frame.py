"""One picture from a source."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Frame:
    image: NDArray[np.uint8]
    """Height x width x 3, BGR."""
    time: float
    """Capture time in seconds, never decreasing. It goes on counting while a camera is away."""
    still: bool = False
    """A photo, which is always read, rather than one frame of a video."""
    timed: bool = True
    """False if `time` only orders the pictures, as for photos that carry no date."""
