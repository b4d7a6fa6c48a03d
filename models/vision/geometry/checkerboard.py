"""Checks from the pixels whether a grid lies on an 8 x 8 checkerboard: a cheap test of the networks."""

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ....game.reading import Floats, Mask
from .homography import BOARD_CORNERS, SQUARE_PIXELS, Image, homography, playing_area, project

BORDER = 3
"""How many squares beyond the board are examined, on each side."""
GRID_SQUARES = 8 + 2 * BORDER
WARP_PIXELS = 16
"""Pixels per square in the warped image that is examined."""
INSET = 2
"""Pixels between a square's edge and its samples. This clears a slightly misplaced line, and most pieces."""
MIN_CONTRAST = 0.03
"""The least difference between light and dark squares, in log intensity."""
MIN_AGREEMENT = 0.4
"""The least `Checkerboard.agreement` of a real board. Pieces and hands may hide the rest."""
UNSEEN_EDGE_SHARE = 0.5
"""An edge outside the picture scores this share of a visible edge's mean: more than a table, and less than a board."""
MIN_SEEN_SHARE = 0.6
"""A grid with fewer of its edges in the picture is scored as if the rest were in it, and showed no pattern."""
INNER_EDGES = 2 * 8 * 7
"""How many pairs of neighbouring squares a board has."""

_CORNER_PIXELS = (np.arange(8)[:, None] * SQUARE_PIXELS + np.r_[3:8, SQUARE_PIXELS - 8 : SQUARE_PIXELS - 3]).ravel()
"""The view's rows and columns near the corners of squares, which pieces seldom cover."""
PARITY = 1 - 2 * (np.indices((8, 8)).sum(0) % 2)
"""1 on the squares of the far left square's colour, and -1 on the others."""
_EDGE_MIDDLES = np.indices((GRID_SQUARES - 1, GRID_SQUARES)).T + np.array([1, 0.5]) - BORDER
"""The middle of the edge between each examined square and its right neighbour, in board coordinates."""


class Checkerboard:
    """Scores a grid, and the grids whole squares away from it, against the checker pattern in an image.

    Each edge between two squares scores from -1 to 1, by how well it separates light from dark as
    it would on a chess board. So a grid runs off the picture rather than onto the table.
    """

    def __init__(self, image: Image, corners: Floats) -> None:
        self._corners = corners
        to_grid = homography(corners - 0.5, (BOARD_CORNERS + BORDER) * WARP_PIXELS - 0.5)
        size = GRID_SQUARES * WARP_PIXELS
        warped = cv2.blur(cv2.warpPerspective(image, to_grid, (size, size)), (3, 3))
        steps = np.array([_colour_steps(warped), _colour_steps(warped.swapaxes(0, 1))])

        is_seen = _edges_in_picture(corners, image.shape[1::-1])
        steps *= is_seen[..., None, None]

        # The contrast is a colour, since some boards' squares differ more in hue than in brightness.
        inner = np.s_[:, BORDER : BORDER + 8, BORDER : BORDER + 7]
        seen_share = max(float(is_seen[inner].mean()), MIN_SEEN_SHARE)
        contrast = steps[inner].mean((0, 1, 2, 3)) / seen_share
        has_contrast = np.abs(contrast).max() > MIN_CONTRAST
        axis = contrast / (contrast @ contrast) if has_contrast else np.zeros(3)

        self._edge_scores = np.clip(steps @ axis, -1, 1).mean(3)
        unseen_score = UNSEEN_EDGE_SHARE * self._edge_scores[inner].mean() / seen_share
        scores = np.where(is_seen, self._edge_scores, unseen_score)
        across, down = sliding_window_view(scores, (8, 7), axis=(1, 2)).sum((3, 4))
        self._shift_scores = across + down.T
        """The total score of the grid at each shift by whole squares. The centre is no shift."""

    @property
    def agreement(self) -> float:
        """The mean score of the grid's edges: near 1 on an empty board, and near 0 on anything else."""
        return float(self._shift_scores[BORDER, BORDER]) / INNER_EDGES

    @property
    def margin(self) -> float:
        """By how many edges this grid beats the best grid that is shifted by whole squares."""
        shifted = np.delete(self._shift_scores, self._shift_scores.size // 2)
        return float(self._shift_scores[BORDER, BORDER] - shifted.max())

    @property
    def is_chessboard(self) -> bool:
        """Whether the pattern shows and ends after eight squares, unlike a tiled floor or a draughts board."""
        outer_rows = self._edge_scores[:, [BORDER - 1, BORDER + 8], BORDER : BORDER + 7]
        outer_scores = np.sort(outer_rows.mean(2), axis=None)
        return bool(self.agreement >= MIN_AGREEMENT and outer_scores[-2] < 0.6 * self.agreement)

    def best_corners(self, shift_cost: float = 0) -> Floats:
        """Return the corners, shifted by the whole squares that fit the pattern best.

        Each square of shift must gain `shift_cost` edges.
        """
        shifts = np.indices(self._shift_scores.shape) - BORDER
        best = (self._shift_scores - shift_cost * np.abs(shifts).sum(0)).argmax()
        shift = shifts.reshape(2, -1)[::-1, best]
        return project(homography(BOARD_CORNERS, self._corners), BOARD_CORNERS + shift)


def far_left_light(view: Image) -> float:
    """Return near 1 if a view's far left square is light, and near -1 if it is dark.

    The magnitude says how regularly neighbouring squares alternate.
    """
    medians = square_brightness(view)
    across = (medians[:, :-1] - medians[:, 1:]) * PARITY[:, :-1]
    down = (medians[:-1] - medians[1:]) * PARITY[:-1]
    return float(np.sign(across).sum() + np.sign(down).sum()) / INNER_EDGES


def square_brightness(view: Image) -> Floats:
    """Return the 8 x 8 median grey levels of a view's squares, from near their corners."""
    samples = playing_area(view)[_CORNER_PIXELS].take(_CORNER_PIXELS, axis=1).astype(np.int32)
    brightness = samples[..., 0] + samples[..., 1] + samples[..., 2]
    by_square = brightness.reshape(8, 10, 8, 10).swapaxes(1, 2).reshape(8, 8, 100)
    return np.sort(by_square)[..., 49:51].sum(2) / 6


def _edges_in_picture(corners: Floats, size: tuple[int, ...]) -> Mask:
    """Return whether each edge is in the picture on both its sides: those across, and then those down."""
    sides = _EDGE_MIDDLES + np.array([[-1, 0], [1, 0]])[:, None, None] * (INSET + 1) / WARP_PIXELS
    points = np.array([sides, sides[..., ::-1]])
    pixels = project(homography(BOARD_CORNERS, corners), points.reshape(-1, 2)).reshape(points.shape)
    return np.asarray(((pixels >= 0) & (pixels < size)).all((1, 4)))


def _colour_steps(warped: cv2.typing.MatLike) -> Floats:
    """Return the change in colour from each square to its right neighbour, at five heights, signed by parity."""
    squares = warped.reshape(GRID_SQUARES, WARP_PIXELS, GRID_SQUARES, WARP_PIXELS, 3)
    squares = squares[:, INSET::3].swapaxes(1, 2)
    before_edge = squares[:, :-1, :, -1 - INSET]
    after_edge = squares[:, 1:, :, INSET]
    parity = 1 - 2 * (np.indices((GRID_SQUARES, GRID_SQUARES - 1)).sum(0) % 2)
    return np.log((before_edge + np.float32(8)) / (after_edge + np.float32(8))) * parity[..., None, None]
