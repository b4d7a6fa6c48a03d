"""Measures a wide-angle lens from a board in its picture: the right distortion makes the board's lines straight."""

from collections.abc import Iterable
from typing import NamedTuple

import cv2
import numpy as np

from ....game.reading import Floats
from .grid_fit import MIN_POINTS, SaddleLevel, grid_seeds, grow_grid
from .homography import BOARD_CORNERS, homography, project
from .lens import PINHOLE, Lens

DISTORTIONS = (0.0, 0.13, 0.26, 0.39, 0.52)
"""The distortions with which grids are grown. The best is then refined."""
REFINEMENTS = np.linspace(-0.08, 0.08, 9)
SEEDS_PER_LEVEL = 4
TOLERANCE = 0.1
"""A point supports a crossing less and less, up to this many squares from it."""
MIN_SUPPORT = 13.0
"""Less support could come by chance."""
MIN_GAIN = 1.25
"""How many times a pinhole's support a lens needs. A wavy board bends its lines too, but not as a lens does."""


class _LensFit(NamedTuple):
    support: float
    """How many crossings have a point on them."""
    lens: Lens
    points: Floats
    """The points that lie on crossings, in the picture."""
    crossings: Floats


def fit_lens(levels: Iterable[SaddleLevel], size: tuple[int, ...]) -> Lens:
    """Return the lens of a picture of this size, or PINHOLE if no board in it is clearly bent."""
    lenses = [Lens(size, distortion) for distortion in DISTORTIONS]
    fits: list[tuple[_LensFit, Floats]] = []
    for level in levels:
        points = level.points / level.scale
        for seed in grid_seeds(points)[:SEEDS_PER_LEVEL]:
            grown = [_grow(seed, points, lens) for lens in lenses]
            fits += [(fit, points) for fit in grown if fit is not None]
    if not fits:
        return PINHOLE

    best, points = max(fits, key=lambda entry: entry[0].support)
    for _ in range(2):
        nearby = [Lens(size, max(0.0, round(best.lens.distortion + step, 2))) for step in REFINEMENTS.tolist()]
        best = max((_refit(best, points, lens) for lens in nearby), key=lambda fit: fit.support)

    pinholes = [_refit(best, points, PINHOLE), *(fit for fit, _ in fits if not fit.lens.distortion)]
    needed = max(MIN_SUPPORT, MIN_GAIN * max(fit.support for fit in pinholes))
    return best.lens if best.support > needed else PINHOLE


def _grow(seed: Floats, points: Floats, lens: Lens) -> _LensFit | None:
    """Grow a seed into a grid, as it would be if the picture had this lens."""
    one_square = BOARD_CORNERS / 8
    straight_seed = homography(one_square, lens.to_straight(project(seed, one_square)))
    corners = grow_grid(straight_seed, lens.to_straight(points))
    if corners is None:
        return None
    return _refit(_match(homography(corners, BOARD_CORNERS), points, lens), points, lens)


def _refit(fit: _LensFit, points: Floats, lens: Lens) -> _LensFit:
    """Fit a grid to another fit's crossings through this lens, and match all the points to it."""
    if len(fit.points) < MIN_POINTS:
        return fit._replace(support=0.0, lens=lens)
    to_grid = cv2.findHomography(lens.to_straight(fit.points), fit.crossings)[0]
    if to_grid is None:
        return fit._replace(support=0.0, lens=lens)
    return _match(np.asarray(to_grid, np.float64), points, lens)


def _match(to_grid: Floats, points: Floats, lens: Lens) -> _LensFit:
    """Give each crossing its nearest point, if that is near enough."""
    in_squares = project(to_grid, lens.to_straight(points))
    crossings = in_squares.round()
    distances = np.linalg.norm(in_squares - crossings, axis=1)
    near = np.flatnonzero((distances < TOLERANCE) & (np.abs(crossings - 4).max(1) <= 5))
    near = near[np.argsort(distances[near])]
    nearest = near[np.unique(crossings[near] @ [1, 16], return_index=True)[1]]
    return _LensFit(float((1 - distances[nearest] / TOLERANCE).sum()), lens, points[nearest], crossings[nearest])
