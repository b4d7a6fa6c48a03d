"""How a board stands before the camera: where a point on it, or above it, falls in the picture."""

from dataclasses import dataclass

import numpy as np

from ...game.reading import Floats

_FOCALS = np.geomspace(0.4, 6, 24)
USUAL_FOCAL, FOCAL_PULL = 1.1, 0.002
"""In picture widths. A board seen from straight above says nothing of the lens, and then the usual one is taken."""


@dataclass(frozen=True, eq=False)
class Stance:
    matrix: Floats
    """3 x 4, from squares across, squares towards the near edge, squares up and 1, to pixels."""

    @classmethod
    def of(cls, to_picture: Floats, size: tuple[int, ...]) -> "Stance":
        """From the board's homography, supposing that the lens points at the middle of a picture of this size."""
        lenses = np.tile(np.eye(3), (len(_FOCALS), 1, 1))
        lenses[:, 0, 0] = lenses[:, 1, 1] = _FOCALS * max(size)
        lenses[:, :2, 2] = np.array(size) / 2
        axes = np.linalg.solve(lenses, to_picture)
        across, down = (np.linalg.norm(axes[..., axis], axis=1) for axis in (0, 1))
        # Through the right lens, the board's two axes are square to each other and equally long.
        skew = ((axes[..., 0] * axes[..., 1]).sum(1) / (across * down)) ** 2 + np.log(across / down) ** 2
        best = (skew + FOCAL_PULL * np.log(_FOCALS / USUAL_FOCAL) ** 2).argmin()
        normal = np.cross(axes[best, :, 0], axes[best, :, 1])
        up = normal / np.linalg.norm(normal) * max(across[best], down[best]) * -np.sign(normal @ axes[best, :, 2])
        return cls(np.insert(to_picture, 2, lenses[best] @ up, axis=1))

    def moved(self, affine: Floats) -> "Stance":
        """In the picture that this 2 x 3 matrix makes of the present one."""
        return Stance(np.vstack([affine, [0, 0, 1]]) @ self.matrix)

    def leaning(self, lean: Floats) -> "Stance":
        """With what stands a square high shown this much farther across and down the board."""
        return Stance(self.matrix + np.outer(self.matrix[:, :2] @ lean, [0, 0, 1, 0]))

    def pixels(self, places: Floats, height: Floats | float = 0.0) -> Floats:
        """Of any array of places on the board, raised by so many squares."""
        ground = places @ self.matrix[:, :2].T + self.matrix[:, 3]
        seen = ground + np.asarray(height)[..., None] * self.matrix[:, 2]
        return seen[..., :2] / seen[..., 2:]

    def places(self, pixels: Floats) -> Floats:
        """Where these pixels lie on the board, in squares."""
        back = np.linalg.inv(self.matrix[:, [0, 1, 3]])
        flat = pixels @ back[:, :2].T + back[:, 2]
        return flat[..., :2] / flat[..., 2:]
