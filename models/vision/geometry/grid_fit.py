"""Finds boards without a network, by growing grids from the saddle points where four squares meet.

This is exact at any angle and size, where a finder is only rough. A finder copes better with blur
and dim light.
"""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from ....game.reading import Floats
from .checkerboard import Checkerboard
from .homography import BOARD_CORNERS, Image, edge_lengths, project

MIN_EDGE = 16
"""The shortest edge of a plausible board, in pixels."""
PYRAMID_SIZES = (480, 960, 1920)
"""The picture's longer side at each level of the search."""

RADIUS = 3
"""How far from a saddle point its four squares are sampled, in pixels."""
MIN_SADDLE_RESPONSE = 3
_RING_ANGLES = np.arange(24) * np.pi / 12
RING = np.array([[np.cos(angle), np.sin(angle)] for angle in _RING_ANGLES], np.float32) * (RADIUS + 1.5)
MAX_ASYMMETRY = 0.5
MAX_PEAKS = 1500
MAX_POINTS = 800
MIN_POINTS = 12

NEIGHBOURS = 8
"""How many of a point's nearest neighbours are tried as a grid's axes."""
MAX_SEEDS = 24
CLEAR_AGREEMENT = 0.8
"""Where a grid agrees this well with the checker pattern, no other grid is tried."""
TOLERANCE = 0.2
"""How far a point may lie from a crossing of the grid, in squares."""
LOG_INTENSITY = (np.log1p(np.arange(256) / 16) * 255 / np.log1p(255 / 16)).astype(np.uint8)
"""A look-up table. In logarithms, a board's contrast is the same in a dim room as in a bright one."""


class _FittedGrid(NamedTuple):
    agreement: float
    corners: Floats


class SaddleLevel(NamedTuple):
    """A picture at one size, with its saddle points."""

    image: Image
    scale: Floats
    """The level's width and height over the picture's."""
    points: Floats


def saddle_levels(image: Image) -> list[SaddleLevel]:
    """Return an image's saddle points at each level of the search, the smallest first."""
    return [
        SaddleLevel(level, np.divide(level.shape[1::-1], image.shape[1::-1], dtype=np.float32), _saddle_points(level))
        for level in _pyramid(image)
    ]


def find_grids(levels: list[SaddleLevel]) -> list[Floats]:
    """Return the clockwise corners of each 8 x 8 checkerboard in a picture."""
    grids: list[_FittedGrid] = []
    for level, scale, points in levels:
        known: list[Floats] = [grid.corners * scale for grid in grids if grid.agreement >= CLEAR_AGREEMENT]
        unexplained = np.array([not lies_on_any(point[None], known) for point in points], bool)
        for grid in _fit_grids(level, points[unexplained]):
            grids.append(_FittedGrid(grid.agreement, grid.corners / scale))

    boards: list[Floats] = []
    for grid in sorted(grids, key=lambda grid: -grid.agreement):
        if not lies_on_any(grid.corners, boards):
            boards.append(grid.corners)
    return boards


def lies_on_any(points: Floats, boards: list[Floats]) -> bool:
    """Return whether the mean of the points lies inside one of the boards."""
    return any(cv2.pointPolygonTest(board, points.mean(0).tolist(), False) > 0 for board in boards)


def is_plausible_board(corners: Floats) -> bool:
    """Return whether a camera could see a board so: clockwise, convex, and neither tiny nor very thin."""
    if not np.isfinite(corners).all():
        return False
    edges = edge_lengths(corners)
    return bool(
        edges.min() >= max(MIN_EDGE, edges.max() / 8)
        and cv2.isContourConvex(corners)
        and cv2.contourArea(corners, True) > edges.max() ** 2 / 16
    )


def _pyramid(image: Image) -> list[Image]:
    """Return the image at up to three sizes, the smallest first."""
    levels = [image]
    for size in reversed(PYRAMID_SIZES):
        longer_side = max(levels[-1].shape[:2])
        if longer_side > size * 1.25:
            shape = [max(1, round(side * size / longer_side)) for side in levels[-1].shape[1::-1]]
            levels.append(np.asarray(cv2.resize(levels[-1], shape, interpolation=cv2.INTER_AREA), np.uint8))
    return levels[::-1][: len(PYRAMID_SIZES)]


def _saddle_points(image: Image) -> Floats:
    """Return the points whose opposite neighbours are alike and whose adjacent neighbours differ."""
    height, width = image.shape[:2]
    grey = cv2.LUT(cv2.blur(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (3, 3)), LOG_INTENSITY)
    response = _saddle_response(grey)

    # True crossings respond more strongly than the clutter around them, whatever the light.
    threshold = cv2.max(cv2.dilate(response, np.ones((41, 41), np.uint8)) // 3, MIN_SADDLE_RESPONSE)
    local_maximum = cv2.dilate(response, np.ones((7, 7), np.uint8))
    peaks = np.flatnonzero(response >= cv2.max(local_maximum, threshold))
    strongest = peaks[np.argsort(response.ravel()[peaks], kind="stable")[::-1][:MAX_PEAKS]]
    points = np.c_[strongest % width, strongest // width].astype(np.float32)
    if len(points) < MIN_POINTS or min(height, width) < MIN_EDGE:
        return points[:0]

    criteria = (cv2.TERM_CRITERIA_COUNT, 4, 0)
    refined = cv2.cornerSubPix(grey, points.copy(), (RADIUS, RADIUS), (-1, -1), criteria)
    points = refined.reshape(-1, 2).astype(np.float32)

    # Around a true crossing, the picture looks the same after half a turn.
    ring = cv2.remap(grey, points[:, None] + RING, None, cv2.INTER_LINEAR).astype(np.float32)
    half, other_half = np.split(ring, 2, axis=1)
    is_symmetric = np.abs(half - other_half).mean(1) < MAX_ASYMMETRY * (half + other_half).std(1)
    points = points[is_symmetric][:MAX_POINTS] + 0.5

    # A flat peak counts once.
    is_duplicate = np.tril(_pairwise_distances(points) <= RADIUS + 1, -1).any(1)
    return points[~is_duplicate]


def _saddle_response(grey: cv2.typing.MatLike) -> cv2.typing.MatLike:
    """Return for each pixel how strongly it looks like the meeting point of four squares."""
    height, width = grey.shape
    pad = RADIUS + 1
    padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)

    def opposite_samples(right: int, down: int) -> list[cv2.typing.MatLike]:
        return [padded[pad + sign * down :, pad + sign * right :][:height, :width] for sign in (1, -1)]

    response = np.zeros_like(grey)
    for x, y in ((RADIUS, RADIUS), (RADIUS + 1, 0), (RADIUS + 1, 2), (2, RADIUS + 1)):
        diagonal = opposite_samples(x, y)
        other_diagonal = opposite_samples(y, -x)
        for light, dark in ((diagonal, other_diagonal), (other_diagonal, diagonal)):
            # The centre must lie between the two. On a thin line, it is as light or as dark as the line.
            below_light = cv2.subtract(cv2.min(light[0], light[1]), grey)
            above_dark = cv2.subtract(grey, cv2.max(dark[0], dark[1]))
            response = cv2.max(response, cv2.min(below_light, above_dark))
    return response


def _as_complex(points: Floats) -> NDArray[np.complex64]:
    return points.view(np.complex64)[:, 0]


def _pairwise_distances(points: Floats) -> Floats:
    numbers = _as_complex(points)
    return np.abs(numbers[:, None] - numbers)


def _fit_grids(image: Image, points: Floats) -> list[_FittedGrid]:
    """Grow each seed, and return the grids that turn out to be chess boards."""
    grids: list[_FittedGrid] = []
    for seed in grid_seeds(points):
        origin = seed[None, :2, 2]
        if lies_on_any(origin, [grid.corners for grid in grids if grid.agreement >= CLEAR_AGREEMENT]):
            continue

        corners = grow_grid(seed, points)
        if corners is None or not is_plausible_board(corners):
            continue
        corners = Checkerboard(image, corners).best_corners()
        if not is_plausible_board(corners):
            continue

        pattern = Checkerboard(image, corners)
        if pattern.is_chessboard:
            grids.append(_FittedGrid(pattern.agreement, corners))
    return grids


def grid_seeds(points: Floats) -> list[Floats]:
    """Return affine maps from a grid to the picture, the best supported first.

    Each is made from a point and two of its neighbours, which give the grid's axes. Its support is
    how many other neighbours lie on that grid.
    """
    if len(points) < MIN_POINTS:
        return []

    # Points are complex numbers here, so `(a.conj() * b).imag` is the cross product of a and b.
    numbers = _as_complex(points)
    nearest = np.argsort(_pairwise_distances(points), axis=1)[:, 1 : 2 * NEIGHBOURS + 1]
    offsets = numbers[nearest] - numbers[:, None]
    first, second = np.triu_indices(NEIGHBOURS, 1)
    across = offsets[:, first, None]
    down = offsets[:, second, None]
    area = (across.conj() * down).imag
    square_enough = np.abs(area) > 0.5 * np.abs(across * down)
    area = np.where(square_enough, area, 1e-3)

    # Each neighbour's coordinates along each pair of axes.
    x = (offsets[:, None].conj() * down).imag / area
    y = (across.conj() * offsets[:, None]).imag / area
    other_crossings = ((-1, -1), (-1, 0), (-1, 1), (0, -1), (1, -1), (1, 1))
    errors = [np.maximum(np.abs(x - i), np.abs(y - j)).min(2) for i, j in other_crossings]
    support = np.maximum(1 - np.array(errors) / (1.5 * TOLERANCE), 0).sum(0) * square_enough[..., 0]

    # Slanted axes span the same lattice as a square's own sides, so prefer the shortest.
    score = support - 3 * (np.abs(across) + np.abs(down))[..., 0] / np.sqrt(np.abs(area[..., 0]))
    best_pairs = score.argmax(1)
    best_support = support[np.arange(len(points)), best_pairs]

    seeds = []
    count = min(MAX_SEEDS, (best_support > 1.5).sum())
    for point in np.argsort(-best_support)[:count]:
        pair = best_pairs[point]
        u = across[point, pair, 0]
        v = down[point, pair, 0]
        if area[point, pair, 0] <= 0:  # The corners must come out clockwise.
            u, v = v, u
        seeds.append(np.array([[u.real, v.real, points[point, 0]], [u.imag, v.imag, points[point, 1]], [0, 0, 1]]))
    return seeds


def grow_grid(to_picture: Floats, points: Floats) -> Floats | None:
    """Refit a seed to the points on its grid, at a growing radius, and return a board centred on them."""
    crossings = np.zeros((0, 2))
    for radius in (1, 2, 3, 4, 5):
        in_squares = project(np.linalg.pinv(to_picture), points)
        on_crossing = np.abs(in_squares - in_squares.round()).max(1) < TOLERANCE
        inliers = on_crossing & (np.abs(in_squares).max(1) < radius + 0.5)
        crossings = in_squares[inliers].round()
        if len(crossings) < min(MIN_POINTS, 3 + 2 * radius):
            return None

        if radius == 1:
            affine = np.linalg.lstsq(np.c_[crossings, np.ones(len(crossings))], points[inliers])[0].T
            to_picture = np.r_[affine, [[0, 0, 1]]]
        else:
            refit = cv2.findHomography(crossings, points[inliers])[0]
            if refit is not None:
                to_picture = np.asarray(refit, np.float64)
    return project(to_picture, BOARD_CORNERS - 4 + np.median(crossings, axis=0).round())
