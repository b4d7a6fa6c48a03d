"""Whether a grid lies on a chequer of eight by eight, judged from the pixels: a cheap check on the networks."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ...game.reading import Floats
from .geometry import BOARD, SQUARE, Image, homography, playing_area, project

REACH = 3
"""How many squares beyond the board are looked at, on each side."""
SIDE = 8 + 2 * REACH
PIXELS = 16
"""To a square, in the warp on which the chequer is judged."""
INSET = 2
"""How far inside a square its edges are sampled: clear of a slightly misplaced line, and of most pieces' feet."""
LEAST_CONTRAST = 0.03
"""Between light and dark squares, in log intensity."""
LEAST_AGREEMENT = 0.4
"""Pieces and hands may hide the rest."""
_RIM = (np.arange(8)[:, None] * SQUARE + np.r_[3:8, SQUARE - 8 : SQUARE - 3]).ravel()
"""The rows and columns of the squares' corners, which pieces seldom cover."""
_PARITY = 1 - 2 * (np.indices((8, 8)).sum(0) % 2)


class Chequer:
    """How well each line between two squares parts light from dark as on a chessboard, from -1 to 1."""

    def __init__(self, image: Image, corners: Floats) -> None:
        self._corners = corners
        to_grid = homography(corners - 0.5, (BOARD + REACH) * PIXELS - 0.5)
        grid = cv2.blur(cv2.warpPerspective(image, to_grid, (SIDE * PIXELS, SIDE * PIXELS)), (3, 3))
        steps = np.array([_steps(grid), _steps(grid.swapaxes(0, 1))])
        # A colour, since some boards' squares differ in hue more than in shade.
        contrast = steps[:, REACH : REACH + 8, REACH : REACH + 7].mean((0, 1, 2, 3))
        axis = contrast / (contrast @ contrast) if np.abs(contrast).max() > LEAST_CONTRAST else np.zeros(3)
        self._lines = np.clip(steps @ axis, -1, 1).mean(3)
        across, down = sliding_window_view(self._lines, (8, 7), axis=(1, 2)).sum((3, 4))
        self._totals = across + down.T

    @property
    def agreement(self) -> float:
        """Near 1 on a bare board and near 0 on anything else."""
        return float(self._totals[REACH, REACH]) / (2 * 8 * 7)

    @property
    def lead(self) -> float:
        """By how many lines this grid beats the best of those that lie whole squares away."""
        return float(self._totals[REACH, REACH] - np.delete(self._totals, self._totals.size // 2).max())

    @property
    def is_chessboard(self) -> bool:
        """Whether the chequer shows, and ends after eight squares, unlike a tiled floor or a draughts board."""
        beyond = np.sort(self._lines[:, [REACH - 1, REACH + 8], REACH : REACH + 7].mean(2), axis=None)
        return bool(self.agreement >= LEAST_AGREEMENT and beyond[-2] < 0.6 * self.agreement)

    def slid(self, inertia: float = 0) -> Floats:
        """The corners, moved by the whole squares that fit the chequer best. Each step must gain `inertia` lines."""
        steps = np.indices(self._totals.shape) - REACH
        best = (self._totals - inertia * np.abs(steps).sum(0)).argmax()
        return project(homography(BOARD, self._corners), BOARD + steps.reshape(2, -1)[::-1, best])


def far_left_light(view: Image) -> float:
    """From 1 to -1: how regularly neighbouring squares alternate, and whether the far left one is light or dark."""
    rims = playing_area(view)[_RIM].take(_RIM, axis=1).astype(np.int32)
    shades = (rims[..., 0] + rims[..., 1] + rims[..., 2]).reshape(8, 10, 8, 10).swapaxes(1, 2).reshape(8, 8, 100)
    shade = np.sort(shades)[..., 49:51].sum(2)
    across, down = (shade[:, :-1] - shade[:, 1:]) * _PARITY[:, :-1], (shade[:-1] - shade[1:]) * _PARITY[:-1]
    return float(np.sign(across).sum() + np.sign(down).sum()) / (2 * 8 * 7)


def _steps(grid: cv2.typing.MatLike) -> Floats:
    """The change in colour from each square to the next on its right, at five heights, signed by its parity."""
    squares = grid.reshape(SIDE, PIXELS, SIDE, PIXELS, 3)[:, INSET::3].swapaxes(1, 2)
    right, left = squares[:, :-1, :, -1 - INSET], squares[:, 1:, :, INSET]
    parity = 1 - 2 * (np.indices((SIDE, SIDE - 1)).sum(0) % 2)
    return np.log((right + np.float32(8)) / (left + np.float32(8))) * parity[..., None, None]
