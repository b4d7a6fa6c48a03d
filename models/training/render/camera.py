"""A pinhole camera over a board. Lengths are in squares; the playing area is [0, 8] x [0, 8] at z = 0."""

from dataclasses import dataclass

import numpy as np

from ....game.reading import Floats

MIDDLE = np.array([4.0, 4.0, 0.0])
CORNERS = np.array([[0, 8, 0], [8, 8, 0], [8, 0, 0], [0, 0, 0]], float)
"""Far left and then clockwise, for a camera at azimuth 0."""
CENTRES = np.array([[column + 0.5, 7.5 - row, 0] for row in range(8) for column in range(8)])


@dataclass(frozen=True)
class Pinhole:
    eye: Floats
    basis: Floats
    """Rows: right, down and ahead."""
    focal: float
    centre: Floats
    """The pixel that lies straight ahead."""

    def project(self, points: Floats) -> Floats:
        seen = (points - self.eye) @ self.basis.T
        return seen[..., :2] / np.maximum(seen[..., 2:], 1e-3) * self.focal + self.centre


def looking(elevation: float, azimuth: float, distance: float, roll: float = 0.0) -> Pinhole:
    """A camera aimed at the board's middle, with unit focal length. In degrees; azimuth 0 stands beyond y = 0."""
    up, around, tilt = np.radians([elevation, azimuth, roll])
    ahead = -np.array([np.sin(around) * np.cos(up), -np.cos(around) * np.cos(up), np.sin(up)])
    right = np.array([np.cos(around), np.sin(around), 0])
    down = np.cross(ahead, right)
    basis = [right * np.cos(tilt) + down * np.sin(tilt), down * np.cos(tilt) - right * np.sin(tilt), ahead]
    return Pinhole(MIDDLE - ahead * distance, np.stack(basis), 1.0, np.zeros(2))


def framed(camera: Pinhole, size: tuple[int, int], fill: float, headroom: float, place: Floats) -> Pinhole:
    """Zoom until the board, up to `headroom` above it, takes `fill` of the frame.

    `place` moves it across and down by shares of the room left over, from -0.5 to 0.5.
    """
    extent = camera.project(np.concatenate([CORNERS, CORNERS + np.array([0, 0, headroom])]))
    low, high, frame = extent.min(0), extent.max(0), np.array(size)
    focal = float((frame / (high - low)).min() * fill)
    centre = frame / 2 - focal * (low + high) / 2 + (frame - focal * (high - low)) * place
    return Pinhole(camera.eye, camera.basis, focal, centre)
